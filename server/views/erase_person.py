"""How do I erase a person? Find their cases, see what would go, confirm."""

from dataclasses import asdict

from starlette.responses import Response

from digline.core.phrases import say
from digline.core.refusals import Refusal
from digline.host.access.owner_acts import OwnerActs
from digline.report.wording import erasure_wording
from digline.server.errors import status_of
from digline.server.request_context import RequestContext

# More than this is no one person, and no list that anybody would read before confirming.
MOST_CASES = 200


def form(context: RequestContext, owner: OwnerActs) -> Response:
    context.shown_case = token = context.query("case")
    tokens = [token] if token else [str(each) for each in context.form.getlist("offered")]  # of a kept form
    return _review(context, owner, owner.cases_of(tokens) if tokens else None)


def submit(context: RequestContext, owner: OwnerActs) -> Response:
    matching = context.field("matching")
    try:
        if "erase" not in context.form:
            return _review(context, owner, owner.search(matching))
        ticked = [str(token) for token in context.form.getlist("case")]
        if not context.field("confirm") or (context.field("offered") and not ticked):
            raise Refusal(
                say("Nothing was erased."), say("Tick at least one case, and the box that confirms.")
            )
        # Sent again, the tokens have no names, and nothing is left to do.
        receipt = owner.erase(owner.cases_of(ticked), matching)
    except Refusal as refusal:
        offered = owner.cases_of([str(token) for token in context.form.getlist("offered")])
        return _review(context, owner, offered or None, refusal)
    return context.render("erased", suite=owner.view, receipt=receipt, wording=erasure_wording, asdict=asdict)


def _review(
    context: RequestContext,
    owner: OwnerActs,
    tokens: dict[str, str] | None,
    refusal: Refusal | None = None,
) -> Response:
    if tokens and len(tokens) > MOST_CASES:
        message = say("{n} cases hold this text.", n=len(tokens))
        tokens, refusal = None, Refusal(message, say("Look for something that belongs to one person."))
    return context.render(
        "erase",
        status_of(refusal) if refusal else 200,
        suite=owner.view,
        tokens=tokens,
        receipt=owner.preview_erasure(tokens, context.field("matching")) if tokens is not None else None,
        refusal=refusal,
        wording=erasure_wording,
        asdict=asdict,
    )
