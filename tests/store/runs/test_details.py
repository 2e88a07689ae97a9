import os
import subprocess
from pathlib import Path

from digline.store.runs.details import DETAILS, RunDetails
from digline.store.runs.documents import read_run
from digline.store.runs.journal_area import JOURNALS
from tests.support.builders import DIGLINE

SUITE = """
import os, signal
from digline.core import ClaimReply, Faithfulness
from digline.run import Case, Response, Suite

def target(case):
    if os.environ.get("DIE_AT") == case.id:
        os.kill(os.getpid(), signal.SIGKILL)
    return Response("Yes", context=[f"About {case.id}"])

check = Faithfulness(lambda prompt: ClaimReply(int("About" in prompt), 1, "So"), 1.0, 0.0)
suite = Suite("acme", "test", "support", [check], [Case("a"), Case("b")], record_responses=RECORD)
"""
BOTH = {"a": [["About a"]], "b": [["About b"]]}


def test_passages_outlive_a_kill_are_judged_again_and_go_with_the_answers(cli, stored):
    Path("suite.py").write_text(SUITE.replace("RECORD", "True"))
    assert (
        subprocess.run([DIGLINE, "run"], env=os.environ | {"DIE_AT": "b"}, capture_output=True).returncode < 0
    )
    with JOURNALS.files(stored)[0].open("a") as file:
        file.write('{"case":{"case_id":"b"')
    key = cli("run", "--resume").out.strip()
    again = cli("rejudge", "--run", key).out.strip()
    assert RunDetails(stored, key).passages() == RunDetails(stored, again).passages() == BOTH
    assert all(case.passes for case in read_run(stored, again).results)
    cli("prune", "--answers-days", "0")
    assert [path for path in DETAILS.files(stored) if b"About" in path.read_bytes()] == []


def test_a_suite_that_records_no_answers_keeps_no_passages(cli, stored):
    Path("suite.py").write_text(SUITE.replace("RECORD", "False"))
    assert all(case.passes for case in read_run(stored, cli("run").out.strip()).results)
    assert [path for path in DETAILS.files(stored) if b"About" in path.read_bytes()] == []
