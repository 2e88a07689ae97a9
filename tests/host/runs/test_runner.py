"""Runs that are killed, interrupted, retried and watched, as real processes where that matters."""

import json
import os
import pty
import signal
import subprocess
from collections import Counter
from contextlib import suppress
from functools import partial

import pytest

from digline.core import run_from_json
from digline.store.runs.documents import RUNS
from tests.support.builders import DIGLINE

pytestmark = pytest.mark.slow

SUITE = """
import os, threading
from digline.core import Contains
from digline.run import Case, Response, Suite

cases = [Case(f"{n:02}") for n in range(20)]
suite = Suite("acme", "test", "support", [Contains("yes")], cases, record_responses=True)

def target(case):
    import app  # only now, as applications often do

    with open("calls.log", "a") as log:
        log.write(case.id + " ")
    if case.id in os.environ.get("HANG", "").split():
        os.write(2, b"hanging\\n")
        threading.Event().wait()
    return Response(app.answer(int(case.id)), cost_usd=0.25)
"""
APP = "def answer(n): return f'yes {n}' if n % 3 else 'no'"
IN_FLIGHT = ["02", "05", "09", "11"]
GIT = ["git", "-c", "user.name=t", "-c", "user.email=t@example.org", "-c", "commit.gpgsign=false"]
# As the first release left it, after one case.
VERSION_1 = [
    {
        "cases": "38ab06f9fcad48f5",
        "config_hash": "81c684c28b62822e",
        "created_at": "2026-12-25T14:43:21.160633+00:00",
        "git_commit": None,
        "journal_version": 1,
        "metadata": {},
        "setup": "865759e7ef0aa332",
    },
    {
        "case": {
            "case_id": "00",
            "responses": [{"cost_usd": 0.25, "kind": "text", "output": "no"}],
            "suspended": False,
            "verdicts": [
                {
                    "assertion": "contains",
                    "assertion_id": "5549da0966eeeee8",
                    "metadata": {},
                    "reason": "'yes' is not in the answer",
                    "score": 0.0,
                    "status": "fail",
                    "threshold": 1.0,
                    "tolerance": 0.0,
                }
            ],
        },
        "spent": {
            "calls": 1,
            "counted": 0,
            "every_call_seen": True,
            "every_cost_known": True,
            "spent_usd": 0.25,
        },
    },
]


@pytest.fixture(autouse=True)
def application(cli, tmp_path):
    (tmp_path / "suite.py").write_text(SUITE)
    (tmp_path / "app.py").write_text(APP)


def stored(folder, finished):
    return run_from_json((folder / f".digline/acme/runs/support/{finished.out.strip()}.json").read_bytes())


def stop_in_mid_run(how=signal.SIGKILL):
    env = os.environ | {"HANG": " ".join(IN_FLIGHT)}
    # A shell starts a background job with Ctrl-C ignored, and children inherit that.
    heeding = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(
        [DIGLINE, "run", "--jobs", "4"], env=env, stderr=subprocess.PIPE, text=True, preexec_fn=heeding
    ) as process:
        hanging = (line for line in process.stderr if line == "hanging\n")
        for _ in IN_FLIGHT:
            next(hanging)
        process.send_signal(how)
        try:
            return process.wait(60)
        finally:
            process.kill()


@pytest.mark.parametrize(("how", "code"), [(signal.SIGKILL, -9), (signal.SIGINT, 130)])
def test_resuming_repeats_only_the_calls_in_flight_and_gives_the_same_run(cli, tmp_path, how, code):
    assert stop_in_mid_run(how) == code
    resumed = stored(tmp_path, cli("run", "--resume", "--jobs", 3))
    calls = Counter((tmp_path / "calls.log").read_text().split())
    assert calls == {f"{n:02}": 2 if f"{n:02}" in IN_FLIGHT else 1 for n in range(20)}
    unbroken = stored(tmp_path, cli("run"))
    assert (resumed.results, resumed.usage) == (unbroken.results, unbroken.usage)


def test_a_run_is_not_resumed_on_an_edited_application(cli, tmp_path):
    (tmp_path / "tone.txt").write_text("committed")
    for arguments in (["init", "-q"], ["add", "tone.txt"], ["commit", "-qm", "first"]):
        subprocess.run([*GIT, *arguments], check=True)
    (tmp_path / "tone.txt").write_text("edited before the run")
    stop_in_mid_run()
    for name, said in [("app.py", "began: app.py."), ("tone.txt", "began: the uncommitted edits.")]:
        before = (tmp_path / name).read_text()
        (tmp_path / name).write_text(before + " ")
        assert said in cli("run", "--resume", expect=64).err
        (tmp_path / name).write_text(before)
    assert "12 calls" in cli("run", "--resume").err


