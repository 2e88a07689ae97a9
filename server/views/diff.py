"""Which of these two?"""

from starlette.responses import Response

from digline.core.refusals import Refusal
from digline.host.serving.access import SuiteAccess
from digline.host.serving.reading import partner_of
from digline.server.visit import PATIENCE, Visit

_RUNS_TO_CHOOSE_FROM = 50


def page(visit: Visit, suite: SuiteAccess) -> Response:
    listing = suite.listing(0, _RUNS_TO_CHOOSE_FROM, PATIENCE)
    keys = [run.key for run in listing.runs if not run.damaged]
    right = suite.key_of(visit.query("right")) if visit.query("right") else next(iter(keys), None)
    left = suite.key_of(visit.query("left")) if visit.query("left") else partner_of(listing, right)
    shared = {"suite": suite, "listing": listing, "left": left, "right": right}
    if left is None or right is None:
        return visit.render("diff", 200, duel=None, refusal=None, **shared)
    duel = suite.pair(left, right)
    if isinstance(duel, Refusal):
        return visit.render("diff", 200, duel=None, refusal=duel, **shared)
    rows = visit.paged("cases", duel.rows)
    tokens = suite.tokens("case", [row.case_id for row in rows.items])
    return visit.render("diff", 200, duel=duel, refusal=None, page=rows, tokens=tokens, **shared)
