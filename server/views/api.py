"""What a pipeline reads. Its `suite` is always the house's, so there is no name here to send."""

from typing import Any, TypeVar

from starlette.responses import JSONResponse, Response

from digline.core.document.codec import run_to_bytes
from digline.core.evidence.decision import Decision
from digline.core.refusals import Conflict
from digline.core.validation import invalid
from digline.core.wording import say
from digline.host.serving.access import SuiteAccess
from digline.report.gate.outline import Outline
from digline.report.language import language
from digline.report.wire import OUTPUT_VERSION, gate_json
from digline.server.visit import PAGE_SIZE, Visit

Number = TypeVar("Number", int, float)


def baseline(visit: Visit, suite: SuiteAccess) -> Response:
    projected = suite.projection()
    visit.request.state.run_key = projected.key
    return Response(run_to_bytes(projected), media_type="application/json")


def runs(visit: Visit, suite: SuiteAccess) -> Response:
    page = _number(visit, "page", int) or 1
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


def run(visit: Visit, suite: SuiteAccess) -> Response:
    projected = suite.reading(visit.request.path_params["key"]).judgement.run
    return Response(run_to_bytes(projected), media_type="application/json")


def gate(visit: Visit, suite: SuiteAccess) -> Response:
    """The counts are the clear comparison's, so they do see a pinned file that changed."""
    judgement = suite.reading(visit.request.path_params["key"]).judgement
    if judgement.baseline is None:
        raise Conflict(
            say("This suite has no baseline yet."), say("Ask the owner of the data to approve a run.")
        )
    decision = Decision.of(judgement, visit.query("gate") or "rules", _number(visit, "false_alarms", float))
    full = visit.query("detail") == "full"
    return JSONResponse(gate_json(Outline(decision), language(visit.locale), full=full))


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


def _number(visit: Visit, name: str, kind: type[Number]) -> Number | None:
    try:
        return kind(visit.query(name)) if visit.query(name) else None
    except ValueError:
        raise invalid(name, visit.query(name), say("Give a number.")) from None
