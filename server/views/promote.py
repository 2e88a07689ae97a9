"""Do I approve this?"""

from starlette.responses import Response

from digline.core.phrases import say
from digline.core.refusals import Conflict, Refusal
from digline.host.access.reading import Reading
from digline.host.access.suite_view import SuiteAccess, not_found
from digline.report.pages.case_filter import CaseFilter
from digline.server.errors import status_of
from digline.server.request_context import RequestContext, suite_path
from digline.server.views.run import findings


def form(context: RequestContext, suite: SuiteAccess) -> Response:
    return _form(context, suite, suite.reading(context.request.path_params["key"]))


def submit(context: RequestContext, suite: SuiteAccess) -> Response:
    key = context.request.path_params["key"]  # exactly the run that was shown, and never `latest`
    consents = [str(consent) for consent in context.form.getlist("accept")]
    try:
        suite.approve(
            key, replacing=context.field("replacing"), consents=consents, reason=context.field("reason")
        )
    except Refusal as refusal:
        reading = suite.reading(key)
        if not _is_own_approval(context, reading):  # a double click is not a conflict
            return _form(context, suite, reading, refusal)
    return context.redirect(suite_path(suite, "runs", key, "receipt"))


def decline(context: RequestContext, suite: SuiteAccess) -> Response:
    key = context.request.path_params["key"]
    if (reading := suite.reading(key)).report.run.key != key:
        raise not_found()
    try:
        suite.decide(
            key,
            "rejected" if context.field("disposition") == "rejected" else "unsure",
            reason=context.field("reason"),
        )
    except Refusal as refusal:
        return _form(context, suite, reading, refusal)
    return context.redirect(suite_path(suite, "runs", key))


def receipt(context: RequestContext, suite: SuiteAccess) -> Response:
    reading = suite.reading(context.request.path_params["key"])
    run, baseline = reading.judgement.run, reading.judgement.baseline
    if baseline is None or baseline.key != run.key:
        return context.redirect(suite_path(suite, "runs", run.key))
    return context.render("receipt", suite=suite, baseline=baseline, approval=reading.approval)


def _form(
    context: RequestContext, suite: SuiteAccess, reading: Reading, refusal: Refusal | None = None
) -> Response:
    proposal = suite.proposal(reading)
    stale = refusal is not None and context.field("replacing") != proposal.replacing
    if stale:
        refusal = _overtaken(reading)
    return context.render(
        "promote",
        status_of(refusal) if refusal else 200,
        proposal=proposal,
        refusal=refusal,
        # What was ticked against another baseline has to be read and ticked again.
        ticked=() if stale else context.form.getlist("accept"),
        **findings(context, suite, reading, CaseFilter()),
    )


def _overtaken(reading: Reading) -> Refusal:
    who = reading.approval and reading.approval.by
    return Conflict(
        say("{who} approved a new baseline while you were reading. Nothing was changed.", who=who)
        if who
        else say("The baseline changed while you were reading. Nothing was changed."),
        say("This page now compares with the new baseline, and your reason is kept."),
    )


def _is_own_approval(context: RequestContext, reading: Reading) -> bool:
    if (approval := reading.approval) is None or context.account is None:
        return False
    sent = (reading.judgement.run.key, context.account.name, context.field("reason").strip())
    return (approval.promotion.run_key, approval.by, approval.reason) == sent
