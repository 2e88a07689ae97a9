from dataclasses import replace

from digline.store import FileResultStore
from tests.support.builders import HASH, day
from tests.support.marked import marked_run


def test_the_library_store(tmp_path):
    store, run = FileResultStore(tmp_path), marked_run()
    ref = store.write_run(run)
    assert (store.list_runs("acme", "support"), store.read_run(ref)) == ([ref], run)
    assert store.read_baseline("acme", "support") is None
    baseline = store.promote_baseline(ref, HASH, expected_baseline=None, promoted_at=day(2))
    assert (
        store.read_baseline("acme", "support")
        == baseline
        == replace(run.without_responses(), promoted_at=day(2))
    )
