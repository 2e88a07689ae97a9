import random
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from digline.core import CaseResult
from digline.core.perimeter.erased_cases import marker_for
from digline.core.perimeter.redaction import run_to_json
from digline.core.refusals import Conflict, Unreadable
from digline.host.baselines.approval import promote
from digline.host.runs.run_list import case_history, list_runs, measure_history
from digline.store.baselines.baseline import BASELINES
from digline.store.cache import memory
from digline.store.cache.disk import CACHE
from digline.store.index import scores
from digline.store.name_table import minting
from digline.store.name_table.table import NAME_TABLE, NAME_TABLE_ID
from digline.store.receipts.intent import ERASURE_INTENT
from digline.store.runs import documents as runs
from digline.store.runs.documents import RUNS, keys_to_list, write_run
from digline.store.runs.pruned import PRUNED, note_pruned
from tests.support.builders import HASH, day, eventually, run_of, verdict
from tests.support.marked import MARKER, marked, marked_run


def store(stored, *several):
    for run in several:
        runs.write_run(stored, run)
    return several[0].key


def approve(stored, key, replacing="none"):
    return promote(stored, key, replacing=replacing, rules=HASH, by="anna").key


def states(stored):
    listing = list_runs(stored)
    return [listing.state_of(run) for run in listing.runs]


def token_of(stored, case_id):
    with minting(stored) as mint:
        return mint("case", case_id)


def history(stored, case_id, **options):
    return case_history(stored, token_of(stored, case_id), 0, 20, **{"names": True} | options)


def index_files(stored):
    return [path for path in CACHE.top(stored).rglob("*") if path.is_file() and path.name != ".gitignore"]


@pytest.fixture
def parsed(monkeypatch):
    """The names of the documents that have been read."""
    names, read = [], runs.read_file
    monkeypatch.setattr(runs, "read_file", lambda path: names.append(path.name) or read(path))
    return names


def test_lists_and_histories_come_from_the_index_which_holds_no_name(stored, parsed):
    foreign = replace(verdict(), assertion_id=marked("identity"))
    approve(stored, store(stored, marked_run(), marked_run((0.0, 0.1), on=2), run_of(foreign, on=3)))

    def everything():
        return states(stored), history(stored, marked("case")), measure_history(stored, 9, names=True)

    first = everything()
    parsed.clear()
    memory._kept.clear()
    assert everything() == first and not parsed
    assert first[0] == ["unjudged", "worse", "baseline"]
    assert len(index_files(stored)) == 7
    assert not any(MARKER.encode() in path.read_bytes() for path in index_files(stored))


def test_a_history_gives_each_runs_status_and_scores(stored):
    cases = [
        [verdict(0.9), verdict(name="tone")],
        verdict(0.2),
        verdict(None),
        CaseResult("c0", suspended="x"),
    ]
    store(stored, *(run_of(case, on=n) for n, case in enumerate([*cases, CaseResult("other")], 1)))
    RUNS.file(stored, store(stored, run_of(verdict(), on=6))).write_text("{")
    damaged, *rest = history(stored, "c0").runs
    assert damaged.damaged
    assert [(run.created_at, run.status, [(c.name, c.score) for c in run.checks]) for run in rest] == [
        (day(5), "absent", []),
        (day(4), "suspended", []),
        (day(3), "error", [("check", None)]),
        (day(2), "fail", [("check", 0.2)]),
        (day(1), "pass", [("check", 0.9), ("tone", 1.0)]),
    ]


@pytest.mark.parametrize("token", ["", "?", "é", "A" * 22])
def test_an_unknown_token_is_in_no_run(stored, token):
    store(stored, run_of(verdict()))
    assert [run.status for run in case_history(stored, token, 0, 9, names=False).runs] == ["absent"]


def test_without_names_a_history_has_tokens_and_no_group(stored):
    store(stored, marked_run())
    of_case, of_run = history(stored, marked("case"), names=False), measure_history(stored, 9, names=False)
    assert [check.score for check in of_case.runs[0].checks] == [0.9]
    assert len(of_run.runs[0].measures) == 2 and MARKER not in repr((of_case, of_run))


def test_a_checks_mean_is_never_raised_by_an_error(stored):
    measured = run_of(verdict(0.2), verdict(0.6), aggregate=[verdict(0.7, name="recall", threshold=0.6)])
    store(stored, measured, run_of(verdict(None), verdict(0.6), on=2))
    found = measure_history(stored, 9, names=True).runs
    assert [[(m.name, m.scope, m.score, m.threshold) for m in run.measures] for run in found] == [
        [("check", "case", None, 0.5)],
        [("check", "case", 0.4, 0.5), ("recall", "run", 0.7, 0.6)],
    ]


def test_an_erased_case_keeps_its_history(stored):
    token = token_of(stored, "c0")
    store(stored, run_of(CaseResult(marker_for(token), [verdict(0.3)])))
    assert [run.status for run in case_history(stored, token, 0, 9, names=True).runs] == ["fail"]


