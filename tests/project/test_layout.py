from collections import Counter

from tools.catalogues import ROOT

SOURCES = [
    path
    for folder in ("digline", "server")
    for path in (ROOT / folder).rglob("*.py")
    if path.name != "__init__.py"
]
# These are about the product as a whole.
NOT_MIRRORS = {"browser", "project", "releases", "stories"}


def test_at_most_one_source_file_in_eight_shares_its_name():
    names = Counter(path.name for path in SOURCES)
    shared = [path for path in SOURCES if names[path.name] > 1]
    assert len(SOURCES) > 100 and 8 * len(shared) <= len(SOURCES), sorted(path.name for path in shared)


def test_each_test_file_is_named_for_the_module_or_folder_that_it_tests():
    tests = [path.relative_to(ROOT / "tests") for path in (ROOT / "tests").rglob("test_*.py")]
    mirrored = {
        test: ROOT / "digline" / test.with_name(test.name.removeprefix("test_"))
        for test in tests
        if test.parts[0] not in NOT_MIRRORS
    }
    assert len(mirrored) > 50
    assert [
        test for test, path in mirrored.items() if not (path.exists() or path.with_suffix("").is_dir())
    ] == []
