"""The changes that wait for an owner, each at its newest commit."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import Literal, NamedTuple

from digline.clock import timestamp
from digline.core.gate.verdict import DRIFTS
from digline.core.requests import Request, RequestState
from digline.host.baselines.decisions import dispositions
from digline.host.requests.board import RequestRow, by_change, list_requests
from digline.host.requests.rejections import Rejections
from digline.store.base.layout import StoredSuite
from digline.store.baselines.acceptances import ACCEPTANCES
from digline.store.runs.details import RunDetails

Need = Literal[
    "allow",
    "worse",
    "worse_and_rules",
    "unjudged",
    "failed",
    "rules",
    "lapsed",
    "reworked",
    "drift",
    "worker",
]

_LOOKED_AT, _FORGOTTEN_AFTER = 50, timedelta(days=7)
_NOT_RUN_SINCE = ("cases_changed", "checks_changed", "baseline_changed")


class Waiting(NamedTuple):
    request: Request
    need: Need
    worse_cases: int = 0


def changes_that_wait(stored: StoredSuite, timeout_s: float) -> list[Waiting]:
    """Newest first. A run of the branch is not among them, but a head that could not be run is."""
    found = list_requests(stored, 0, _LOOKED_AT, timeout_s, whole=True, today=True)
    since, decided = (
        timestamp(datetime.now(UTC) - _FORGOTTEN_AFTER),
        dispositions(stored) if found.ended else {},
    )
    ended = found.ended
    if any(row.superseded in _NOT_RUN_SINCE for row in ended):  # today's baseline says nothing of those
        then = {
            row.status.id: row for row in list_requests(stored, 0, _LOOKED_AT, timeout_s, whole=True).ended
        }
        ended = [then.get(row.status.id, row) if row.superseded in _NOT_RUN_SINCE else row for row in ended]
    rows = [row for row in (*reversed(found.open), *ended) if row.status.cause != "replaced"]
    rejections = Rejections(stored)
    newest = ((row.request, _need(row, rejections), row.status.result) for row, *_ in by_change(rows))
    stuck = next((row for row in found.open if not found.worker_alive), None)
    of_all: list[tuple[RequestRow | None, Need]] = [(stuck, "worker"), (met_a_drift(found.ended), "drift")]
    return [Waiting(row.request, need) for row, need in of_all if row and row.request] + [
        Waiting(request, need, result.worse_cases if result and need != "lapsed" else 0)
        for request, need, result in newest
        if request
        and need
        and (request.is_open or request.finished_at > since)
        and request.run not in decided
        and not (need == "lapsed" and ACCEPTANCES.file(stored, request.run).exists())
    ]


def met_a_drift(ended: Sequence[RequestRow]) -> RequestRow | None:
    """The trial that has met one since the branch was last run, which would otherwise say so itself."""
    last = next(
        (row for row in ended if row.status.result and not (row.status.reused and row.status.trial)), None
    )
    result = last.status.result if last and last.status.trial else None
    return last if result and DRIFTS.intersection(result.cautions) else None


def _need(row: RequestRow, rejections: Rejections) -> Need | None:
    status, result = row.status, row.status.result
    if status.state is RequestState.WAITING:
        return "allow" if status.looked_up or not status.worker_alive else None
    if row.request and row.request.is_merged:
        return None
    if status.state is RequestState.FAILED:
        return (
            None
            if status.detail == "gone" or (status.cause == "unknown_commit" and not status.detail)
            else "failed"
        )
    if result is None or not status.trial or row.was_accepted:
        return None
    is_reworked = row.request is not None and rejections.has_changed_since(row.request)
    if status.rejected and not is_reworked:
        return None
    proposes = "rules_moved" in result.cautions and not (
        result.checks_accepted or "behind_baseline" in result.cautions
    )
    if row.superseded:
        waited = is_reworked or proposes or result.state == "worse"
        return "lapsed" if waited and row.superseded in _NOT_RUN_SINCE else None
    if is_reworked:
        return "reworked"
    if result.state == "worse":
        return "worse_and_rules" if proposes else "worse"
    return "unjudged" if result.state == "unjudged" else "rules" if proposes else None


def overtakes(stored: StoredSuite, later: Request, request: Request) -> bool:
    is_same = (later.change or later.label) == (request.change or request.label) != ""
    return is_same or request.commit in (RunDetails(stored, later.run).ancestors() or ())