def test_a_journal_of_version_1_is_resumed(cli, tmp_path):
    (folder := tmp_path / ".digline/acme/journal/support").mkdir(parents=True)
    (folder / "2026-12-25T14-43-21-160633-00-00-81c684c28b62822e.jsonl").write_text(
        "".join(json.dumps(line) + "\n" for line in VERSION_1)
    )
    resumed = stored(tmp_path, cli("run", "--resume"))
    assert (tmp_path / "calls.log").read_text().split() == [f"{n:02}" for n in range(1, 20)]
    fresh = stored(tmp_path, cli("run")).results
    assert resumed.results[1:] == fresh[1:] and resumed.results[0].passes == fresh[0].passes


@pytest.mark.parametrize(
    ("error", "flags", "calls"),
    [("Busy", [], 1), ("Busy", ["--retries", 2], 3), ("KeyError", ["--retries", 2], 1)],
)
def test_under_the_rules_a_function_is_called_again_only_when_asked_and_when_it_may_help(
    cli, tmp_path, error, flags, calls
):
    cli("policy", "--gate", "rules")
    (tmp_path / "app.py").write_text(
        "import httpx2\n"
        "class Busy(Exception): response = httpx2.Response(429, headers={'Retry-After': '0'})\n"
        f"def answer(n): raise {error}()"
    )
    cli("run", *flags, expect=2)
    assert (tmp_path / "calls.log").read_text().count("07") == calls


def test_a_run_with_a_call_that_never_returns_still_ends(tmp_path):
    command = [DIGLINE, "run", "--timeout", "1", "--json"]
    done = subprocess.run(
        command, env=os.environ | {"HANG": "03"}, capture_output=True, text=True, timeout=60
    )
    assert "1 not judged" in done.stderr and json.loads(done.stdout)["usage"]["target"]["calls"] == 19


def test_progress_is_drawn_on_a_terminal_and_leaves_the_key_alone():
    ours, theirs = pty.openpty()
    env = os.environ | {"TERM": "xterm"}
    with subprocess.Popen([DIGLINE, "run"], env=env, stdout=subprocess.PIPE, stderr=theirs) as process:
        os.close(theirs)
        drawn = b""
        with os.fdopen(ours, "rb", buffering=0) as screen, suppress(OSError):
            while chunk := screen.read(4096):
                drawn += chunk
        assert b"20/20" in drawn and len(process.stdout.read().split()) == 1


def test_an_answer_with_half_a_character_a_nul_and_escapes_is_stored_and_harmless(cli, tmp_path):
    (tmp_path / "app.py").write_text(
        "TEXT = 'yes \\ud83d \\0 \\x1b[2J'\ndef answer(n):\n    if n: return TEXT\n    raise ValueError(TEXT)"
    )
    run = stored(tmp_path, cli("run"))
    assert run.results[1].passes and run.results[1].responses[0].output == "yes \\ud83d \0 \x1b[2J"
    shown = cli("explain", expect=2).out + cli("report", "--locale", "en", expect=2).out
    assert "\\ud83d" in shown and "\x1b" not in shown and "\0" not in shown


UNRULY = """
import asyncio, sys, threading
from digline.core import Contains
from digline.run import Case, Response, Suite

suite = Suite("acme", "test", "support", [Contains("yes")], [Case(id) for id in ("exits", "fine", "blocks")])

class Target:
    async def preflight(self, cases):
        self.loop = asyncio.get_running_loop()

    async def __call__(self, case):
        if case.id == "exits":
            sys.exit(3)
        if case.id == "blocks":
            threading.Event().wait()
        return Response("yes" if self.loop is asyncio.get_running_loop() else "no")

    def close(self):
        raise OSError("already closed")

target = Target()
"""


def test_an_async_target_that_exits_or_blocks_spoils_only_its_own_case(tmp_path, stored):
    (tmp_path / "suite.py").write_text(UNRULY)
    done = subprocess.run([DIGLINE, "run", "--timeout", "2"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0 and "already closed" in done.stderr
    run = run_from_json(RUNS.file(stored, done.stdout.strip()).read_bytes())
    assert [(case.errored, case.passes) for case in run.results] == [
        (True, False),
        (False, True),
        (True, False),
    ]
