"""Do I approve this?"""

from starlette.responses import Response

from digline.core.phrases import say
from digline.core.refusals import Conflict, Refusal, unless_refused
from digline.host.access.named_view import Approval
from digline.host.access.owner_acts import OwnerActs, Proposal
from digline.host.access.suite_view import not_found
from digline.report.pages.case_filter import CaseFilter
from digline.report.pages.run_report import RunReport
from digline.server.errors import status_of
from digline.server.request_context import RequestContext
from digline.server.views.report import findings


def form(context: RequestContext, owner: OwnerActs) -> Response:
    report = owner.view.report(context.request.path_params["key"], today=True)
    info = owner.view.run_infos([report.run]).get(report.run.key)
    if info and (first := info.checks.proposed_for) and report.is_trial:
        return context.redirect(
            context.url_for("accept" if owner.view.is_trial(first) else "promote", key=first)
        )
    return _form(context, owner, report)


def approve(context: RequestContext, owner: OwnerActs) -> Response:
    key = context.request.path_params["key"]  # exactly the run that was shown, and never `latest`
    try:
        _require_all_read(context, owner, key)
        key = owner.approve(
            key,
            replacing=context.field("replacing"),
            since=context.field("since"),
            consents=_ticked(context),
            reason=context.field("reason"),
        ).key
    except Refusal as refusal:
        report = owner.view.report(key, today=True)
        info = owner.view.run_infos([report.run]).get(report.run.key)
        key = (info and info.checks.proposed) or report.run.key
        if not _is_own_approval(context, key, _approval(owner, report)):  # a double click is no conflict
            return _form(context, owner, report, refusal)
    return context.redirect(context.url_for("receipt", key=key))


def accept(context: RequestContext, owner: OwnerActs) -> Response:
    key = context.request.path_params["key"]
    try:
        _require_all_read(context, owner, key)
        owner.accept(
            key,
            against=context.field("replacing"),
            since=context.field("since"),
            consents=_ticked(context),
            reason=context.field("reason"),
        )
    except Refusal as refusal:
        return _form(context, owner, owner.view.report(key, today=True), refusal)
    return context.redirect(context.url_for("run", key=key))


def decline(context: RequestContext, owner: OwnerActs) -> Response:
    key = context.request.path_params["key"]
    if (report := owner.view.report(key, today=True)).run.key != key:
        raise not_found()
    try:
        if _is_stale(context, owner.propose(report)):
            raise _overtaken(_approval(owner, report))
        _require_all_read(context, owner, key)
        owner.decide(
            key,
            "rejected" if context.field("disposition") == "rejected" else "unsure",
            reason=context.field("reason"),
        )
    except Refusal as refusal:
        return _form(context, owner, report, refusal)
    return context.redirect(context.url_for("run", key=key))


def receipt(context: RequestContext, owner: OwnerActs) -> Response:
    report = owner.view.report(context.request.path_params["key"], today=True)
    if (promotion := owner.view.last_promotion_of(report.run.key)) is None:
        return context.redirect(context.url_for("run", key=report.run.key))
    return context.render(
        "receipt",
        suite=owner.view,
        report=report,
        promotion=promotion,
        approval=owner.view.approval_of(promotion),
    )


def _form(
    context: RequestContext, owner: OwnerActs, report: RunReport, refusal: Refusal | None = None
) -> Response:
    proposal = owner.propose(report)
    if stale := _is_stale(context, proposal):
        refusal = _overtaken(_approval(owner, report))
    return context.render(
        "promote",
        status_of(refusal) if refusal and context.request.method == "POST" else 200,
        proposal=proposal,
        refusal=refusal,
        # What was ticked against another baseline has to be read and ticked again.
        ticked=() if stale else _ticked(context),
        **findings(context, owner.view, report, CaseFilter()),
    )


def _is_stale(context: RequestContext, proposal: Proposal) -> bool:
    present = {"replacing": proposal.replacing, "since": proposal.since}
    return any(context.form.get(name, value) != value for name, value in present.items())


def _ticked(context: RequestContext) -> list[str]:
    return list(context.fields("accept"))


def _require_all_read(context: RequestContext, owner: OwnerActs, key: str) -> None:
    """Whoever decides second is told of the first. The form says how many decisions it showed."""
    if not (shown := context.field("decisions")[:9]).isdecimal() or context.account is None:
        return
    decisions = owner.view.decisions(key)
    unread = decisions[: max(len(decisions) - int(shown), 0)]
    if other := next((each.by for each in unread if each.by != context.account.name), None):
        raise Conflict(
            say("{who} decided about this run while you were reading. Nothing was changed.", who=other),
            say("Read their decision below. If you keep to yours, send it again."),
        )


def _approval(owner: OwnerActs, report: RunReport) -> Approval | None:
    return unless_refused(lambda: owner.view.approval(report.baseline), [])


def _overtaken(approval: Approval | None) -> Refusal:
    return Conflict(
        say("{who} approved a new baseline while you were reading. Nothing was changed.", who=approval.by)
        if approval and approval.by
        else say("The baseline changed while you were reading. Nothing was changed."),
        say("This page now compares with the new baseline, and your reason is kept."),
    )


def _is_own_approval(context: RequestContext, key: str, approval: Approval | None) -> bool:
    if approval is None or context.account is None:
        return False
    sent = (key, context.account.name, context.field("reason").strip())
    return (approval.promotion.run_key, approval.by, approval.reason) == sent
