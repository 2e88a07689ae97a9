"""Do I approve this?"""

from starlette.responses import Response

from digline.core.refusals import Conflict, Refusal
from digline.core.wording import say
from digline.host.serving.access import SuiteAccess, not_found
from digline.host.serving.reading import Reading
from digline.report.pages.selection import Selection
from digline.server.errors import status_of
from digline.server.views.run import findings
from digline.server.visit import Visit, suite_path


def form(visit: Visit, suite: SuiteAccess) -> Response:
    return _form(visit, suite, suite.reading(visit.request.path_params["key"]))


def submit(visit: Visit, suite: SuiteAccess) -> Response:
    key = visit.request.path_params["key"]  # exactly the run that was shown, and never `latest`
    consents = [str(consent) for consent in visit.form.getlist("accept")]
    try:
        suite.approve(
            key, replacing=visit.field("replacing"), consents=consents, reason=visit.field("reason")
        )
    except Refusal as refusal:
        reading = suite.reading(key)
        if not _is_own_approval(visit, reading):  # a double click is not a conflict
            return _form(visit, suite, reading, refusal)
    return visit.redirect(suite_path(suite, "runs", key, "receipt"))


def decline(visit: Visit, suite: SuiteAccess) -> Response:
    key = visit.request.path_params["key"]
    if (reading := suite.reading(key)).sheet.run.key != key:
        raise not_found()
    try:
        suite.decide(
            key,
            "rejected" if visit.field("disposition") == "rejected" else "unsure",
            reason=visit.field("reason"),
        )
    except Refusal as refusal:
        return _form(visit, suite, reading, refusal)
    return visit.redirect(suite_path(suite, "runs", key))


def receipt(visit: Visit, suite: SuiteAccess) -> Response:
    reading = suite.reading(visit.request.path_params["key"])
    run, baseline = reading.judgement.run, reading.judgement.baseline
    if baseline is None or baseline.key != run.key:
        return visit.redirect(suite_path(suite, "runs", run.key))
    return visit.render("receipt", suite=suite, baseline=baseline, approval=reading.approval)


def _form(visit: Visit, suite: SuiteAccess, reading: Reading, refusal: Refusal | None = None) -> Response:
    proposal = suite.proposal(reading)
    stale = refusal is not None and visit.field("replacing") != proposal.replacing
    if stale:
        refusal = _overtaken(reading)
    return visit.render(
        "promote",
        status_of(refusal) if refusal else 200,
        proposal=proposal,
        refusal=refusal,
        # What was ticked against another baseline has to be read and ticked again.
        ticked=() if stale else visit.form.getlist("accept"),
        **findings(visit, suite, reading, Selection()),
    )


def _overtaken(reading: Reading) -> Refusal:
    who = reading.approval and reading.approval.by
    return Conflict(
        say("{who} approved a new baseline while you were reading. Nothing was changed.", who=who)
        if who
        else say("The baseline changed while you were reading. Nothing was changed."),
        say("This page now compares with the new baseline, and your reason is kept."),
    )


def _is_own_approval(visit: Visit, reading: Reading) -> bool:
    if (approval := reading.approval) is None or visit.account is None:
        return False
    sent = (reading.judgement.run.key, visit.account.name, visit.field("reason").strip())
    return (approval.promotion.run_key, approval.by, approval.reason) == sent
