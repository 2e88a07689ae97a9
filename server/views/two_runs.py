"""Which of these two?"""

from starlette.responses import Response

from digline.core.refusals import Refusal
from digline.host.access.named_view import NamedView
from digline.host.access.suite_view import SuiteView
from digline.server.request_context import INDEX_TIMEOUT_S, RequestContext


def page(context: RequestContext, suite: SuiteView) -> Response:
    listing = suite.listing(0, None, INDEX_TIMEOUT_S)
    keys = [run.key for run in listing.runs if not run.damaged]
    right = suite.key_of(context.query("right")) if context.query("right") else next(iter(keys), None)
    left = suite.key_of(context.query("left")) if context.query("left") else listing.partner_of(right)
    infos = suite.run_infos(listing.runs) if isinstance(suite, NamedView) else {}
    shared = {"suite": suite, "infos": infos, "listing": listing, "left": left, "right": right}
    if left is None or right is None:
        return context.render("diff", 200, pair=None, refusal=None, **shared)
    pair = suite.pair(left, right)
    if isinstance(pair, Refusal):
        return context.render("diff", 200, pair=None, refusal=pair, **shared)
    rows = context.paged("cases", pair.rows)
    tokens = suite.tokens("case", [row.case_id for row in rows.items])
    return context.render("diff", 200, pair=pair, refusal=None, page=rows, tokens=tokens, **shared)
