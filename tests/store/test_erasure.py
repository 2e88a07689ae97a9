import io
import json
import os
import re
import sqlite3
import subprocess
import sys
import time
import unicodedata
from contextlib import closing
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import structs

from digline.core import CaseResult, Refusal, project
from digline.core.document.codec import run_from_json, run_to_bytes
from digline.core.document.parts import CaseNote
from digline.core.document.skimming import skim
from digline.core.gate.verdict import Coverage
from digline.core.perimeter.erased_cases import erase_cases, erased_token
from digline.core.perimeter.mentions import Mentions
from digline.host.privacy.erasure import erase_person
from digline.store import FileResultStore
from digline.store.areas import PERSONAL_AREAS, area_of
from digline.store.base.layout import StoredSuite
from digline.store.base.locks import refuse_to_wait
from digline.store.baselines.approvals import APPROVALS
from digline.store.baselines.baseline import BASELINES, REPLACED
from digline.store.erasure.guards import consistent_read
from digline.store.erasure.preview import Choice
from digline.store.name_table import minting
from digline.store.name_table.table import NAME_TABLE
from digline.store.receipts.intent import ERASURE_INTENT
from digline.store.receipts.receipt import RECEIPTS
from digline.store.runs.details import DETAILS
from digline.store.runs.documents import RUNS, read_run, write_run
from digline.store.runs.earlier_details import EARLIER_DETAILS
from digline.store.runs.journal_area import JOURNALS, PEER_JOURNALS
from tests.support.builders import DIGLINE, Table, head, run_of, snapshot, verdict, write_case_notes
from tests.support.strategies import runs
from tools.catalogues import ROOT

BY_NAME = ("erase", "--name", "support", "--matching", "Ottavia Quaglia", "--yes")


def traces(root):
    files = (path for path in (root / ".digline").rglob("*") if path.is_file())
    return [
        path.name for path in files if any(w in path.read_bytes().lower() for w in (b"ottavia", b"quaglia"))
    ]


def counts(cli, *flags):
    found = json.loads(cli("compare", "--json", *flags, expect=1).out)
    return found["counts"], found["sentence"]


def test_nothing_of_the_case_is_left_and_everything_else_is(cli, lived_in, stored, tmp_path):
    before = {key: read_run(stored, key) for key in lived_in}
    verdicts = counts(cli)
    assert len(traces(tmp_path)) > 10
    receipt = cli(*BY_NAME).out
    assert traces(tmp_path) == []
    assert re.search(r"ottavia-17: \d+ runs or baselines, \d+ answers", receipt) and "Backups" in receipt
    assert re.search(r"\n1\d reasons, labels or messages", receipt) and "still mention" not in receipt
    for key, old in before.items():
        new = read_run(stored, key)
        assert (new.results[::2], new.aggregate) == (old.results[::2], old.aggregate)
        assert erased_token(new.results[1].case_id)
        assert new.results[1].verdicts[0].score.score == old.results[1].verdicts[0].score.score
    assert counts(cli) == verdicts
    assert cli("project").out == (tmp_path / "baseline.json").read_text()
    resolved = cli("resolve", "baseline.json")
    assert "1 token is of an erased case" in resolved.err and '"case_id": "anna"' in resolved.out
    log = cli("activity").out
    assert "Zeno can wait" in log and log.count("The reason was erased.") == 3
    assert "is whole" in cli("activity", "--verify").out
    assert "[erased] is served well" in "".join(
        path.read_text() for path in APPROVALS.folder(stored).iterdir()
    )


def test_erased_cases_are_not_lost_cases_on_either_side(cli, run, tmp_path):
    cli("promote", "--run", run(), "--replacing", "none")
    cli("project", "--out", "baseline.json")
    cli("erase", "--case", "ottavia-17", "--case", "zeno", "--yes")
    run()
    assert json.loads(cli("compare", "--json").out)["lost_cases"] == 0
    cli("project", "--run", "latest", "--out", "run.json", "--facts", "facts.json")
    cli("gate", "run.json", "--baseline", "baseline.json", "--facts", "facts.json")


def test_a_runs_share_of_lost_cases_is_the_same_after_others_are_erased(cli, no_cases_yet):
    no_cases_yet.imports("id,question,expected\n" + "".join(f"case-{n},Why {n}?,So\n" for n in range(20)))
    no_cases_yet.approve_first()
    no_cases_yet.imports("id,suspended\ncase-0,Old\ncase-1,Old")
    no_cases_yet.run()
    cli("erase", "--case", "case-18", "--case", "case-19", "--yes")
    assert "2 of the baseline's 20 cases were not tried" in cli("compare").out


