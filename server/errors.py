"""The one place where an error becomes a page."""

import logging
import traceback

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from digline.core.refusals import Conflict, Forbidden, NotFound, Refusal, Unreadable
from digline.core.wording import say
from digline.host.access import not_found
from digline.server.visit import Visit

_STATUSES = {NotFound: 404, Forbidden: 403, Conflict: 409, Unreadable: 422}
_log = logging.getLogger("uvicorn.error")


def status_of(refusal: Refusal) -> int:
    return _STATUSES.get(type(refusal), 400)


def refusal_page(visit: Visit, refusal: Refusal, status: int | None = None) -> Response:
    # What a reader cannot find is not for them to fix with a command.
    shown = not_found() if isinstance(refusal, NotFound) else refusal
    return visit.render("error", status or status_of(refusal), refusal=shown)


def bug_page(visit: Visit, error: Exception) -> Response:
    # Where it happened, and not its message, which may quote a name.
    _log.error("%s in\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
    apology = Refusal(say("Something went wrong in digline."), say("The server's log says where."))
    return refusal_page(visit, apology, 500)


def on_http_error(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    too_large = Refusal(say("The form is larger than 1 MB."), say("Shorten the text, and send it again."))
    return refusal_page(
        Visit(request), too_large if error.status_code == 413 else not_found(), error.status_code
    )
