"""How do I erase a person? Find their cases, see what would go, confirm."""

from dataclasses import asdict

from starlette.responses import Response

from digline.core.refusals import Refusal
from digline.core.wording import say
from digline.host.clock import timestamp
from digline.host.serving.access import SuiteAccess
from digline.host.serving.tenant_access import Erasing, TenantAccess
from digline.report.wording import erasure_wording
from digline.server.errors import status_of
from digline.server.visit import Visit

# More than this is no one person, and no list that anybody would read before confirming.
MOST_CASES = 200


def form(visit: Visit, suite: SuiteAccess) -> Response:
    erasing = _erasing(visit, suite)
    return _review(visit, suite, erasing, erasing.named([token]) if (token := visit.query("case")) else None)


def submit(visit: Visit, suite: SuiteAccess) -> Response:
    erasing, matching = _erasing(visit, suite), visit.field("matching")
    try:
        if "erase" not in visit.form:
            return _review(visit, suite, erasing, erasing.search(matching))
        ticked = [str(token) for token in visit.form.getlist("case")]
        if not visit.field("confirm") or (visit.field("offered") and not ticked):
            raise Refusal(
                say("Nothing was erased."), say("Tick at least one case, and the box that confirms.")
            )
        # Sent again, the tokens have no names, and nothing is left to do.
        receipt = erasing.erase(erasing.named(ticked), matching)
    except Refusal as refusal:
        offered = erasing.named([str(token) for token in visit.form.getlist("offered")])
        return _review(visit, suite, erasing, offered or None, refusal)
    return visit.render(
        "erased", suite=suite, receipt=receipt, now=timestamp(), wording=erasure_wording, asdict=asdict
    )


def _review(
    visit: Visit,
    suite: SuiteAccess,
    erasing: Erasing,
    tokens: dict[str, str] | None,
    refusal: Refusal | None = None,
) -> Response:
    if tokens and len(tokens) > MOST_CASES:
        message = say("{n} cases hold this text.", n=len(tokens))
        tokens, refusal = None, Refusal(message, say("Look for something that belongs to one person."))
    return visit.render(
        "erase",
        status_of(refusal) if refusal else 200,
        suite=suite,
        tokens=tokens,
        receipt=erasing.preview(tokens, visit.field("matching")) if tokens is not None else None,
        refusal=refusal,
        wording=erasure_wording,
        asdict=asdict,
    )


def _erasing(visit: Visit, suite: SuiteAccess) -> Erasing:
    assert visit.account is not None
    visit.require_stored_account()
    return TenantAccess(visit.settings.store, visit.account, suite.tenant).erasing(suite.name)