@pytest.mark.long
def test_a_kill_at_any_step_leaves_all_or_is_finished_by_the_next_command(cli, lived_in, tmp_path):
    verdicts, everywhere = counts(cli), len(traces(tmp_path))
    killer = [sys.executable, ROOT / "tests" / "support" / "killer.py", tmp_path, *BY_NAME]
    copies = int(subprocess.run(killer, capture_output=True, text=True, check=True).stdout.split()[-1])
    outcomes = []
    for store in (tmp_path / f"copy-{n + 1}" for n in range(copies)):
        begun, receipts = (
            any(store.glob(".digline/*/erasing/*.json")),
            RECEIPTS.keys(StoredSuite(store, "acme", "x")),
        )
        half_done = begun and len(receipts) > 1
        cli("user", "list", "--store", store)
        left = [name for name in traces(store) if not name.startswith(".writing-") or half_done]
        assert left == [] or (len(left) == everywhere - 2 and not half_done)
        assert counts(cli, "--name", "support", "--store", store) == verdicts
        assert cli("activity", "--store", store).out.count("Erased 1 case") == (0 if left else 1)
        outcomes.append(half_done)
    assert sum(outcomes) > 10 and not outcomes[0] and not outcomes[-1]


@pytest.mark.parametrize(
    "person",
    [
        "Niccolò D’Angelo",
        "NICCOLO' D'ANGELO",
        "D'Angelo Niccolò",
        "Niccolò\nD'Angelo",
        r"Niccol\u00f2 D\u2019Angelo",
    ],
)
def test_one_erasure_takes_a_person_in_any_spelling_out_of_every_area(cli, lived_in, stored, tmp_path):
    def holding():
        files = (path for path in (tmp_path / ".digline").rglob("*") if path.is_file())
        return {
            area_of(tmp_path, path)
            for path in files
            if re.search(rb"(?i)niccol|angelo|ottavia", path.read_bytes())
        }

    verdicts, others = counts(cli), [read_run(stored, key).results[::2] for key in lived_in]
    assert set(PERSONAL_AREAS) - holding() == {ERASURE_INTENT, PEER_JOURNALS, *EARLIER_DETAILS}
    cli("erase", "--matching", "Niccolò D'Angelo", "--yes")
    assert holding() == set()
    assert (counts(cli), [read_run(stored, key).results[::2] for key in lived_in]) == (verdicts, others)


def test_a_case_that_comes_back_is_set_aside_and_never_asked(cli, run, lived_in, stored, tmp_path):
    cli(*BY_NAME)
    (tmp_path / "asked.log").unlink()
    for command in (["run", "--resume"], ["run"], ["rejudge", "--run", lived_in[0]]):
        done = cli(*command)
        assert "1 case was erased earlier" in done.err or command == ["run", "--resume"]
        assert erased_token(read_run(stored, done.out.strip()).results[1].case_id)
    assert "ottavia" not in (tmp_path / "asked.log").read_text()
    FileResultStore(tmp_path).write_run(run_of(CaseResult("ottavia-17", [verdict()]), verdict()))
    assert traces(tmp_path) == []


def test_a_run_restored_from_a_backup_is_erased_again_under_the_same_token(cli, lived_in, stored, tmp_path):
    backup = RUNS.file(stored, lived_in[1]).read_bytes()
    cli(*BY_NAME)
    erased = RUNS.file(stored, lived_in[1]).read_bytes()
    assert "Erased already" in cli("erase", "--case", "ottavia-17", "--yes").out
    RUNS.file(stored, lived_in[1]).write_bytes(backup)
    cli("project", "--run", lived_in[1])
    assert traces(tmp_path) == [RUNS.file(stored, lived_in[1]).name]
    cli("erase", "--case", "ottavia-17", "--yes")
    assert RUNS.file(stored, lived_in[1]).read_bytes() == erased


@pytest.mark.parametrize("area", [RUNS, DETAILS, APPROVALS, JOURNALS, REPLACED], ids=lambda area: area.path)
def test_a_file_that_cannot_be_read_stops_it_before_any_change(cli, lived_in, stored, tmp_path, area):
    damaged = min(path for path in area.folder(stored).iterdir() if not path.name.startswith("."))
    damaged.write_bytes(b"ottavia-17 }\n")
    before = snapshot(tmp_path)
    assert damaged.name in cli(*BY_NAME, expect=64).err
    assert snapshot(tmp_path) == before


