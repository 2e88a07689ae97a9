"""The software house of the demo: a suite's repository, and its runs."""

import os
import subprocess
from collections.abc import Mapping
from pathlib import Path

from digline.clock import timestamp
from digline.host.activity import Actor
from digline.host.baselines.approval import promote
from digline.host.demo.store import copy_files
from digline.host.demo.worker import DemoWorker
from digline.host.requests.asking import ask_as_house, decide_request, run_now
from digline.host.requests.board import read_request
from digline.host.runs.asking_again import make_record
from digline.host.runs.runner import run_suite
from digline.host.suites.case_sources import CaseChoice
from digline.host.suites.checkout import Checkout, SuiteOptions, open_checkout
from digline.store.base.layout import StoredSuite
from digline.store.baselines.baseline import NO_BASELINE

_AUTHOR = ("-c", "user.name=The software house", "-c", "user.email=house@example.org")


class House:
    """`branches` has each one's subject. In `bundled` each is a folder of the files that it adds.

    On a machine that can have no worker, a branch is run by hand, and there is no pull request.
    """

    def __init__(
        self, stored: StoredSuite, bundled: Path, branches: Mapping[str, str], worker: DemoWorker
    ) -> None:
        self._stored, self._bundled, self._branches, self._worker = stored, bundled, branches, worker
        self._folder, self._owner = stored.root / "house" / stored.name, Actor(stored.root, "owner")
        copy_files(bundled.parent / "shared", self._folder)
        self.commits = self._commit_each() if worker.can_run else {}

    def run_main(self) -> str:
        if not self._worker.can_run:
            return self.run_by_hand("main")
        return self._run(run_now(self._stored, self._owner).id)

    def approve_main(self, reason: str) -> None:
        promote(self._stored, self.run_main(), replacing=NO_BASELINE, rules=None, by="owner", reason=reason)
        if not self._worker.can_run:
            make_record(self._checkout("main"))

    def propose(self, branch: str) -> str:
        """Returns the request, which waits for an owner."""
        number, house = list(self._branches).index(branch), Actor(self._stored.root, "house")
        commit, label = self.commits[branch], self._branches[branch]
        return ask_as_house(self._stored, house, commit, label, again=False, change=str(number)).id

    def try_out(self, branch: str) -> str:
        decide_request(self._stored, self._owner, request := self.propose(branch), "allowed", later=True)
        return self._run(request)

    def run_by_hand(self, branch: str) -> str:
        return run_suite(self._checkout(branch), created_at=timestamp()).key

    def _run(self, request: str) -> str:
        self._worker.empty_the_queue()
        return read_request(self._stored, request).run

    def _checkout(self, branch: str) -> Checkout:
        copy_files(self._bundled / branch, self._folder)
        options = SuiteOptions(
            root=self._folder, store=self._stored.root, suite=str(self._folder / "suite.py")
        )
        return open_checkout(options, cases=CaseChoice(stored=True))

    def _commit_each(self) -> dict[str, str]:
        self._git("init")
        commits: dict[str, str] = {}
        for branch, subject in self._branches.items():
            self._git("checkout", "-b", branch, *(["main"] if commits else []))
            copy_files(self._bundled / branch, self._folder)
            self._git("add", ".")
            self._git("commit", "-m", subject)
            commits[branch] = self._git("rev-parse", "HEAD")
        self._git("checkout", "main")
        return commits

    def _git(self, *arguments: str) -> str:
        # Without the settings of whoever runs the demo, which may sign commits or name another repository.
        plain = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
        command = ["git", "-C", str(self._folder), *_AUTHOR, *arguments]
        return subprocess.run(command, env=plain, capture_output=True, text=True, check=True).stdout.strip()
