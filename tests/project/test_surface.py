from tools.catalogues import ROOT
from tools.surface import surface


def test_the_public_surface_changes_only_on_purpose():
    """After an addition, run `make surface`. Its diff may only add lines and optional parameters."""
    assert list(surface()) == (ROOT / "tests" / "surface.txt").read_text("utf-8").splitlines()