def test_it_asks_first_and_refuses_what_is_mistyped(cli, lived_in, tmp_path, monkeypatch):
    before = snapshot(tmp_path)
    monkeypatch.setattr("sys.stdin", io.StringIO())
    assert "--yes" in cli("erase", "--case", "ottavia-17", expect=64).err
    assert "1 case would be erased" in cli("erase", "--case", "ottavia-17", "--dry-run", "--yes").out
    assert "no case 'otavia'" in cli("erase", "--case", "anna", "--case", "otavia", "--yes", expect=64).err
    assert "empty" in cli("erase", "--matching", " ", "--yes", expect=64).err
    assert "No case holds" in cli("erase", "--matching", "nobody", "--yes").out
    cli("erase", "--yes", expect=64)
    assert snapshot(tmp_path) == before


@pytest.mark.strays
def test_the_receipt_says_where_the_person_still_is(cli, run, stored, tmp_path, monkeypatch):
    suite = tmp_path / "suite.py"
    text = suite.read_text().replace("Zeno Neri", "the son of ottavia-17").replace("id[0]", "id")
    suite.write_text(text.replace("record_responses=True", "record_responses=True, artifacts=['prompt.md']"))
    (tmp_path / "prompt.md").write_text("Be kind to OTTAVIA-17.")
    key = run("--meta", "ticket=ottavia-17")
    RUNS.file(stored, key).with_suffix(".bak").write_bytes(RUNS.file(stored, key).read_bytes())
    monkeypatch.setenv("SUITE", "billing")
    run()
    receipt = cli("erase", "--name", "support", "--case", "ottavia-17", "--yes").out
    for place in (
        "label of 1 group",
        "1 other case: zeno",
        "2 recorded files",
        "erasure: billing",
        f"{key}.bak",
    ):
        assert place in receipt


def test_it_waits_for_a_run_in_progress_and_then_erases_that_too(cli, run, stored, tmp_path):
    run()
    (tmp_path / "asked.log").write_text("")
    quiet = {"stdout": subprocess.DEVNULL, "text": True}
    with subprocess.Popen([DIGLINE, "run"], env=os.environ | {"HOLD_AT": "zeno"}, **quiet) as running:
        try:
            while "zeno" not in (tmp_path / "asked.log").read_text() and running.poll() is None:
                time.sleep(0.02)
            with pytest.raises(Refusal, match="in progress"):
                erase_person({stored: Choice(["ottavia-17"])}, by="", on_wait=refuse_to_wait)
            receipt = erase_person({stored: Choice(["ottavia-17"])}, by="", on_wait=(tmp_path / "go").touch)
        finally:
            (tmp_path / "go").touch()
    assert (
        running.returncode == 0
        and receipt.outcomes[stored].cases["ottavia-17"].runs == 2
        and traces(tmp_path) == []
    )


def test_an_erasure_between_two_reads_gives_no_verdict(lived_in, stored):
    with pytest.raises(Refusal, match="being erased"), consistent_read(stored):
        erase_person({stored: Choice(["ottavia-17"])}, by="", on_wait=refuse_to_wait)


