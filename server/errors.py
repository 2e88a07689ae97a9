"""The one place where an error becomes a page, or the API's reply."""

import logging
import traceback

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from digline.core.phrases import say
from digline.core.refusals import Conflict, Forbidden, NotFound, Refusal, Unreadable
from digline.host.access.suite_view import not_found
from digline.host.accounts.throttle import Throttled
from digline.host.requests.asking import OverTheLimit
from digline.host.threads.questions import TooOften
from digline.report.language import language
from digline.server.forms import TooLarge
from digline.server.request_context import RequestContext
from digline.store.base.files import NoRoom, Unwritable

API = "/api/v1"


class Unauthorised(Refusal):
    """Nobody is known to be asking."""


_STATUSES = {
    Unauthorised: 401,
    Forbidden: 403,
    NotFound: 404,
    Conflict: 409,
    TooLarge: 413,
    Unreadable: 422,
    Throttled: 429,
    Unwritable: 503,
    NoRoom: 507,
    OverTheLimit: 429,
    TooOften: 429,
}
_log = logging.getLogger("uvicorn.error")


def status_of(refusal: Refusal) -> int:
    return next((_STATUSES[kind] for kind in type(refusal).__mro__ if kind in _STATUSES), 400)


def failure_page(context: RequestContext, error: Exception) -> Response:
    refusal, status = _explained(error)
    return context.render("error", status, refusal=refusal)


def failure_reply(context: RequestContext, error: Exception) -> Response:
    """Without the refusal's cause, which may quote what is stored."""
    (refusal, status), words = _explained(error), language(context.locale)
    body = {"error": words(refusal.message), "fix": words(refusal.fix) if refusal.fix else None}
    return JSONResponse(body, status, headers={"WWW-Authenticate": "Bearer"} if status == 401 else None)


def on_http_error(request: Request, error: Exception) -> Response:
    context = RequestContext(request)
    return (failure_reply if context.here.startswith(f"{API}/") else failure_page)(context, error)


def without_path(error: Unwritable) -> Refusal:
    full = isinstance(error, NoRoom)
    message = say("The server's disk is full.") if full else say("The server cannot write to its store.")
    return Refusal(message, say("Tell whoever looks after digline, and then try again."))


def _explained(error: Exception) -> tuple[Refusal, int]:
    if isinstance(error, HTTPException):
        return not_found(), error.status_code
    if isinstance(error, Unwritable):
        _log.error("%s %s", error.message, error.cause)
        return without_path(error), status_of(error)
    if isinstance(error, Refusal):
        # What a reader cannot find is not for them to fix with a command.
        return not_found() if isinstance(error, NotFound) else error, status_of(error)
    # Where it happened, and not its message, which may quote a name.
    _log.error("%s in\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
    return Refusal(say("Something went wrong in digline."), say("The server's log says where.")), 500
