import os
import subprocess
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context

import pytest

from digline.core import Artifact, CaseResult, Refusal, redact
from digline.core.events import Failed
from digline.host.accounts.people import People
from digline.host.activity import Actor
from digline.host.privacy.projections import project_baseline
from digline.host.runs.run_list import list_runs
from digline.store.activity_log import ActivityLog
from digline.store.baselines.approvals import promotion_of, read_approval
from digline.store.baselines.baseline import BASELINES, read_baseline
from digline.store.runs.documents import RUNS
from tests.support.builders import approve, run_of, snapshot, stored_run, verdict
from tests.support.marked import marked_run
from tests.support.racers import mint_all, promote_when_released


def test_git_sees_only_the_baseline_and_not_that_once_there_is_an_account(stored):
    def visible():
        listed = subprocess.run(
            ["git", "ls-files", "-o", "--exclude-standard"], cwd=stored.root, capture_output=True
        )
        return listed.stdout.decode().split()

    subprocess.run(["git", "init", "-q"], cwd=stored.root, check=True)
    approve(stored, stored_run(stored, marked_run()))
    project_baseline(stored), list_runs(stored)
    assert visible() == [".digline/acme/baselines/support.json"]
    People(Actor(stored.root, "admin")).add("anna", "a long password", "acme", "owner", None)
    later = replace(stored, tenant="later")
    approve(later, stored_run(later, run_of(verdict(), tenant="later")))
    assert visible() == []


def test_a_write_that_fails_leaves_the_old_baseline(stored, monkeypatch):
    first, second = (stored_run(stored, run_of(verdict(), on=n)) for n in (1, 2))
    approve(stored, first)
    before = snapshot(stored.root)

    def full(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(Refusal, match="No space left"):
        approve(stored, second, first)
    assert snapshot(stored.root) == before
    newest, attempt = ActivityLog(stored.root, stored.tenant).entries(count=2)
    assert newest.event == Failed(suite="support", run=attempt.event.run, entry=attempt.number)


@pytest.mark.parametrize(
    ("run", "options", "said"),
    [
        (run_of(verdict(), on=2), {"rules": "f" * 16}, "other rules"),
        (run_of(verdict(), on=2, config_hash="f" * 16), {"rules": None}, f"--accepting-rules {'f' * 16}"),
        (run_of(verdict(), on=2, rejudged_from="x"), {}, "old answers"),
        (redact(run_of(verdict(), on=2)), {}, "redacted"),
        (run_of(verdict(), verdict(None), on=2), {}, "1 check could not"),
        (run_of(verdict(), on=2, aggregate=[verdict(None)]), {}, "1 check could not"),
        (run_of(CaseResult("a", suspended="why"), on=2), {}, "No case"),
        (marked_run(on=2, calibration_score=0.9), {}, "calibration"),
        (marked_run(on=2, text="edited"), {}, "--accepting-pin Zanzibar-path"),
        (marked_run(on=2), {"accepting_pins": ["Zanzibar-pth"]}, "Zanzibar-pth. Choose from Zanzibar-path"),
        (run_of(verdict(), on=2, artifacts={".git/config": Artifact("a", "b")}), {}, "private file"),
        (run_of(verdict(), on=2), {"replacing": "none"}, "--replacing 2026-03-01"),
        (marked_run(), {}, "already"),
    ],
)
def test_a_refused_promotion_changes_nothing(stored, run, options, said):
    first = approve(stored, stored_run(stored, marked_run())).key
    key = stored_run(stored, run)
    before = snapshot(stored.root)
    with pytest.raises(Refusal, match=said):
        approve(stored, key, **{"replacing": first, **options})
    assert snapshot(stored.root) == before


def test_an_accepted_pin_is_promoted_and_every_promotion_is_remembered(stored):
    first = approve(stored, stored_run(stored, marked_run())).key
    second = stored_run(stored, marked_run(on=2, text="edited"))
    approve(stored, second, first, accepting_pins=["Zanzibar-path"], reason="Reviewed")
    approval = read_approval(stored, promotion_of(read_baseline(stored)))
    assert (list_runs(stored).promoted, approval.by, approval.reason) == (
        {first, second},
        "anna",
        "Reviewed",
    )


def test_a_replaced_baseline_that_was_the_only_copy_is_kept(stored):
    first = approve(stored, stored_run(stored, run_of(verdict()))).key
    RUNS.file(stored, first).unlink()
    only_copy = BASELINES.file(stored).read_bytes()
    approve(stored, stored_run(stored, run_of(verdict(), on=2)), first)
    assert only_copy in snapshot(stored.root).values()


def test_processes_that_race_make_one_promotion_and_one_set_of_tokens(stored):
    context, replacing = get_context("spawn"), "none"
    with context.Manager() as manager, ProcessPoolExecutor(3, context) as pool:
        start = manager.Barrier(3)
        for trial in range(6):
            keys = [stored_run(stored, run_of(verdict(), on=1 + 3 * trial + n)) for n in range(3)]
            won = [
                key
                for key in pool.map(promote_when_released, [(stored, k, replacing, start) for k in keys])
                if key
            ]
            assert won == [read_baseline(stored).key]
            replacing = won[0]
        one, *others = pool.map(mint_all, [(stored, start)] * 3)
    assert others == [one, one] and len(set(one)) == 51
