"""What a pipeline reads, and how it asks for a run or asks a question."""

from typing import TypeVar

import msgspec
from starlette.responses import JSONResponse, Response

from digline.cases.stored_form import case_to_json
from digline.core.document.codec import run_to_bytes
from digline.core.document.json_text import to_json
from digline.core.findings.finding import CODE, kind_in
from digline.core.gate.run_facts import OwnersPolicy
from digline.core.phrases import Phrase, say
from digline.core.policy import Overrides, Policy
from digline.core.refusals import Conflict, Forbidden, Refusal
from digline.core.settings import OneOf, Setting
from digline.core.validation import invalid
from digline.host.access.counted import counted_json
from digline.host.access.house_acts import RequesterActs
from digline.host.access.projected_view import ProjectedView
from digline.host.runs.list_json import listing_json, run_row
from digline.host.runs.lookup import LATEST
from digline.report.gate.summary import GateSummary
from digline.report.json_output import OUTPUT_VERSION, gate_json
from digline.report.language import language
from digline.report.visible import visible
from digline.report.wording import request_wording
from digline.server.request_context import PAGE_SIZE, RequestContext

T = TypeVar("T")
Number = TypeVar("Number", int, float)


class _Asked(msgspec.Struct, forbid_unknown_fields=True):
    commit: str
    label: str | None = None
    again: bool = False
    change: str | None = None


class _Written(msgspec.Struct, forbid_unknown_fields=True):
    text: str
    run: str | None = None
    case: str | None = None
    finding: str | None = None


def suites(context: RequestContext, every: list[ProjectedView]) -> Response:
    listed = [{"tenant": suite.tenant, "name": suite.name} for suite in every]
    return JSONResponse({"output_version": OUTPUT_VERSION, "suites": listed})


def ask(context: RequestContext, requester: RequesterActs) -> Response:
    asked = _body(
        context, _Asked, say("Send a JSON object with commit, and if you like, change, label and again.")
    )
    request_id = requester.ask(asked.commit, asked.label or "", again=asked.again, change=asked.change or "")
    return _status(context, requester.view, request_id)


def request(context: RequestContext, suite: ProjectedView) -> Response:
    return _status(context, suite, context.request.path_params["request"])


def requests(context: RequestContext, suite: ProjectedView) -> Response:
    """The first page begins with all that are open."""
    found = suite.requests(start := _start(context), PAGE_SIZE, today=True)
    rows = [*(() if start else reversed(found.open)), *found.ended]
    return JSONResponse(
        {
            "output_version": OUTPUT_VERSION,
            "total": len(found.open) + found.total_ended,
            "page_size": PAGE_SIZE,
            "requests": [msgspec.to_builtins(row.status) for row in rows],
        }
    )


def write(context: RequestContext, requester: RequesterActs) -> Response:
    sent = _body(context, _Written, say("Send a JSON object with text, and if you like, run and case."))
    if sent.finding and (sent.case or not kind_in(CODE + sent.finding)):
        raise invalid("finding", sent.finding, say("Give a finding's kind, such as cut_off, and no case."))
    about = CODE + sent.finding if sent.finding else sent.case or ""
    subject = requester.write(sent.run or LATEST, about, sent.text)
    return Response(
        to_json(requester.view.threads.about(subject).for_the_api()), media_type="application/json"
    )


def threads(context: RequestContext, suite: ProjectedView) -> Response:
    run = suite.threads.subject(context.query("run"), "").run if context.query("run") else None
    found, total = suite.threads.page(_start(context), PAGE_SIZE, run)
    listed = [msgspec.to_builtins(each.for_the_api()) for each in found]
    return JSONResponse(
        {"output_version": OUTPUT_VERSION, "total": total, "page_size": PAGE_SIZE, "threads": listed}
    )


def stand_ins(context: RequestContext, suite: ProjectedView) -> Response:
    cases = list(map(case_to_json, suite.threads.stand_ins()))
    return JSONResponse({"output_version": OUTPUT_VERSION, "stand_ins": cases})


def check_names(context: RequestContext, suite: ProjectedView) -> Response:
    return JSONResponse({"output_version": OUTPUT_VERSION, "check_names": suite.threads.check_names()})


