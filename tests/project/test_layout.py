from tools.catalogues import ROOT

# These are about the product as a whole.
NOT_MIRRORS = {"browser", "project", "releases", "stories"}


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
