"""How do I erase a person? Find their cases, see what would go, confirm."""

from dataclasses import asdict

from starlette.responses import Response

from digline.core.phrases import say
from digline.core.refusals import Refusal
from digline.host.access.suite_view import SuiteAccess
from digline.host.access.tenant_acts import Erasing, TenantAccess
from digline.host.clock import timestamp
from digline.report.wording import erasure_wording
from digline.server.errors import status_of
from digline.server.request_context import RequestContext

# More than this is no one person, and no list that anybody would read before confirming.
MOST_CASES = 200


def form(context: RequestContext, suite: SuiteAccess) -> Response:
    erasing = _erasing(context, suite)
    return _review(
        context, suite, erasing, erasing.named([token]) if (token := context.query("case")) else None
    )


def submit(context: RequestContext, suite: SuiteAccess) -> Response:
    erasing, matching = _erasing(context, suite), context.field("matching")
    try:
        if "erase" not in context.form:
            return _review(context, suite, erasing, erasing.search(matching))
        ticked = [str(token) for token in context.form.getlist("case")]
        if not context.field("confirm") or (context.field("offered") and not ticked):
            raise Refusal(
                say("Nothing was erased."), say("Tick at least one case, and the box that confirms.")
            )
        # Sent again, the tokens have no names, and nothing is left to do.
        receipt = erasing.erase(erasing.named(ticked), matching)
    except Refusal as refusal:
        offered = erasing.named([str(token) for token in context.form.getlist("offered")])
        return _review(context, suite, erasing, offered or None, refusal)
    return context.render(
        "erased", suite=suite, receipt=receipt, now=timestamp(), wording=erasure_wording, asdict=asdict
    )


def _review(
    context: RequestContext,
    suite: SuiteAccess,
    erasing: Erasing,
    tokens: dict[str, str] | None,
    refusal: Refusal | None = None,
) -> Response:
    if tokens and len(tokens) > MOST_CASES:
        message = say("{n} cases hold this text.", n=len(tokens))
        tokens, refusal = None, Refusal(message, say("Look for something that belongs to one person."))
    return context.render(
        "erase",
        status_of(refusal) if refusal else 200,
        suite=suite,
        tokens=tokens,
        receipt=erasing.preview(tokens, context.field("matching")) if tokens is not None else None,
        refusal=refusal,
        wording=erasure_wording,
        asdict=asdict,
    )


def _erasing(context: RequestContext, suite: SuiteAccess) -> Erasing:
    assert context.account is not None
    context.require_stored_account()
    return TenantAccess(context.settings.store, context.account, suite.tenant).erasing(suite.name)
