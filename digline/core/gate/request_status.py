"""A request as the API gives it. `bound.py` counts what the code under test can put in it."""

from typing import Literal

import msgspec

from digline.core.findings.finding import Finding
from digline.core.gate.bound import WorseCase
from digline.core.gate.verdict import Tally
from digline.core.policy import HouseSees
from digline.core.requests import OPEN, FailureCause, FailureDetail, RequestState

Lapse = Literal["run_again", "cases_changed", "checks_changed", "baseline_changed"]
Superseded = Literal["merged"] | Lapse


class RequestStatus(msgspec.Struct, frozen=True, kw_only=True):
    """Where a request stands, and its result. A later release may add to it."""

    request_version: Literal[1] = 1
    id: str
    commit: str
    label: str
    asked_at: str
    state: RequestState
    house_sees: HouseSees
    # While it is open.
    worker_alive: bool
    looked_up: bool = True  # until the worker has, it is not known whether an earlier permission covers it
    place: int | None = None  # in the queue, from 1
    done: int = 0
    total: int = 0
    # Once it has ended.
    cause: FailureCause | Literal["declined", "cancelled"] | None = None
    detail: FailureDetail | None = None
    replaced_by: str = ""
    run: str | None = None  # its key, or unless the house sees `tokens`, its opaque id
    trial: bool = False
    reused: bool = False
    baseline_key: str | None = None
    result: Tally | None = None
    accepted: bool = False
    rejected: bool = False
    lapsed: Lapse | None = None  # why the result no longer counts
    exit_code: int | None = None
    # Only where one request was asked for.
    suspects: tuple[str, ...] = ()  # the commits of the branch among which a fall began
    worse: tuple[WorseCase, ...] = ()
    discounted: tuple[str, ...] = ()  # the checks on which cases are worse, and not counted
    changed_checks: tuple[str, ...] = ()  # the approved ones that its commit removes or changes
    findings: tuple[Finding, ...] = ()
    files: dict[str, bool] = {}  # whether each of the baseline's files under test has changed
    setup_log: str | None = None  # if it ended before it had the cases
    log_held: bool = False  # more of that log waits for an owner to release it

    @property
    def is_open(self) -> bool:
        return self.state in OPEN


def lapse_of(superseded: Superseded | None) -> Lapse | None:
    """A merge supersedes a result, which still counts."""
    return None if superseded == "merged" else superseded