def test_a_run_erased_from_while_it_is_indexed_leaves_no_name_in_the_table(stored, monkeypatch):
    key = store(stored, marked_run())

    def read_then_erase(*arguments):
        run = runs.read_run(*arguments)
        RUNS.file(stored, key).write_text(run_to_json(run_of(verdict())))
        ERASURE_INTENT.write(stored, b"{}")
        return run

    monkeypatch.setattr(scores, "read_run", read_then_erase)
    with pytest.raises(Conflict):
        measure_history(stored, 9, names=True)
    assert MARKER.encode() not in NAME_TABLE.file(stored).read_bytes()


def test_lists_outlive_the_name_table_and_histories_follow_a_new_one(stored):
    store(stored, run_of(verdict()))
    token = token_of(stored, "c0")
    assert history(stored, "c0").runs[0].status == "pass"
    NAME_TABLE.file(stored).unlink()
    assert states(stored) == ["no_baseline"]
    with pytest.raises(Unreadable, match="name table"):
        case_history(stored, token, 0, 9, names=True)
    NAME_TABLE_ID.file(stored).unlink()
    assert history(stored, "c0").runs[0].status == "pass"


def test_the_index_follows_the_files(stored):
    first = approve(stored, store(stored, run_of(verdict(0.9))))
    second = run_of(verdict(0.6), on=2)
    assert states(stored) == ["baseline"]
    RUNS.file(stored, second.key).write_text(run_to_json(second))
    assert states(stored) == ["worse", "baseline"]
    RUNS.file(stored, second.key).write_text(run_to_json(run_of(verdict(1.0), on=2)))
    assert states(stored) == ["not_worse", "baseline"]
    approve(stored, second.key, first)
    assert states(stored) == ["baseline", "worse"]
    BASELINES.file(stored).write_text("{")
    assert states(stored) == ["unjudged", "unjudged"]


def test_no_run_is_the_latest_once_a_newer_one_was_pruned(stored):
    store(stored, run_of(verdict()))
    note_pruned(stored, run_of(on=2).key)
    assert (list_runs(stored).newest_pruned, list_runs(stored).latest) == (True, None)
    store(stored, run_of(verdict(), on=3))
    assert list_runs(stored).latest.created_at == day(3)
    PRUNED.file(stored).write_text("{")
    assert (len(list_runs(stored).runs), list_runs(stored).latest) == (2, None)


def test_a_damaged_index_never_changes_what_is_shown(stored):
    approve(stored, store(stored, run_of(verdict(0.9)), run_of(verdict(0.6), on=2)))
    right, chance = (list_runs(stored), history(stored, "c0")), random.Random(8)
    intact = {path: path.read_bytes() for path in index_files(stored)}
    for attempt in range(40):
        for path, content in intact.items():
            data = bytearray(content)
            for place in chance.sample([n for n, byte in enumerate(data) if byte], chance.choice([1, 9])):
                data[place] ^= 1 << chance.randrange(8)
            path.write_bytes(data if attempt % 8 else data[: chance.randrange(len(data))])
        memory._kept.clear()
        assert (list_runs(stored), history(stored, "c0")) == right


def test_each_impatient_call_goes_further_and_starts_with_the_newest_run(stored):
    store(stored, *(run_of(verdict(), on=n) for n in (1, 2, 3)))
    steps = [list_runs(stored, timeout_s=0) for _ in range(3)]
    assert [(len(step.runs), step.pending) for step in steps] == [(1, 2), (2, 1), (3, 0)]
    assert {step.latest.created_at for step in steps} == {day(3)}
    assert [history(stored, "c0", timeout_s=0).pending for _ in range(3)] == [2, 1, 0]


@pytest.mark.strays
def test_where_the_cache_cannot_be_written_a_list_still_becomes_whole(stored):
    store(stored, *(run_of(verdict(), on=n) for n in (1, 2, 3)))
    CACHE.top(stored).write_text("in the way")
    eventually(lambda: len(list_runs(stored, timeout_s=0).runs) == 3)


def test_readers_who_arrive_together_parse_each_run_once(stored, parsed):
    store(stored, *(run_of(verdict(), on=n) for n in range(1, 6)))
    parsed.clear()
    together = threading.Barrier(8)
    with ThreadPoolExecutor(8) as readers:
        found = list(readers.map(lambda _: (together.wait(), len(list_runs(stored).runs))[1], range(8)))
    assert found == [5] * 8
    assert len([name for name in parsed if name != BASELINES.file(stored).name]) == 5


def test_a_list_reads_a_settled_folder_once_and_sees_the_next_run(stored):
    write_run(stored, run_of(verdict()))
    eventually(lambda: keys_to_list(stored) is keys_to_list(stored))
    write_run(stored, newer := run_of(verdict(), on=2))
    assert keys_to_list(stored)[0] == newer.key
