import pytest

from digline.core.refusals import Conflict, NotFound
from digline.store.runs.documents import read_run, write_run
from tests.support.builders import approve, run_of, stored_run, verdict


def test_a_stored_run_is_never_overwritten(stored):
    key = stored_run(stored, run_of(verdict()))
    with pytest.raises(Conflict):
        write_run(stored, run_of(verdict(0.0)))
    assert read_run(stored, key).results[0].passes


@pytest.mark.parametrize("key", ["../../baselines/support", "", ".", "a\0b"])
def test_a_key_never_leaves_its_folder(stored, key):
    approve(stored, stored_run(stored, run_of(verdict())))
    with pytest.raises(NotFound):
        read_run(stored, key)
