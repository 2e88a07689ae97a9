"""A request to run a suite on a commit, and the moves that it can make."""

import re
from collections.abc import Mapping
from enum import StrEnum
from typing import Literal, Self

from msgspec.structs import replace

from digline.core.document.parts import Record
from digline.core.phrases import say
from digline.core.policy import Permission
from digline.core.validation import invalid


class RequestState(StrEnum):
    WAITING = "waiting"  # for an owner. It is stored as queued, since it depends on the policy of the moment
    QUEUED = "queued"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    DECLINED = "declined"
    CANCELLED = "cancelled"


Mover = Literal["owner", "worker"]
# Every move that a request can make, and who may make it. A state that is not a key is an end.
MOVES: Mapping[RequestState, Mapping[RequestState, Mover]] = {
    RequestState.QUEUED: {
        RequestState.RUNNING: "worker",
        RequestState.DONE: "worker",  # an earlier run answers it
        RequestState.FAILED: "worker",
        RequestState.DECLINED: "owner",
        RequestState.CANCELLED: "owner",
    },
    RequestState.RUNNING: {
        RequestState.QUEUED: "worker",  # it was interrupted
        RequestState.DONE: "worker",
        RequestState.FAILED: "worker",
        RequestState.CANCELLED: "owner",
    },
}
# Who wanted it: an API token, someone at the owner's, `every_hours`, or a new head that the worker noticed.
Origin = Literal["house", "owner", "schedule", "merge"]
Decision = Literal["allowed", "declined", "cancelled"]
FailureCause = Literal[
    "unknown_commit",
    "setup_failed",
    "start_failed",
    "run_failed",
    "timed_out",
    "application_unproven",
    "replaced",
]
FailureDetail = Literal[
    "memory",
    "disk",
    "log",
    "processes",
    "repository",
    "cases",
    "deploy",
    "commit",
    "result",
    "worker",
    "gone",
    "checks",
    "suite",
    "withheld",
    "submodule",
    "lfs",
]

LONGEST_DIFFERENCE = 20_000
UNTRUSTED: tuple[Origin, ...] = ("house", "merge")  # these go by the owner's rules
OPEN = (RequestState.WAITING, *MOVES)


class Failure(Record, frozen=True):
    """Fixed words, so the house may be told them."""

    cause: FailureCause
    detail: FailureDetail | None = None


class Failed(Exception):
    """Ends a request's work. `log` says more to the owner."""

    def __init__(self, cause: FailureCause, detail: FailureDetail | None = None, log: str = "") -> None:
        self.failure, self.log = Failure(cause, detail), log


class CommitFacts(Record, frozen=True):
    """What the repository says of a commit. `files` lists the first of the `changed` ones."""

    tree: str
    is_head: bool
    subject: str
    author: str
    files: tuple[str, ...]
    changed: int
    ref: str = ""  # that has it, if it is no commit of the branch
    base: str = ""  # the newest commit of the branch that it contains
    subjects: tuple[str, ...] = ()  # of the commits since then
    difference: str = ""  # its start, with the files under test first

    @property
    def is_cut(self) -> bool:
        return len(self.difference) >= LONGEST_DIFFERENCE


class Request(Record, frozen=True):
    """A request to run a suite on a commit. Its state changes only through `moved`."""

    id: str
    origin: Origin
    by: str
    asked_at: str
    commit: str = ""
    of_head: bool = False  # the worker fills the commit in
    fresh: bool = False  # no earlier result will do
    own_checks: bool = False  # the approved ones could not be run, and an owner wants the branch's
    label: str = ""
    label_hidden: bool = False  # from the house
    change: str = ""  # the pull request that it belongs to
    allows_later: bool = False  # an owner allowed the later commits of its change too
    is_merged: bool = False  # its change has reached the branch
    state: RequestState = RequestState.QUEUED
    decided_by: str = ""  # nobody, if an earlier request covers it
    decided_at: str = ""
    asked_again_at: str = ""
    # From the worker.
    facts: CommitFacts | None = None
    cases: str = ""  # their digest
    checks: str = ""  # the digest of the rules that judge it
    started_at: str = ""
    interruptions: int = 0
    done: int = 0
    total: int = 0  # of the cases, once the set-up is over
    run: str = ""  # its key, noted just before the run is stored
    trial: bool = False
    reused: str = ""  # the run whose result it took
    failure: Failure | None = None
    replaced_by: str = ""  # the newer commit of its change
    finished_at: str = ""
    settled: str = ""  # the last doubt about its run that the worker tried to settle

    @property
    def is_open(self) -> bool:
        return self.state in OPEN

    @property
    def tree(self) -> str:
        return self.facts.tree if self.facts else ""

    @property
    def is_head(self) -> bool:
        return self.facts.is_head if self.facts else self.of_head

    @property
    def was_allowed(self) -> bool:
        """By an owner, who allowed it or asked for it."""
        is_stopped = self.state in (RequestState.DECLINED, RequestState.CANCELLED)
        return not is_stopped and (self.origin == "owner" or bool(self.decided_at))

    @property
    def failed_to_start(self) -> bool:
        """Whether it failed while the house's code had no case, so that its log cannot quote one."""
        return self.failure is not None and not self.total and self.failure.detail not in ("cases", "worker")

    @property
    def needs_own_checks(self) -> bool:
        """Whether the branch failed for want of the approved checks. No run could then replace them."""
        return self.is_head and self.failure is not None and self.failure.detail == "checks"

    def is_of_one_change_with(self, earlier: "Request") -> bool:
        """By its files or by its name. A name that is used again after a merge is another change's."""
        is_named = self.change == earlier.change != "" and self.is_merged == earlier.is_merged
        return is_named or self.tree == earlier.tree

    def state_under(self, permission: Permission) -> RequestState:
        allowed = self.origin not in UNTRUSTED or self.decided_at or permission == "auto"
        return RequestState.WAITING if self.state is RequestState.QUEUED and not allowed else self.state

    def may_move(self, to: RequestState, by: Mover) -> bool:
        return MOVES.get(self.state, {}).get(to) == by

    def moved(self, to: RequestState, by: Mover, at: str) -> Self:
        if not self.may_move(to, by):
            raise ValueError(f"The {by} cannot move a request from {self.state} to {to}")
        if to is RequestState.RUNNING:
            return replace(self, state=to, started_at=at)
        return replace(self, state=to, finished_at="" if to in OPEN else at)


def change_name(text: str) -> str:
    if not re.fullmatch(r"[^\s\x00-\x1f]{0,100}", text := text.strip()) or not text.isprintable():
        raise invalid("--change", text, say("Use up to 100 characters with no space, such as its number."))
    return text


def full_commit(text: str) -> str:
    """Nothing shorter and no name: either could come to mean another commit after it was allowed."""
    if not re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", commit := text.strip().lower()):
        raise invalid("--commit", text, say("Give the commit's full id, as printed by: git rev-parse HEAD"))
    return commit
