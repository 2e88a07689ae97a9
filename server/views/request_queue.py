"""What is waiting to be run, and how did it end?"""

from typing import cast, get_args

from starlette.responses import Response

from digline.core.perimeter.mentions import text_digest
from digline.core.phrases import say
from digline.core.refusals import Conflict, Refusal
from digline.core.requests import Decision
from digline.host.access.editor_acts import EditorActs
from digline.host.access.named_view import NamedView
from digline.host.access.owner_acts import OwnerActs
from digline.host.access.suite_view import SuiteView
from digline.host.requests.asking import OverTheLimit
from digline.host.requests.board import by_change
from digline.host.requests.start_logs import LONGEST_RELEASED
from digline.server.errors import status_of
from digline.server.request_context import INDEX_TIMEOUT_S, PAGE_SIZE, RequestContext

_LOG_SHOWN = 200_000
_DONE = {
    "asked": say("The run is requested."),
    "allowed": say("The request is allowed."),
    "declined": say("The request is declined."),
    "cancelled": say("The request is cancelled."),
    "released": say("The software house can now read the log."),
}


def page(context: RequestContext, suite: SuiteView, refusal: Refusal | None = None) -> Response:
    start = (context.page_number("page", suite.requests().total_ended) - 1) * PAGE_SIZE
    found = suite.requests(start, PAGE_SIZE, INDEX_TIMEOUT_S)
    return context.render(
        "requests",
        status_of(refusal) if refusal else 200,
        suite=suite,
        found=found,
        ended=context.page_of("page", found.ended, found.total_ended),
        changes=by_change([*reversed(found.open), *found.ended] if not start else found.ended),
        worker=suite.served() if isinstance(suite, NamedView) else None,
        refusal=refusal,
        done=_DONE.get(context.query("done")),
    )


def one(context: RequestContext, suite: SuiteView, refusal: Refusal | None = None) -> Response:
    row = suite.request(context.request.path_params["request"])
    return context.render(
        "request", status_of(refusal) if refusal else 200, suite=suite, row=row, refusal=refusal
    )


def log(context: RequestContext, owner: OwnerActs) -> Response:
    """The end of a log is what says why it stopped."""
    row = owner.view.request(context.request.path_params["request"])
    shared, held = owner.logs(row.status.id)
    releasable = bool(held and row.request and row.request.failed_to_start)
    shown = ((shared or "", _LOG_SHOWN), (held or "", LONGEST_RELEASED if releasable else _LOG_SHOWN))
    logs = [(text[-most:], len(text) > most) for text, most in shown]
    seal = text_digest(logs[1][0]) if releasable else None
    return context.render("request_log", suite=owner.view, row=row, logs=logs, seal=seal)


def run_now(context: RequestContext, editor: EditorActs) -> Response:
    try:
        editor.run_now()
    except (Conflict, OverTheLimit) as refusal:
        return page(context, editor.view, refusal)
    return context.redirect(context.url_for("requests", done="asked"))


def decide(context: RequestContext, owner: OwnerActs) -> Response:
    request_id, decision = context.request.path_params["request"], context.field("decision")
    try:
        if decision == "again":
            owner.run_again(request_id)
        elif decision == "allowed":
            if context.field("scope") == "always":
                owner.allow_from_now_on()
            owner.decide_request(request_id, "allowed", later=context.field("scope") == "change")
        elif decision == "released":
            owner.release_log(request_id, seen=context.field("seen"))
        elif decision in get_args(Decision):
            owner.decide_request(request_id, cast(Decision, decision))
        else:
            raise Refusal(say("The form did not arrive whole."), say("Send it again."))
    except Refusal as refusal:
        return one(context, owner.view, refusal)
    return context.redirect(context.url_for("requests", done="asked" if decision == "again" else decision))
