"""The demo's second suite, taken round the loop by the same use cases as a real one."""

import os
import subprocess
from datetime import UTC, datetime
from importlib.resources import as_file, files
from pathlib import Path

from digline.cases.stand_in_texts import to_stand_in
from digline.clock import timestamp
from digline.core.cases import Case
from digline.core.threads import Subject
from digline.host.activity import Actor
from digline.host.baselines.approval import promote
from digline.host.cases.answer_reviews import review_answer
from digline.host.demo.store import copy_files, store_cases
from digline.host.demo.worker import DemoWorker
from digline.host.requests.asking import ask_as_house, decide_request, run_now
from digline.host.requests.board import read_request
from digline.host.runs.asking_again import make_record
from digline.host.runs.runner import run_suite
from digline.host.suites.case_sources import CaseChoice
from digline.host.suites.checkout import Checkout, SuiteOptions, open_checkout
from digline.host.threads.comments import add_note
from digline.host.threads.questions import ask
from digline.host.threads.releases import preview_release, release
from digline.host.threads.stand_in_cases import ask_to_try
from digline.store.base.layout import StoredSuite
from digline.store.baselines.baseline import NO_BASELINE
from digline.store.name_table.tokens import minting
from digline.store.runs.documents import read_run

NAME = "card-support"
_WRONG, _REWORDED = "James Okafor", "Daniel Whitcombe"
_STAND_IN = Case(
    "stand-in", {"question": "How much is a replacement for a worn-out card?"}, expected="10 euros"
)
# Each is a folder of the files that it adds.
_BRANCHES = {
    "main": "Add the card assistant",
    "shorter-answers": "Shorten two answers",
    "travel": "Explain travel outside Europe",
}
_AUTHOR = ("-c", "user.name=The software house", "-c", "user.email=house@example.org")


def stage_english_suite(stored: StoredSuite, worker: DemoWorker) -> None:
    """Fill the suite, leaving the owner a trial to decide, a stand-in to release and a request to allow."""
    with as_file(files("digline.host.demo") / "cards") as bundled:
        store_cases(stored, bundled / "cases.csv", "What cardholders ask most often.", datetime.now(UTC))
        key = _by_requests(stored, bundled, worker) if worker.can_run else _by_hand(stored, bundled)
    _review(stored, key)
    _discuss(stored, key, worker)


def _by_requests(stored: StoredSuite, bundled: Path, worker: DemoWorker) -> str:
    """Make the runs through the worker, and return the key of the one that is worse."""
    commits = _make_repository(bundled, stored.root / "house")
    owner, house = Actor(stored.root, "owner"), Actor(stored.root, "house")
    first = run_now(stored, owner)
    worker.empty_the_queue()
    _approve(stored, read_request(stored, first.id).run)
    worse, _ = (
        ask_as_house(stored, house, commits[branch], f"Pull request {number}: {branch}", again=False)
        for number, branch in enumerate(("shorter-answers", "travel"), start=1)
    )
    decide_request(stored, owner, worse.id, "allowed")
    worker.empty_the_queue()
    return read_request(stored, worse.id).run


def _make_repository(bundled: Path, folder: Path) -> dict[str, str]:
    """Make the house's repository, and return the commit at the head of each branch."""

    def git(*arguments: str) -> str:
        # Without the settings of whoever runs the demo, which may sign commits or name another repository.
        plain = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
        command = ["git", "-C", str(folder), *_AUTHOR, *arguments]
        return subprocess.run(command, env=plain, capture_output=True, text=True, check=True).stdout.strip()

    folder.mkdir()
    git("init")
    commits: dict[str, str] = {}
    for branch, subject in _BRANCHES.items():
        git("checkout", "-b", branch, *(["main"] if commits else []))
        copy_files(bundled / branch, folder)
        git("add", ".")
        git("commit", "-m", subject)
        commits[branch] = git("rev-parse", "HEAD")
    git("checkout", "main")
    return commits


def _by_hand(stored: StoredSuite, bundled: Path) -> str:
    def checkout(branch: str) -> Checkout:
        copy_files(bundled / branch, folder := stored.root / "house")
        options = SuiteOptions(root=folder, store=stored.root, suite=str(folder / "suite.py"))
        return open_checkout(options, cases=CaseChoice(stored=True))

    _approve(stored, run_suite(main := checkout("main"), created_at=timestamp()).key)
    make_record(main)
    return run_suite(checkout("shorter-answers"), created_at=timestamp()).key


def _approve(stored: StoredSuite, key: str) -> None:
    reason = "Good enough to start with. Travel is still to come."
    promote(stored, key, replacing=NO_BASELINE, rules=None, by="owner", reason=reason)


def _review(stored: StoredSuite, key: str) -> None:
    cases = {case.case_id: case for case in read_run(stored, key).results}
    editor = Actor(stored.root, "editor")
    review_answer(
        stored, key, cases[_WRONG], 0, "wrong", remark="It no longer gives the price.", actor=editor
    )
    review_answer(stored, key, cases[_REWORDED], 0, "right", remark="The same fee, in words.", actor=editor)


def _discuss(stored: StoredSuite, key: str, worker: DemoWorker) -> None:
    house, editor, owner = (Actor(stored.root, name) for name in ("house", "editor", "owner"))
    with minting(stored) as mint:
        subject = Subject(key, mint("case", _WRONG))
    ask(stored, house, subject, "What does this case ask? Could we have a stand-in?")
    add_note(stored, editor, subject, "comment", f"{_WRONG} wants the price, and the new answer drops it.")
    reply = add_note(stored, owner, subject, "reply", f"{_WRONG} asks about a fee. A stand-in will follow.")
    release(stored, owner, reply, seal=preview_release(stored, reply, ()).seal, keep=(), ticks=())
    stand_in = add_note(stored, editor, subject, "stand_in", to_stand_in(_STAND_IN))
    if worker.can_run:
        ask_to_try(stored, editor, stand_in)
        worker.empty_the_queue()
