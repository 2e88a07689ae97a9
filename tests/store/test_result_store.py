from dataclasses import replace

from digline.core import compare, headline, run_from_json, run_to_json
from digline.core.policy import Policy
from digline.report import render_html
from digline.store import FileResultStore
from digline.store.base.layout import StoredSuite
from digline.store.baselines.policies import change_policy
from tests.support.builders import HASH, day, run_of, verdict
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


def test_a_baseline_from_the_store_brings_the_owners_policy(tmp_path):
    store, run = FileResultStore(tmp_path), run_of(*[verdict()] * 19, on=3)
    ref = store.write_run(run_of(*[verdict()] * 20))
    change_policy(StoredSuite(tmp_path, "acme", "support"), lambda _: Policy(may_lose=0), by="", at=day(1))
    promoted = store.promote_baseline(ref, HASH, expected_baseline=None, promoted_at=day(2))
    from_elsewhere = run_from_json(run_to_json(promoted))
    assert from_elsewhere == promoted
    for baseline, causes in (
        (promoted, ["coverage_lost"]),
        (store.read_baseline("acme", "support"), ["coverage_lost"]),
        (from_elsewhere, []),
    ):
        comparison = compare(run, baseline)
        assert headline(comparison, run, baseline).unjudged_causes == causes
        page = render_html(comparison, run, baseline, locale="en")
        assert ("That is more than may be lost." in page) == bool(causes)
