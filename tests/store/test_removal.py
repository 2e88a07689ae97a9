import json
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from digline.clock import timestamp
from digline.core import CaseResult, Refusal
from digline.core.document.parts import RecordedResponse
from digline.store import FileResultStore, RunRef
from digline.store.name_table.table import NAME_TABLE, stored_names
from digline.store.runs.documents import RUNS, read_run, run_keys, write_run
from digline.store.runs.journal_area import JOURNALS
from tests.support.builders import run_of, snapshot, verdict


@pytest.fixture
def add(stored):
    def store(days_ago, *ids, **fields):
        answer = RecordedResponse(f"an answer of {days_ago} days ago", "text")
        cases = [CaseResult(case_id, [verdict()], responses=[answer]) for case_id in ("anna", *ids)]
        run = run_of(*cases, created_at=timestamp(datetime.now(UTC) - timedelta(days_ago)), **fields)
        write_run(stored, run)
        return run.key

    return store


def with_answers(stored):
    return {key for key in run_keys(stored) if read_run(stored, key).results[0].responses[0].output}


def test_old_runs_and_old_answers_go_but_never_what_was_promoted(cli, add, stored):
    once, old, present, middling, recent = add(400), add(300, "gone"), add(200), add(60), add(1)
    cli("promote", "--run", once, "--replacing", "none")
    cli("promote", "--run", present, "--replacing", once)
    projections = {key: cli("project", "--run", key).out for key in (old, middling, "baseline")}
    before, flags = snapshot(stored.root), ("--keep-days", 100, "--answers-days", 30)
    planned = cli("prune", *flags, "--dry-run").out
    assert snapshot(stored.root) == before and ("case", "gone") in stored_names(stored)

    done = cli("prune", *flags).out
    assert planned.endswith(done) and "promoted: 2" in done and "name table: 1" in done
    assert set(run_keys(stored)) == {once, present, middling, recent}
    assert with_answers(stored) == {present, recent}
    assert b"gone" not in NAME_TABLE.file(stored).read_bytes()
    assert all(cli("project", "--run", key).out == projections[key] for key in (middling, "baseline"))
    assert json.loads(cli("activity", "--json").out)["entries"][-3]["details"]["deleted"] == [old]
    assert "deleted: 0" in cli("prune", *flags).out


@pytest.mark.parametrize("flag", ["--keep-days", "--answers-days"])
def test_answers_that_were_judged_again_are_as_old_as_their_source(cli, add, stored, flag):
    copy = add(2, rejudged_from=add(90))
    add(1, rejudged_from=copy)
    cli("prune", flag, 30)
    assert copy in run_keys(stored) and with_answers(stored) == set()


def test_latest_never_falls_back_on_the_baseline_when_the_newest_run_is_pruned(cli, add, stored):
    cli("promote", "--run", add(90), "--replacing", "none")
    write_run(
        stored, replace(read_run(stored, add(80)), created_at=timestamp(datetime.now(UTC) - timedelta(70)))
    )
    cli("prune", "--keep-days", 30)
    assert "was pruned" in cli("compare", expect=64).err
    add(0)
    cli("compare")


def test_an_old_interrupted_run_goes_and_a_damaged_file_stops_everything(cli, lived_in, stored):
    whole = RUNS.file(stored, lived_in[1]).read_bytes()
    RUNS.file(stored, lived_in[1]).write_text("{")
    before = snapshot(stored.root)
    assert lived_in[1] in cli("prune", "--answers-days", 0, expect=64).err
    assert snapshot(stored.root) == before
    RUNS.file(stored, lived_in[1]).write_bytes(whole)
    cli("prune", "--answers-days", 0)
    assert list(JOURNALS.folder(stored).iterdir()) == [] and with_answers(stored) == {lived_in[0]}


def test_it_needs_a_limit(cli, add):
    add(1)
    cli("prune", expect=64)
    cli("prune", "--keep-days", -1, expect=64)


def test_a_run_that_a_program_deletes_is_absent_from_every_reader(cli, add, stored):
    kept, doomed = (RunRef("acme", "support", add(days)) for days in (2, 1))
    store = FileResultStore(stored.root)
    cli("list")
    store.delete_run(doomed)
    assert store.list_runs("acme", "support") == [kept] and doomed.key not in cli("list").out
    for use in (store.read_run, store.delete_run):
        with pytest.raises(Refusal, match="no run"):
            use(doomed)
