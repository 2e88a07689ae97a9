"""A suite's requests at one moment, and what the house may be told of each."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from msgspec.structs import replace

from digline.core.document.run import Run
from digline.core.gate.opaque_ids import opaque_id
from digline.core.gate.request_status import RequestStatus, Superseded, lapse_of
from digline.core.gate.verdict import EXIT_UNJUDGED, EXIT_WORSE, RunVerdict
from digline.core.identity import digest
from digline.core.policy import RequestPolicy
from digline.core.requests import Failure, Request, RequestState
from digline.host.baselines.acceptance import acceptance_behind
from digline.host.requests.doubts import open_doubt
from digline.host.requests.rejections import Rejections
from digline.host.requests.rules import permission_in_force
from digline.host.requests.superseded import superseded_now
from digline.host.requests.told import told_changed_checks, told_discounted, told_findings, told_of_cases
from digline.host.runs.lookup import judge_in_its_day, judge_run
from digline.store.base.layout import StoredSuite
from digline.store.baselines.acceptances import ACCEPTANCES
from digline.store.baselines.policies import read_request_policy
from digline.store.cache.disk import Damaged
from digline.store.index.summaries import RunSummary, Summaries
from digline.store.requests.logs import RUN_LOGS, SETUP_LOGS, read_log
from digline.store.requests.queue import REQUESTS, reading_queue
from digline.store.requests.worker_state import Served, is_worker_alive, read_served
from digline.store.runs.details import RunDetails
from digline.store.runs.documents import run_file

_LONGEST_LOG = 20_000
_STOPPED: dict[RequestState, Literal["declined", "cancelled"]] = {
    RequestState.DECLINED: "declined",
    RequestState.CANCELLED: "cancelled",
}


@dataclass(frozen=True, slots=True)
class Board:
    """A suite's requests at one moment.

    `open` is in the order of the queue. `ended` is the part that was asked for, newest first.
    """

    policy: RequestPolicy
    served: Served | None
    worker_alive: bool
    open: list[Request]
    ended: list[Request]
    total_ended: int

    def state_of(self, request: Request) -> RequestState:
        return request.state_under(permission_in_force(self.policy, self.served))

    def place_of(self, request: Request) -> int | None:
        queued = [each.id for each in self.open if self.state_of(each) is RequestState.QUEUED]
        return queued.index(request.id) + 1 if request.id in queued else None

    def status(self, request: Request) -> RequestStatus:
        """What the house may be told of a request.

        The code under test sets the pace of `done`, so that is told only by the tenth.
        """
        state, failure = self.state_of(request), request.failure
        run = request.run if state is RequestState.DONE else None
        return RequestStatus(
            id=request.id,
            commit=request.commit,
            label=request.label if request.origin == "house" and not request.label_hidden else "",
            asked_at=request.asked_at,
            state=state,
            house_sees=self.policy.house_sees,
            worker_alive=self.worker_alive,
            looked_up=request.facts is not None or state is not RequestState.WAITING,
            place=self.place_of(request),
            done=_by_the_tenth(request.done, request.total) if state is RequestState.RUNNING else 0,
            total=request.total if state is RequestState.RUNNING else 0,
            cause=_STOPPED.get(state) or (failure.cause if failure else None),
            detail=failure.detail if failure else None,
            replaced_by=request.replaced_by,
            run=opaque_id(run) if run and self.policy.house_sees != "tokens" else run,
            trial=request.trial,
            reused=bool(request.reused),
        )


class RequestRow(NamedTuple):
    """One request in a list.

    `request` is left out for the house: it has the owner's names, and what their repository says.
    """

    status: RequestStatus
    request: Request | None
    superseded: Superseded | None = None
    change: str = ""  # the same for all the rows of one
    was_accepted: bool = False  # which outlasts a result that lapses


@dataclass(frozen=True, slots=True)
class RequestList:
    policy: RequestPolicy
    worker_alive: bool
    open: list[RequestRow]
    ended: list[RequestRow]
    total_ended: int


def list_requests(
    stored: StoredSuite, start: int, count: int, timeout_s: float | None, *, whole: bool, today: bool = False
) -> RequestList:
    """Each has the verdict of its day, or of `today`. One that takes too long has none."""
    board = read_board(stored, start, count)
    keys = list(dict.fromkeys(each.run for each in board.ended if each.state is RequestState.DONE))
    summaries = Summaries(stored) if keys else None
    runs = summaries.of(keys, timeout_s, historical=not today).found if summaries else {}
    baseline, rejections = summaries.baseline if summaries else None, Rejections(stored)

    def row(request: Request) -> RequestRow:
        status, run = (
            board.status(request),
            runs.get(request.run) if request.state is RequestState.DONE else None,
        )
        superseded = superseded_now(stored, request)
        if isinstance(run, RunSummary) and not isinstance(baseline, Damaged):
            status = _with_verdict(
                status, stored, run.key, baseline, run.verdict, rejections.of(request) is not None
            )
            if run.historical and not status.rejected and ACCEPTANCES.file(stored, run.key).exists():
                status = replace(status, accepted=True, exit_code=0)
        shown = "merged" if superseded and request.is_merged else superseded  # nobody need run it anew
        return RequestRow(
            _with_lapse(status, superseded),
            request if whole else None,
            shown,
            _change_of(request),
            status.accepted,
        )

    rows = ([*map(row, board.open)], [*map(row, board.ended)])
    return RequestList(board.policy, board.worker_alive, *rows, board.total_ended)


def by_change(rows: Iterable[RequestRow]) -> list[list[RequestRow]]:
    """Each change's rows together, in the order in which the first of each comes."""
    found: dict[str, list[RequestRow]] = {}
    for row in rows:
        is_hidden = row.status.is_open and row.change in found  # it still needs a row of its own
        found.setdefault(row.status.id if is_hidden else row.change, []).append(row)
    return list(found.values())


