"""How do I erase a person? Find their cases, see what would go, confirm, and keep the receipt."""

from dataclasses import asdict

from starlette.responses import Response

from digline.core.perimeter.erased_cases import erased_token
from digline.core.perimeter.mentions import text_digest
from digline.core.phrases import Phrase, say
from digline.core.refusals import Refusal, unless_refused
from digline.host.access.erasure_acts import ErasureActs, Offer, Ticks
from digline.host.access.owner_acts import OwnerActs
from digline.host.access.suite_view import not_found
from digline.server.errors import status_of
from digline.server.request_context import RequestContext, attachment


def form(context: RequestContext, owner: OwnerActs) -> Response:
    context.shown_case = context.query("case")
    try:
        asked = context.shown_case or context.field("reviewed")  # the second is of a kept form
        return _review(context, owner, _offers(context, owner.erasing) if asked else None)
    except Refusal as refusal:
        return _review(context, owner, None, refusal)


def submit(context: RequestContext, owner: OwnerActs) -> Response:
    acts, offers = owner.erasing, None
    try:
        if "lift" in context.form:
            acts.lift_block(owner.view.name, context.field("blocked"))
            return context.redirect(context.url_for("erase", done="lifted"))
        offers = _offers(context, acts)
        if "erase" not in context.form:
            return _review(context, owner, offers)
        if _was_retyped(context):
            raise Refusal(
                say("Nothing was erased."), say("You changed what to look for. Read what it finds.")
            )
        if not context.field("confirm"):
            raise Refusal(say("Nothing was erased."), say("Tick the box that confirms."))
        # Sent again, it leads to its receipt. After Back and other ticks, it is another erasure.
        earlier = acts.receipt(context.field("receipt"))
        reference, receipt_id = context.field("reference"), "" if earlier else context.field("receipt")
        made = acts.erase(offers, reference=reference, receipt_id=receipt_id) if offers else None
        if receipt := made or earlier:
            return context.redirect(context.url_for("erasure", receipt=receipt.id))
        if offers:
            raise Refusal(say("Nothing was erased."), say("Choose at least one case, group or text."))
    except Refusal as refusal:
        return _review(context, owner, offers, refusal)
    return _review(context, owner, None, done=say("Erased already. Nothing was changed."))


def receipt(context: RequestContext, acts: ErasureActs) -> Response:
    if (found := acts.receipt(context.request.path_params["receipt"])) is None:
        raise not_found()
    return context.render("erased", tenant=acts.tenant, receipt=found)


def receipts(context: RequestContext, acts: ErasureActs) -> Response:
    return context.render("erasures", tenant=acts.tenant, page=context.paged("page", acts.receipts()))


def export(context: RequestContext, acts: ErasureActs) -> Response:
    return attachment(acts.exported_receipts(), "application/json", f"{acts.tenant}-receipts.json")


def _offers(context: RequestContext, acts: ErasureActs) -> list[Offer]:
    """Only a form that showed the groups and the texts can say that one is to be kept."""
    cases = {token: context.field(f"case-{token}") for token in context.fields("offered")}
    ticks, typed = Ticks(), context.field("matching")
    if _was_retyped(context):
        return acts.offers(typed, (), ticks)
    if context.field("reviewed"):
        ticks = Ticks(cases, context.fields("group"), context.fields("text"))
    elif "erase" in context.form:
        ticks = Ticks(cases, groups=())
    tokens = [*cases, *filter(None, [context.query("case")])]
    return acts.offers(None if tokens and not typed.strip() else typed, tokens, ticks)


def _searched(context: RequestContext) -> str:
    return text_digest(" ".join(context.field("matching").split()))


def _was_retyped(context: RequestContext) -> bool:
    """Then the ticks are for another search."""
    return context.field("reviewed") not in ("", _searched(context))


def _review(
    context: RequestContext,
    owner: OwnerActs,
    offers: list[Offer] | None,
    refusal: Refusal | None = None,
    done: Phrase | None = None,
) -> Response:
    lifted = context.query("done") == "lifted" and not context.form
    newest = unless_refused(owner.view.cases.newest_results, [])
    results = newest.by_case.items() if newest else ()
    return context.render(
        "erase",
        status_of(refusal) if refusal else 200,
        suite=owner.view,
        offers=offers,
        searched=_searched(context),
        preview=owner.erasing.preview(offers) if offers else None,
        receipt_id=owner.erasing.new_receipt_id(),
        set_aside=sum(bool(erased_token(case_id)) and status == "suspended" for case_id, status in results),
        refusal=refusal,
        done=say("The id can be used again. Whoever has it now is a new case.") if lifted else done,
        asdict=asdict,
    )
