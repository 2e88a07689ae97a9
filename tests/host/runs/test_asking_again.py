"""The record and the doubts, through the commands, with nothing set."""

import json
import os
import signal
import subprocess

import pytest

from digline.store.baselines.baseline import BASELINES
from digline.store.runs.journal_area import LATER_JOURNALS
from tests.support.builders import DIGLINE

SUITE = """
import os, random
from pathlib import Path
from digline.core import Contains
from digline.run import Case, Response, Suite

def target(case):
    with open("calls.log", "a") as log:
        print(case.id, file=log)
    calls = Path("calls.log").read_text().split()
    if len(calls) == int(os.environ.get("DIE_AT", 0)):
        os.kill(os.getpid(), 9)
    rate = 0 if case.id.startswith(os.environ.get("BROKEN", "-")) else 1 if case.vars["n"] % 4 else 0.7
    luck = random.Random(f"{case.id} {calls.count(case.id)}").random()
    return Response("yes, a private answer" if luck < rate else "no")

cases = [Case(f"person-{n:02}", {"n": n}) for n in range(40)]
suite = Suite("acme", "test", "support", [Contains("yes", name="right")], cases)
"""
FIRST = ("promote", "--run", "latest", "--replacing", "none")


@pytest.fixture(autouse=True)
def first_run(cli, tmp_path):
    (tmp_path / "suite.py").write_text(SUITE)
    return cli("run").out.strip()


@pytest.fixture
def calls(tmp_path):
    return lambda: len((tmp_path / "calls.log").read_text().split())


def killed(*command, at):
    done = subprocess.run([DIGLINE, *command], env=os.environ | {"DIE_AT": str(at)}, capture_output=True)
    assert done.returncode == -signal.SIGKILL


def test_a_rerun_is_green_and_one_broken_case_is_red_and_opens_the_report(cli, calls, stored, monkeypatch):
    assert "160 more calls" in cli(*FIRST).err and calls() == 200
    record = BASELINES.file(stored).read_bytes()
    assert b"private" not in record
    for _ in range(3):
        assert "person-" not in cli("run", "--compare").out
    cli("compare", "--gate", "rules", expect=1)

    monkeypatch.setenv("BROKEN", "person-33")
    before = calls()
    found = json.loads(cli("run", "--compare", "--json", expect=1).out)
    assert found["worse_cases"] == 1 and found["evidence"]["calls"] == calls() - before
    report = cli("report", "--locale", "en", expect=1).out
    assert report[report.index("person-") :].startswith("person-33")
    assert BASELINES.file(stored).read_bytes() == record


def test_a_thin_record_says_how_to_get_a_whole_one_and_measuring_resumes(cli, calls, stored):
    assert "digline measure" in cli(*FIRST, "--no-measure").err and calls() == 40
    killed("measure", at=140)
    assert "61 more calls" in cli("measure").err and calls() == 201
    assert LATER_JOURNALS.files(stored) == []
    assert "has its record" in cli("measure").out and calls() == 201
    assert "at most 2 runs in 100" in cli("run", "--compare").out


def test_another_system_is_not_measured_and_the_approval_stands(cli, calls, tmp_path, first_run):
    (tmp_path / "suite.py").write_text(SUITE.replace("0.7", "0.8"))
    assert "not the system of the run" in cli(*FIRST).err and calls() == 40
    assert "not the system of the run" in cli("measure", expect=64).err
    assert first_run in cli("list", "--verdict", "baseline").out


def test_a_record_that_contradicts_its_run_is_discarded(cli, monkeypatch):
    monkeypatch.setenv("BROKEN", "person-")
    assert "plainly contradict" in cli(*FIRST).err
    monkeypatch.delenv("BROKEN")
    assert "160 more calls" in cli("measure").err


def test_the_next_baseline_does_not_inherit_the_record(cli, first_run):
    cli(*FIRST)
    cli("run")
    cli("promote", "--run", "latest", "--replacing", first_run, "--no-measure")
    assert "digline measure" in cli("run", "--compare").out


def test_a_run_that_is_killed_while_it_asks_again_repeats_one_call(cli, calls, monkeypatch):
    cli(*FIRST)
    monkeypatch.setenv("BROKEN", "person-33")
    killed("run", at=250)
    found = json.loads(cli("run", "--resume", "--compare", "--json", expect=1).out)
    assert found["worse_cases"] == 1 and found["evidence"]["calls"] == calls() - 200 - 1


def test_a_doubt_that_a_new_baseline_brings_is_exit_2_until_it_is_settled(cli, first_run, monkeypatch):
    monkeypatch.setenv("BROKEN", "person-33")
    key = cli("run").out.strip()
    monkeypatch.delenv("BROKEN")
    cli("promote", "--run", first_run, "--replacing", "none")
    assert json.loads(cli("compare", "--json", expect=2).out)["unjudged_causes"] == ["undecided"]

    monkeypatch.setenv("BROKEN", "person-33")
    assert cli("run", "--resume").out.strip() == key
    assert "person-33" in cli("compare", expect=1).out


def test_an_erasure_reaches_a_record_that_is_half_made(cli, tmp_path):
    cli(*FIRST, "--no-measure")
    killed("measure", at=100)
    cli("erase", "--case", "person-01", "--yes")
    assert not [
        f for f in (tmp_path / ".digline").rglob("*") if f.is_file() and b"person-01" in f.read_bytes()
    ]
    assert "has its record" in cli("measure").err


def test_under_the_rules_an_approval_makes_no_call(cli, calls):
    cli("policy", "--gate", "rules")
    assert "record" not in cli(*FIRST).err and calls() == 40
