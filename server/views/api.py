"""What a pipeline reads."""

from typing import Any, TypeVar

from starlette.responses import JSONResponse, Response

from digline.core.document.codec import run_to_bytes
from digline.core.evidence.gates import GateResult
from digline.core.phrases import say
from digline.core.refusals import Conflict
from digline.core.validation import invalid
from digline.host.access.projected_view import ProjectedView
from digline.report.gate.summary import GateSummary
from digline.report.json_output import OUTPUT_VERSION, gate_json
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
            "output_version": OUTPUT_VERSION,
            "total": listing.total,
            "page_size": PAGE_SIZE,
            "baseline_key": listing.baseline.key or None if listing.baseline else None,
            "unfinished": len(listing.unfinished),
            "runs": [_row(listing.state_of(run), run) for run in listing.runs],
        }
    )


def run(context: RequestContext, suite: ProjectedView) -> Response:
    projected = suite.report(context.request.path_params["key"]).judgement.run
    return Response(run_to_bytes(projected), media_type="application/json")


def gate(context: RequestContext, suite: ProjectedView) -> Response:
    """The counts are the clear comparison's, so they do see a pinned file that changed."""
    judgement = suite.report(context.request.path_params["key"]).judgement
    if judgement.baseline is None:
        raise Conflict(
            say("This suite has no baseline yet."), say("Ask the owner of the data to approve a run.")
        )
    decision = GateResult.of(
        judgement, context.query("gate") or "rules", _number(context, "false_alarms", float)
    )
    full = context.query("detail") == "full"
    return JSONResponse(gate_json(GateSummary(decision), language(context.locale), full=full))


def _row(state: str, run: Any) -> dict[str, object]:
    if run.damaged:
        return {"key": None, "state": state, "damaged": True}
    headline = run.headline
    return {
        "key": run.key,
        "state": state,
        "damaged": False,
        **{name: getattr(run, name) for name in ("created_at", "environment", "git_commit", "config_hash")},
        **{name: getattr(headline, name) for name in ("cases", "worse_cases", "worse_measures", "unjudged")},
    }


def _number(context: RequestContext, name: str, kind: type[Number]) -> Number | None:
    try:
        return kind(context.query(name)) if context.query(name) else None
    except ValueError:
        raise invalid(name, context.query(name), say("Give a number.")) from None