def read_board(stored: StoredSuite, start: int = 0, count: int = 0) -> Board:
    served = read_served(stored)
    alive = served is not None and is_worker_alive(stored.root)
    if not os.path.lexists(REQUESTS.file(stored)):  # an overview asks this of every suite
        return Board(read_request_policy(stored), served, alive, [], [], 0)
    with reading_queue(stored) as queue:
        still_open = queue.open()
        ids = {each.id for each in still_open}  # one may end between the two readings
        ended = [as_it_stands(stored, each) for each in queue.ended(start, count) if each.id not in ids]
        return Board(read_request_policy(stored), served, alive, still_open, ended, queue.count_ended())


def read_request(stored: StoredSuite, request_id: str) -> Request:
    with reading_queue(stored) as queue:
        return as_it_stands(stored, queue.get(request_id))


def as_it_stands(stored: StoredSuite, request: Request) -> Request:
    if request.state is RequestState.DONE and not run_file(stored, request.run).exists():
        return replace(request, state=RequestState.FAILED, failure=Failure("run_failed", "gone"))
    return request


def full_status(stored: StoredSuite, request: Request) -> RequestStatus:
    """A request's status with its verdict, against the present baseline and under the present policy."""
    status = read_board(stored).status(request)
    if status.cause:
        log = read_log(SETUP_LOGS, stored, request.id) if not request.total else None
        is_held = request.failed_to_start and RUN_LOGS.file(stored, request.id).exists()
        return replace(
            status, exit_code=EXIT_UNJUDGED, setup_log=log and log[-_LONGEST_LOG:], log_held=is_held
        )
    if request.is_open:
        return status
    superseded = superseded_now(stored, request)
    has_lapsed = request.trial and lapse_of(superseded)  # today's baseline would misjudge it
    judgement = (judge_in_its_day if has_lapsed else judge_run)(stored, request.run)
    if (
        status.worker_alive
        and not has_lapsed
        and judgement.baseline
        and open_doubt(stored, request, judgement.baseline, judgement.verdict)
    ):
        return replace(status, state=RequestState.RUNNING, run=None)  # the worker is about to settle it
    status = replace(
        status,
        worse=told_of_cases(stored, judgement),
        discounted=told_discounted(stored, judgement),
        changed_checks=told_changed_checks(stored, judgement),
        findings=told_findings(stored, judgement),
    )
    if info := RunDetails(stored, request.run).info():
        is_suspect = judgement.verdict.state == "worse" and not request.trial
        status = replace(status, files=info.files, suspects=info.control.suspects if is_suspect else ())
    status = _with_verdict(
        status,
        stored,
        request.run,
        judgement.baseline,
        judgement.verdict,
        Rejections(stored).of(request) is not None,
    )
    return _with_lapse(status, superseded)


def _with_verdict(
    status: RequestStatus,
    stored: StoredSuite,
    key: str,
    baseline: Run | RunSummary | None,
    verdict: RunVerdict,
    rejected: bool,
) -> RequestStatus:
    """Add the verdict to a status. Without a baseline there is no exit code."""
    if baseline is None:
        return replace(status, result=verdict.tally)
    accepted = not rejected and acceptance_behind(stored, key, baseline, verdict) is not None
    return replace(
        status,
        baseline_key=baseline.key,
        result=verdict.tally,
        accepted=accepted,
        rejected=rejected,
        exit_code=0 if accepted else EXIT_WORSE if rejected else verdict.exit_code,
    )


def _with_lapse(status: RequestStatus, superseded: Superseded | None) -> RequestStatus:
    """A result never passes for cases or checks that it was not run on."""
    if not (lapsed := lapse_of(superseded)):
        return status
    return replace(status, lapsed=lapsed, accepted=False, exit_code=status.exit_code or EXIT_UNJUDGED)


def _change_of(request: Request) -> str:
    """Not its name, which may be the repository's word. All the branch's requests are one change."""
    return "branch" if request.is_head else digest(request.change or request.commit)


def _by_the_tenth(done: int, total: int) -> int:
    return done * 10 // total * total // 10 if total else 0