def baseline(context: RequestContext, suite: ProjectedView) -> Response:
    projected = suite.projection()
    context.shown_run = projected.key
    return Response(run_to_bytes(projected), media_type="application/json")


def runs(context: RequestContext, suite: ProjectedView) -> Response:
    if suite.counts_only:
        counted, total = suite.counted_list(_start(context), PAGE_SIZE)
        rows = list(map(counted_json, counted))
        return JSONResponse(
            {"output_version": OUTPUT_VERSION, "total": total, "page_size": PAGE_SIZE, "runs": rows}
        )
    listing = suite.listing(_start(context), PAGE_SIZE)
    return JSONResponse(
        {
            **listing_json(listing),
            "page_size": PAGE_SIZE,
            "unfinished": len(listing.unfinished),
            "runs": [run_row(listing, run) for run in listing.runs],
        }
    )


def run(context: RequestContext, suite: ProjectedView) -> Response:
    suite, reference = suite.on_run(context.request.path_params["key"])
    projected = suite.projected_run(reference)
    context.shown_run = projected.key
    return Response(run_to_bytes(projected), media_type="application/json")


def gate(context: RequestContext, suite: ProjectedView) -> Response:
    """The counts are the clear comparison's, so they do see a pinned file that changed."""
    suite, reference = suite.on_run(context.request.path_params["key"])
    if suite.counts_only:
        return _counted_gate(context, suite)
    judgement = suite.judgement(reference)
    context.shown_run = judgement.run.key
    if judgement.baseline is None:
        raise _no_baseline()
    asked = {name: _asked(context, name, each) for name, each in Policy.declared().items()}
    summary = GateSummary(judgement.under(Overrides(**asked)))
    full = context.query("detail") == "full"
    found = gate_json(summary, language(context.locale), full=full)
    return JSONResponse(found | suite.outweighing(summary.judgement))


def facts(context: RequestContext, suite: ProjectedView) -> Response:
    suite, reference = suite.on_run(context.request.path_params["key"])
    return Response(to_json(suite.facts(reference)), media_type="application/json")


def policy(context: RequestContext, suite: ProjectedView) -> Response:
    return Response(to_json(OwnersPolicy(1, suite.policy())), media_type="application/json")


def _counted_gate(context: RequestContext, suite: ProjectedView) -> Response:
    """Under the owner's policy alone: with a choice of rates, the house could search for the scores."""
    if any(map(context.query, Policy.declared())):
        raise Forbidden(request_wording.SHOWN[suite.house_sees])
    counted = suite.counted(context.request.path_params["key"])
    if counted.tally is None or counted.tally.state == "no_baseline":
        raise _no_baseline()
    context.shown_run = counted.id
    return JSONResponse({"output_version": OUTPUT_VERSION, "run_key": counted.id, **counted_json(counted)})


def _status(context: RequestContext, suite: ProjectedView, request_id: str) -> Response:
    status = suite.request(request_id).status
    context.shown_run = status.run or ""
    return Response(to_json(status), media_type="application/json")


def _body(context: RequestContext, shape: type[T], fix: Phrase) -> T:
    try:
        return msgspec.json.decode(context.body, type=shape)
    except (ValueError, RecursionError) as error:
        raise Refusal(say("The request cannot be read: {why}.", why=visible(str(error))), fix) from None


def _no_baseline() -> Refusal:
    return Conflict(
        say("This suite has no baseline yet."), say("Ask the owner of the data to approve a run.")
    )


def _start(context: RequestContext) -> int:
    return (min(max(_number(context, "page", int) or 1, 1), 10**9) - 1) * PAGE_SIZE


def _number(context: RequestContext, name: str, kind: type[Number]) -> Number | None:
    try:
        return kind(context.query(name)) if context.query(name) else None
    except ValueError:
        raise invalid(name, context.query(name), say("Give a number.")) from None


def _asked(context: RequestContext, name: str, setting: Setting) -> object:
    if isinstance(setting, OneOf):
        return context.query(name) or None
    return _number(context, name, float) if setting.share else _number(context, name, int)