def test_an_interrupted_run_of_the_package_on_pypi_is_reached(cli, run, stored, tmp_path):
    case = json.loads(RUNS.file(stored, run()).read_text())["results"][1]
    lines = [{"kind": "header", "journal_version": 3}, {"kind": "case", "case": case, "cause": "Quaglia"}]
    (pending := RUNS.folder(stored) / ".pending").mkdir()
    (pending / "2020-01-01.1.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    cli("erase", "--case", "ottavia-17", "--yes")
    assert traces(tmp_path) == [] and len((pending / "2020-01-01.1.jsonl").read_text().splitlines()) == 2


def test_either_spelling_of_an_accent_is_the_same_person(cli, stored):
    composed, apart = (unicodedata.normalize(form, "Zoë") for form in ("NFC", "NFD"))
    write_run(stored, run := run_of(CaseResult(apart, [verdict()])))
    cli("erase", "--case", composed, "--yes")
    with minting(stored) as mint:
        assert (
            mint("case", composed)
            == mint("case", apart)
            == erased_token(read_run(stored, run.key).results[0].case_id)
        )


def test_an_id_that_only_looks_like_a_marker_does_not_cross(stored):
    with minting(stored) as mint:
        assert mint("case", "erased:OttaviaQuagliaOttaviaQ") != "OttaviaQuagliaOttaviaQ"


def test_the_first_name_table_opens_with_its_tokens(cli, stored):
    (path := NAME_TABLE.file(stored)).parent.mkdir(parents=True)
    with closing(sqlite3.connect(path)) as db:
        db.executescript(f"""
            CREATE TABLE identity (id TEXT NOT NULL);
            CREATE TABLE names (
                kind TEXT NOT NULL, token TEXT NOT NULL, text TEXT NOT NULL,
                PRIMARY KEY (kind, token), UNIQUE (kind, text));
            INSERT INTO identity VALUES ('{"T" * 21}A');
            INSERT INTO names VALUES ('case', '{"c" * 21}A', 'c0');
            PRAGMA user_version = 1""")
    write_run(stored, run_of(verdict()))
    cli("erase", "--case", "c0", "--yes")
    projected = json.loads(cli("project", "--run", "latest").out)
    assert (projected["name_table"], projected["results"][0]["case_id"]) == ("T" * 21 + "A", "c" * 21 + "A")


@given(runs(), runs(), st.sets(st.sampled_from(["anna", "bruno", "a/b", "<è>"])))
def test_an_erasure_changes_no_count_and_no_projection(run, baseline, ids):
    table = Table()
    markers = {case_id: f"erased:{table('case', case_id)}" for case_id in ids}
    table.tokens |= {("case", marker): erased_token(marker) for marker in markers.values()}
    erased = (erase_cases(skim(run_to_bytes(each)), markers, Mentions(ids)) for each in (run, baseline))
    after = [run_from_json(b"".join(each.to_chunks())) for each in erased]
    now, then = (structs.replace(head(*pair), coverage=Coverage()) for pair in (after, (run, baseline)))
    assert now == then and head(*after).coverage.lost_cases <= head(run, baseline).coverage.lost_cases
    assert project(after[0], table) == project(run, table)


def test_a_mention_is_a_whole_word_in_any_case():
    assert (
        Mentions(["c1", "a/b"]).strike("C1, c10, ac1, (a/b) c1_x")
        == "[erased], c10, ac1, ([erased]) [erased]_x"
    )
    assert not Mentions([])("anything")


def test_a_group_that_was_this_persons_alone_leaves_the_name_table(cli, stored, tmp_path):
    write_run(stored, run := run_of(CaseResult("ottavia", [verdict()]), verdict()))
    write_case_notes(stored, run.key, {"ottavia": CaseNote("the Quaglia family"), "c1": CaseNote("cards")})
    with minting(stored) as mint:
        kept, _ = mint("group", "cards"), mint("group", "the Quaglia family")
    cli("erase", "--case", "ottavia", "--yes")
    with minting(stored) as mint:
        assert traces(tmp_path) == [] and mint("group", "cards") == kept


@pytest.mark.strays
def test_a_name_is_found_in_an_expected_answer_and_struck_from_a_reason_afterwards(cli, stored, tmp_path):
    write_run(stored, run := run_of(verdict(), verdict()))
    write_case_notes(stored, run.key, {"c1": CaseNote(expected="Thank you, Ottavia")})
    cli("promote", "--run", run.key, "--replacing", "none", "--reason", "Mrs Quaglia is content")
    BASELINES.file(stored).with_suffix(".json.orig").write_text("Ottavia")
    receipt = cli("erase", "--matching", "ottavia", "--yes").out
    assert "1 case was erased" in receipt and "support.json.orig" in receipt
    assert "1 reason" in cli("erase", "--matching", "quaglia", "--yes").out
    assert traces(tmp_path) == ["support.json.orig"]
    cli("activity", "--verify")


def test_a_row_number_is_not_struck_from_what_people_wrote(cli, stored):
    measure = replace(verdict(name="accuracy"), reason="3/3")
    write_run(stored, run := run_of(CaseResult("3", [verdict()]), aggregate=[measure]))
    cli("promote", "--run", run.key, "--replacing", "none", "--reason", "Release 3.1")
    assert "Perhaps 1 reason" in cli("erase", "--case", "3", "--yes").out
    assert "Release 3.1" in cli("activity").out and read_run(stored, run.key).aggregate == (measure,)
