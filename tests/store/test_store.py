import json
import os
import sqlite3
import subprocess
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from multiprocessing import get_context

import pytest

from digline.core import Artifact, CaseResult, Refusal, redact, run_to_json
from digline.core.refusals import Conflict, NotFound, Unreadable
from digline.host.accounts.people import People
from digline.host.activity import Actor
from digline.host.baselines.approval import promote
from digline.host.privacy.projections import close_baselines, project_stored
from digline.host.runs.lookup import find_run
from digline.host.runs.run_list import list_runs
from digline.store import FileResultStore, journal
from digline.store.activity import ActivityLog
from digline.store.baselines import read_baseline
from digline.store.name_table import minting
from digline.store.runs import read_run, write_run
from tests.builders import HASH, day, run_of, snapshot, verdict
from tests.marked import marked_run
from tests.store.racers import mint_all, promote_when_released


def stored_run(stored, run):
    write_run(stored, run)
    return run.key


def approve(stored, key, replacing="none", **options):
    return promote(stored, key, replacing=replacing, rules=options.pop("rules", HASH), by="anna", **options)


def states(stored):
    listing = list_runs(stored)
    return [listing.state_of(run) for run in listing.runs]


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


@pytest.mark.parametrize(("granted", "folders", "files"), [(None, 0o700, 0o600), (0o750, 0o750, 0o640)])
def test_the_store_is_private_unless_its_folder_grants_the_group(stored, granted, folders, files):
    if granted:
        (stored.root / ".digline").mkdir()
        (stored.root / ".digline").chmod(granted)
    approve(stored, stored_run(stored, marked_run()))
    People(Actor(stored.root, "admin")).add("anna", "a long password", "acme", "owner", None)
    project_stored(stored, "baseline"), list_runs(stored)
    modes = {(path.is_dir(), path.stat().st_mode & 0o777) for path in stored.root.rglob("*")}
    assert modes == {(True, folders), (False, files)}


def test_git_sees_only_the_baseline_and_not_that_once_there_is_an_account(stored):
    def visible():
        listed = subprocess.run(
            ["git", "ls-files", "-o", "--exclude-standard"], cwd=stored.root, capture_output=True
        )
        return listed.stdout.decode().split()

    subprocess.run(["git", "init", "-q"], cwd=stored.root, check=True)
    approve(stored, stored_run(stored, marked_run()))
    project_stored(stored, "baseline"), list_runs(stored)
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
    assert (newest.event.action, newest.event.details) == ("failed", {"entry": attempt.number})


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
    listing = list_runs(stored)
    assert (listing.promoted, listing.approval.by, listing.approval.reason) == (
        {first, second},
        "anna",
        "Reviewed",
    )


def test_a_replaced_baseline_that_was_the_only_copy_is_kept(stored):
    first = approve(stored, stored_run(stored, run_of(verdict()))).key
    stored.run(first).unlink()
    only_copy = stored.baseline.read_bytes()
    approve(stored, stored_run(stored, run_of(verdict(), on=2)), first)
    assert only_copy in snapshot(stored.root).values()


def test_a_projected_baseline_keeps_the_number_of_answers_it_had_when_promoted(stored):
    key = approve(stored, stored_run(stored, marked_run())).key
    stored.run(key).unlink()
    projected = project_stored(stored, "baseline")
    assert projected.promoted_at and sum(len(case.responses) for case in projected.results) == 2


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


@pytest.mark.parametrize(
    "lose", [lambda p: p.unlink(), lambda p: p.write_bytes(b""), lambda p: p.write_bytes(b"x" * 999)]
)
def test_a_lost_name_table_is_never_replaced_in_silence(stored, lose):
    approve(stored, stored_run(stored, marked_run()))
    first = run_to_json(project_stored(stored, "baseline"))
    table = stored.file("name-table", ".sqlite")
    backup = table.read_bytes()
    lose(table)
    for _ in range(2):
        with pytest.raises(Unreadable, match="backup"):
            project_stored(stored, "baseline")
    table.write_bytes(backup)
    assert run_to_json(project_stored(stored, "baseline")) == first


def test_a_database_from_a_newer_release_is_refused(stored):
    with minting(stored):
        pass
    with closing(sqlite3.connect(stored.file("name-table", ".sqlite"))) as db:
        db.execute("PRAGMA user_version = 99")
    with pytest.raises(Unreadable, match="newer digline"), minting(stored):
        pass


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text[:50],
        lambda text: text.replace('"acme"', '"other"'),
        lambda text: text.replace("2026-03-02", "2026-03-01"),
        lambda text: json.dumps(json.loads(text) | {"schema_version": 22}),
    ],
    ids=["cut short", "another tenant's", "misfiled", "newer schema"],
)
def test_a_damaged_newest_run_hides_no_other_and_is_never_stepped_over(stored, damage):
    first, second = (stored_run(stored, run_of(verdict(), on=n)) for n in (1, 2))
    stored.run(second).write_text(damage(stored.run(second).read_text()))
    assert [run.damaged for run in list_runs(stored).runs] == [True, False]
    with pytest.raises(Unreadable, match=f"{second}.*--run KEY"):
        find_run(stored, "latest")
    assert find_run(stored, "2026-03-01").key == first
    third = stored_run(stored, run_of(verdict(), on=3))
    assert find_run(stored, "latest").key == third


def test_an_interrupted_run_of_the_other_program_also_stops_latest(stored):
    stored_run(stored, run_of(verdict()))
    (stored.folder("runs") / ".pending").mkdir()
    (stored.folder("runs") / ".pending" / f"{run_of(on=2).key}.1.jsonl").touch()
    with pytest.raises(Conflict, match="has not finished"):
        find_run(stored, "latest")


def test_those_who_ask_whether_a_run_is_alive_do_not_take_each_other_for_it(stored):
    header = journal.Header(1, day(1), HASH, "", "", None, {})
    with journal.holding(stored, header.key):
        journal.begin(stored, header)
    with ThreadPoolExecutor(4) as pool:
        assert not any(pool.map(lambda _: journal.is_running(stored, header.key), range(100)))


def test_a_later_tenants_baseline_is_private_too_once_a_projection_was_handed_over(stored):
    approve(stored, stored_run(stored, run_of(verdict())))
    close_baselines(stored.root)
    later = replace(stored, tenant="later")
    approve(later, stored_run(later, run_of(verdict(), tenant="later")))
    assert (later.area("baselines") / ".gitignore").exists()
