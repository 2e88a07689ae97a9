"""The trials that hold a pull request back until an owner decides, or the house mends it."""

from datetime import UTC, datetime, timedelta

from digline.clock import timestamp
from digline.core.requests import Request
from digline.host.baselines.decisions import dispositions
from digline.host.requests.board import list_requests
from digline.store.base.layout import StoredSuite
from digline.store.runs.details import RunDetails

_LOOKED_AT, _FORGOTTEN_AFTER = 25, timedelta(days=7)


def trials_to_decide(stored: StoredSuite, timeout_s: float) -> list[str]:
    """The keys of the red trials, newest first, but for those that a later one of their change overtook."""
    since = timestamp(datetime.now(UTC) - _FORGOTTEN_AFTER)
    found, later = list[str](), list[Request]()
    for status, request, superseded in list_requests(stored, 0, _LOOKED_AT, timeout_s, whole=True).ended:
        if request and request.trial and request.finished_at > since and status.result:
            is_red = status.result.state == "worse" and not (status.accepted or superseded)
            if is_red and not any(overtakes(stored, each, request) for each in later):
                found.append(request.run)
            later.append(request)
    decided = dispositions(stored) if found else {}
    return [key for key in dict.fromkeys(found) if key not in decided]


def overtakes(stored: StoredSuite, later: Request, request: Request) -> bool:
    same_label = bool(request.label) and later.label == request.label
    return same_label or request.commit in (RunDetails(stored, later.run).ancestors() or ())
