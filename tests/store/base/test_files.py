import pytest

from digline.host.accounts.people import People
from digline.host.activity import Actor
from digline.host.privacy.projections import project_baseline
from digline.host.runs.run_list import list_runs
from tests.support.builders import approve, stored_run
from tests.support.marked import marked_run


@pytest.mark.parametrize(("granted", "folders", "files"), [(None, 0o700, 0o600), (0o750, 0o750, 0o640)])
def test_the_store_is_private_unless_its_folder_grants_the_group(stored, granted, folders, files):
    if granted:
        (stored.root / ".digline").mkdir()
        (stored.root / ".digline").chmod(granted)
    approve(stored, stored_run(stored, marked_run()))
    People(Actor(stored.root, "admin")).add("anna", "a long password", "acme", "owner", None)
    project_baseline(stored), list_runs(stored)
    modes = {(path.is_dir(), path.stat().st_mode & 0o777) for path in stored.root.rglob("*")}
    assert modes == {(True, folders), (False, files)}
