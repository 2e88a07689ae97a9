"""The changes that wait for an owner, each at its newest commit."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import Literal, NamedTuple

from digline.clock import timestamp
from digline.core.requests import Request, RequestState
from digline.host.baselines.decisions import dispositions
from digline.host.requests.board import RequestRow, by_change, list_requests
from digline.store.base.layout import StoredSuite
from digline.store.runs.details import RunDetails

Need = Literal["allow", "worse", "unjudged", "failed", "rules", "drift"]

_LOOKED_AT, _FORGOTTEN_AFTER = 50, timedelta(days=7)


class Waiting(NamedTuple):
    request: Request
    need: Need


def changes_that_wait(stored: StoredSuite, timeout_s: float) -> list[Waiting]:
    """Newest first. A run of the branch is not among them, but a head that could not be run is."""
    found = list_requests(stored, 0, _LOOKED_AT, timeout_s, whole=True, today=True)
    since, decided = (
        timestamp(datetime.now(UTC) - _FORGOTTEN_AFTER),
        dispositions(stored) if found.ended else {},
    )
    rows = [row for row in (*reversed(found.open), *found.ended) if row.status.cause != "replaced"]
    newest = ((row.request, _need(row)) for row, *_ in by_change(rows))
    return _drift(found.ended) + [
        Waiting(request, need)
        for request, need in newest
        if request
        and need
        and (request.is_open or request.finished_at > since)
        and request.run not in decided
    ]


def _drift(ended: Sequence[RequestRow]) -> list[Waiting]:
    """If a trial has met one since the branch was last run, which would otherwise say so itself."""
    last = next((row for row in ended if row.status.result and not row.status.reused), None)
    if last and last.request and last.status.trial and last.status.result:
        return [Waiting(last.request, "drift")] if "drift" in last.status.result.cautions else []
    return []


def _need(row: RequestRow) -> Need | None:
    status, result = row.status, row.status.result
    if status.state is RequestState.WAITING:
        return "allow"
    if row.request and row.request.is_merged:
        return None
    if status.state is RequestState.FAILED:
        return (
            None
            if status.detail == "gone" or (status.cause == "unknown_commit" and not status.detail)
            else "failed"
        )
    if result is None or not status.trial or status.accepted or row.superseded:
        return None
    if result.state in ("worse", "unjudged"):
        return "worse" if result.state == "worse" else "unjudged"
    return "rules" if "rules_moved" in result.cautions and "behind_baseline" not in result.cautions else None


def overtakes(stored: StoredSuite, later: Request, request: Request) -> bool:
    is_same = (later.change or later.label) == (request.change or request.label) != ""
    return is_same or request.commit in (RunDetails(stored, later.run).ancestors() or ())
