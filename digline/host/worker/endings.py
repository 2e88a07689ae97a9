"""How a request ends. Its run's key is noted before the run is stored, so a kill can be cleared up after."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from msgspec import structs

from digline.clock import timestamp
from digline.core.cases import Case
from digline.core.document.run import Run
from digline.core.requests import Failure, Request, RequestState
from digline.core.run_details import Details
from digline.core.validation import storable
from digline.host.baselines.acceptance import promote_if_accepted
from digline.host.runs.refused import note_failed_attempt
from digline.store.areas import all_suites
from digline.store.base.layout import Area, StoredSuite
from digline.store.base.locks import suite_lock
from digline.store.removal import remove_run
from digline.store.requests.folders import SCRATCH
from digline.store.requests.logs import Log, write_log
from digline.store.requests.queue import change_if_open, changing_queue, reading_queue
from digline.store.runs.documents import run_file
from digline.store.runs.journal_area import REQUEST_JOURNALS
from digline.store.runs.refused import RefusedRun
from digline.store.runs.saving import save_run

WORKER = "worker"  # in the activity log
MOST_RETAKES = 2


def move(stored: StoredSuite, request_id: str, to: RequestState, **changes: Any) -> Request | None:
    """Make one of the worker's moves. None if that is no longer possible, as when an owner cancelled it."""
    with changing_queue(stored) as queue:
        if not (request := queue.get(request_id)).may_move(to, "worker"):
            return None
        return queue.put(structs.replace(request, **changes).moved(to, "worker", timestamp()))


def finish(
    stored: StoredSuite,
    request: Request,
    run: Run,
    details: Details,
    *,
    reused: str = "",
    proposed: tuple[Run, Details] | None = None,
) -> None:
    """Save the request's run. Call this inside `writing_run`."""
    trial = not request.is_head
    if noted := change_if_open(stored, request.id, run=run.key, trial=trial, reused=reused):
        if proposed:
            save_run(stored, *proposed, trial=True)
        save_run(stored, run, details, trial=trial)
        _conclude(stored, noted)


def fail(stored: StoredSuite, request: Request, failure: Failure) -> None:
    """If it was the head of the branch, the run before it must not pass for `latest`."""
    with changing_queue(stored) as queue:
        if (request := queue.get(request.id)).is_open:
            if request.is_head:
                note_failed_attempt(stored, RefusedRun(1, timestamp(), "request_failed", request.by))
            queue.put(
                structs.replace(request, failure=failure).moved(RequestState.FAILED, "worker", timestamp())
            )


def take_back(stored: StoredSuite, request_id: str, *, counted: bool) -> None:
    """After its work was cut short. One that keeps taking the worker down with it is given up."""
    with reading_queue(stored) as queue:
        request = queue.get(request_id)
    if not request.is_open:
        return
    if request.run and run_file(stored, request.run).exists():
        _conclude(stored, request)
        return
    if request.run:
        with suite_lock(stored):
            remove_run(stored, request.run)
    interruptions = request.interruptions + counted
    change_if_open(
        stored, request.id, run="", reused="", trial=False, done=0, total=0, interruptions=interruptions
    )
    if interruptions > MOST_RETAKES:
        fail(stored, request, Failure("run_failed", "worker"))
    else:
        move(stored, request.id, RequestState.QUEUED)


def recover(store: Path) -> None:
    """What the last worker left, also of suites that are no longer served."""
    for stored in all_suites(store):
        SCRATCH.empty(stored)
        with reading_queue(stored) as queue:
            running = [each for each in queue.open() if each.state is RequestState.RUNNING]
        for request in running:
            take_back(stored, request.id, counted=True)
        discard_journals(stored)


def discard_journals(stored: StoredSuite) -> None:
    """Those of the requests that have ended."""
    if names := REQUEST_JOURNALS.keys(stored):
        with reading_queue(stored) as queue:
            for name in set(names) - {each.id for each in queue.open()}:
                REQUEST_JOURNALS.remove_run(stored, name)


def keep_log(
    area: Area, stored: StoredSuite, request: Request, text: str, cases: Iterable[Case] = ()
) -> None:
    if text:
        write_log(
            area, stored, request.id, Log(1, timestamp(), storable(text), tuple(case.id for case in cases))
        )


def _conclude(stored: StoredSuite, request: Request) -> None:
    if not request.trial:
        promote_if_accepted(stored, request.run)
    move(stored, request.id, RequestState.DONE)
