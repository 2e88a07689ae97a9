"""Killing the worker or the server while the house waits for a verdict."""

import random
import signal
import subprocess
import sys
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

import psutil

from benchmarks.requesting import NAMED, Installation, stopping, wait_until
from digline.host.baselines.acceptance import accept_trial
from digline.store.baselines.baseline import read_baseline
from digline.store.requests.folders import MIRRORS, SCRATCH
from digline.store.requests.worker_state import read_served
from digline.store.runs.details import DETAILS
from digline.store.runs.documents import keys_with_trials, read_run

WAYS = (
    "the server",
    "the worker, at any moment",
    "the worker, as it stores",
    "the worker, without a sandbox",
    "the worker, at a merge",
)
_DOOMED = Path(__file__).with_name("doomed_worker.py")
_SECONDS = 2.5  # about what a request takes, with the start of its worker
_OF_A_RESULT, _OF_A_MERGE = ("details", "runs"), ("details", "runs", "approvals", "baselines")  # the areas


def kill_services(work: Path, kills: int, chance: random.Random) -> dict[str, Counter[str]]:
    """For each way of killing, the states in which it found the request."""
    site, found = Installation(work / "services"), {way: Counter[str]() for way in WAYS}
    site.configure(setup="echo Set up", start=None, ready=None, file="suite.py")
    site.commit({"suite.py": _SUITE})
    site.approve_the_branch()
    for number in range(kills):
        found[way := WAYS[number % len(WAYS)]][_Round(site, way, number, chance).play()] += 1
    return found


_SUITE = """\
import subprocess, time
from digline.core import Contains
from digline.run import Case, Response, Suite

subprocess.Popen(["sleep", "600"])
RUDE = open("rude.txt").read().split()

def target(case):
    time.sleep(0.1)
    return Response("Go away" if case.vars["name"] in RUDE else "Hello", context=["A passage"])

suite = Suite("acme", "staging", "support", [Contains("Hello")], [Case("placeholder")], record_responses=True)
"""


class _Round:
    def __init__(self, site: Installation, way: str, number: int, chance: random.Random) -> None:
        self._site, self._way, self._chance = site, way, chance
        unconfined, self._red = "without" in way, "merge" in way or chance.random() < 0.5
        site.configure(sandbox="none" if unconfined else None)
        if not unconfined and not read_served(site.stored).confined:  # or `auto` is refused
            site.call("worker", "--config", site.config, "--once")
        site.call("policy", *NAMED, "--requests", "ask" if unconfined else "auto", "--house-sees", "tokens")
        self._commit = site.pull_request({"rude.txt": "Zeno" if self._red else "", "round": str(number)})
        if unconfined:
            site.call("queue", "add", *NAMED, "--commit", self._commit)
        if "merge" in way:
            self._accept_and_merge()

    def play(self) -> str:
        site, stored = self._site, self._site.stored
        with ExitStack() as stack:
            server = stack.enter_context(stopping(site.start_server()))
            house = stack.enter_context(stopping(site.start_request(self._commit)))
            if self._way == "the server":
                stack.enter_context(stopping(site.start_worker()))
                self._kill_soon(server)
            else:
                self._kill_worker(stack)
            state = next(
                (each.state for each in site.requests() if each.commit == self._commit), "not asked yet"
            )
            stack.enter_context(
                stopping(site.start_server() if self._way == "the server" else site.start_worker())
            )
            exit_code = house.wait()
            wait_until(lambda: not SCRATCH.keys(stored), "a scratch folder stayed")
        self._check(exit_code)
        return state

    def _accept_and_merge(self) -> None:
        site = self._site
        site.call("queue", "add", *NAMED, "--commit", self._commit)
        site.call("worker", "--config", site.config, "--once")
        against, key = read_baseline(site.stored).key, site.requests()[0].run
        accept_trial(site.stored, key, against=against, consents=["worse"], by="owner", reason="Wanted")
        self._commit = site.merge(self._commit)

    def _kill_worker(self, stack: ExitStack) -> None:
        if "stores" in self._way or "merge" in self._way:
            area = self._chance.choice(_OF_A_MERGE if "merge" in self._way else _OF_A_RESULT)
            program = (sys.executable, _DOOMED, area)
            worker = stack.enter_context(stopping(self._site.start_worker(program=program)))
            assert worker.wait(300) == -signal.SIGKILL
        else:
            self._kill_soon(stack.enter_context(stopping(self._site.start_worker())))
        wait_until(lambda: not self._left_behind(), "a process stayed behind")

    def _kill_soon(self, process: subprocess.Popen) -> None:
        """Mostly once the request is there, since a busy machine takes most of the time to get so far."""
        if self._chance.random() < 0.9:
            wait_until(
                lambda: any(each.commit == self._commit for each in self._site.requests()), "not asked"
            )
        time.sleep(self._chance.uniform(0, _SECONDS))
        process.kill()
        process.wait()

    def _left_behind(self) -> list[psutil.Process]:
        """All that a stage starts has the commit in its environment, and git has the store in its command."""
        return [
            each
            for each in psutil.process_iter(["environ", "cmdline"])
            if (each.info["environ"] or {}).get("DIGLINE_COMMIT") == self._commit
            or str(MIRRORS.folder(self._site.stored)) in " ".join(each.info["cmdline"] or ())
        ]

    def _check(self, exit_code: int) -> None:
        site, stored, merged = self._site, self._site.stored, "merge" in self._way
        requests = [each for each in site.requests() if each.commit == self._commit]
        keys = keys_with_trials(stored)
        runs = [key for key in keys if read_run(stored, key).git_commit == self._commit]
        assert len(runs) == 1 and {(each.state, each.run) for each in requests} == {("done", runs[0])}, (
            requests
        )
        assert len([each for each in requests if each.origin != "merge"]) <= 1, requests
        assert set(DETAILS.keys(stored)) == set(keys), "a record has no run"
        assert not self._left_behind()
        assert exit_code == (1 if self._red and not merged else 0), exit_code
        site.call("activity", "--verify", "--tenant", "acme")
        if merged:
            assert read_baseline(stored).key == runs[0]
            self._undo_the_merge()

    def _undo_the_merge(self) -> None:
        """So that being rude to Zeno is worse again."""
        site = self._site
        replacing = read_baseline(site.stored).key
        site.call("queue", "add", *NAMED, "--commit", site.commit({"rude.txt": "", "undone": self._commit}))
        site.call("worker", "--config", site.config, "--once")
        site.call("promote", *NAMED, "--run", "latest", "--replacing", replacing)
