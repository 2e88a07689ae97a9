import pytest

from digline.store.runs import read_run


@pytest.fixture
def bring(cli, tmp_path, stored):
    """Imports a file. Gives the stored run, or when it is refused, what was said."""

    def imported(tool, data, *flags, expect=0):
        (tmp_path / "results").write_bytes(data)
        done = cli("import", tool, "results", "--tenant", "acme", "--name", "support", *flags, expect=expect)
        imported.said = done.err
        return done.err if expect == 64 else read_run(stored, done.out.strip())

    return imported
