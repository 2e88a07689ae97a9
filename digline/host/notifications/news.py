"""What there is to say about an entry of the activity log."""

from functools import partial

from digline.core.events import (
    Asked,
    AttemptFailed,
    DeliveryTested,
    Event,
    Promoted,
    Released,
    Requested,
    RunMade,
)
from digline.core.gate.opaque_ids import opaque_id
from digline.core.gate.verdict import Tally
from digline.core.notices import Notice, NoticeKind
from digline.core.phrases import say
from digline.core.refusals import Conflict, NotFound
from digline.core.threads import Message, Subject
from digline.host.requests.board import read_board, read_request
from digline.store.base.layout import StoredSuite
from digline.store.cache.disk import Damaged
from digline.store.index.summaries import Summaries
from digline.store.runs.details import RunDetails
from digline.store.runs.documents import RUNS, run_keys
from digline.store.threads.messages import MESSAGES

# In which the worker may answer a request from an earlier result, so that no owner is needed.
_REQUEST_SETTLES_S = 3


class NotYet(Conflict):
    """An entry comes before its act, and this one's has not been seen."""


def notice_of(stored: StoredSuite, event: Event, age_s: float, *, troubled: bool) -> Notice | None:
    notice = partial(Notice, tenant=stored.tenant, suite=stored.name, run=event.run and opaque_id(event.run))
    match event:
        case RunMade(trial=False):
            kind, tally = _of_run(stored, event.run, troubled=troubled)
            return notice(kind, tally=tally) if kind else None
        case AttemptFailed():
            return notice("attempt_failed")
        case Requested() if _waits(stored, event.request, age_s):
            return notice("request", request=event.request)
        case Asked() | Released():
            subject, message = _message(stored, event.message)
            return notice(message.kind, case=subject.case) if message.gone != "withdrawn" else None
        case Promoted():
            _require(event.run in _ever_approved(stored))
            return notice("baseline")
        case DeliveryTested():
            return notice("test")
    return None


def _of_run(stored: StoredSuite, key: str, *, troubled: bool) -> tuple[NoticeKind | None, Tally | None]:
    """An older run that was imported is no news, and nor is one that an owner has approved already."""
    _require(RUNS.file(stored, key).exists())
    info = RunDetails(stored, key).info()
    if (info and info.started_with == "import" and key != run_keys(stored)[0]) or key in _ever_approved(
        stored
    ):
        return None, None
    run = Summaries(stored).of([key], historical=True).found[key]
    tally = None if isinstance(run, Damaged) else run.verdict.tally
    if tally is None or tally.exit_code:
        return "bad_run", tally
    return "good_again" if troubled else None, tally


def _waits(stored: StoredSuite, request_id: str, age_s: float) -> bool:
    try:
        request = read_request(stored, request_id)
    except NotFound:
        raise _not_yet() from None
    board = read_board(stored)
    waits = board.state_of(request) == "waiting"
    _require(not (waits and board.worker_alive and age_s < _REQUEST_SETTLES_S))
    return waits


def _message(stored: StoredSuite, message_id: str) -> tuple[Subject, Message]:
    with MESSAGES.reading(stored) as table:
        if found := table.find(message_id):
            return found
    raise _not_yet()


def _ever_approved(stored: StoredSuite) -> set[str]:
    return {promotion.run_key for promotion in Summaries(stored).promotions.chain}


def _require(done: bool) -> None:
    if not done:
        raise _not_yet()


def _not_yet() -> NotYet:
    return NotYet(say("Try again."))
