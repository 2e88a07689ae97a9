"""What a pipeline reads."""

from typing import TypeVar

from starlette.responses import JSONResponse, Response

from digline.core.document.codec import run_to_bytes, to_json
from digline.core.gate.policy import Overrides
from digline.core.gate.run_facts import OwnersPolicy
from digline.core.phrases import say
from digline.core.refusals import Conflict
from digline.core.validation import invalid
from digline.host.access.projected_view import ProjectedView
from digline.host.runs.list_json import listing_json, run_row
from digline.report.gate.summary import GateSummary
from digline.report.json_output import gate_json
from digline.report.language import language
from digline.server.request_context import PAGE_SIZE, RequestContext

Number = TypeVar("Number", int, float)


def baseline(context: RequestContext, suite: ProjectedView) -> Response:
    projected = suite.projection()
    context.shown_run = projected.key
    return Response(run_to_bytes(projected), media_type="application/json")


def runs(context: RequestContext, suite: ProjectedView) -> Response:
    page = _number(context, "page", int) or 1
    listing = suite.listing((max(page, 1) - 1) * PAGE_SIZE, PAGE_SIZE)
    return JSONResponse(
        {
            **listing_json(listing),
            "page_size": PAGE_SIZE,
            "unfinished": len(listing.unfinished),
            "runs": [run_row(listing, run) for run in listing.runs],
        }
    )


def run(context: RequestContext, suite: ProjectedView) -> Response:
    projected = suite.report(context.request.path_params["key"], today=True).judgement.run
    return Response(run_to_bytes(projected), media_type="application/json")


def gate(context: RequestContext, suite: ProjectedView) -> Response:
    """The counts are the clear comparison's, so they do see a pinned file that changed."""
    judgement = suite.report(context.request.path_params["key"], today=True).judgement
    if judgement.baseline is None:
        raise Conflict(
            say("This suite has no baseline yet."), say("Ask the owner of the data to approve a run.")
        )
    numbers = (_number(context, name, float) for name in ("false_alarms", "may_lose"))
    summary = GateSummary(judgement.under(Overrides(context.query("gate") or None, *numbers)))
    full = context.query("detail") == "full"
    return JSONResponse(gate_json(summary, language(context.locale), full=full))


def facts(context: RequestContext, suite: ProjectedView) -> Response:
    return Response(to_json(suite.facts(context.request.path_params["key"])), media_type="application/json")


def policy(context: RequestContext, suite: ProjectedView) -> Response:
    return Response(to_json(OwnersPolicy(1, suite.policy())), media_type="application/json")


def _number(context: RequestContext, name: str, kind: type[Number]) -> Number | None:
    try:
        return kind(context.query(name)) if context.query(name) else None
    except ValueError:
        raise invalid(name, context.query(name), say("Give a number.")) from None
