"""Is anything wrong, and how has it gone?"""

from starlette.responses import Response

from digline.core.refusals import Refusal
from digline.host.access import SuiteAccess, suites_of
from digline.host.listing import Listing
from digline.server.visit import PAGE_SIZE, Visit

_RUNS_ON_A_CARD = 12


def overview(visit: Visit) -> Response:
    assert visit.account is not None
    cards = [(suite, _card(suite)) for suite in suites_of(visit.settings.store, visit.account)]
    return visit.render("overview", cards=cards)


def history(visit: Visit, suite: SuiteAccess) -> Response:
    recent = suite.listing(0, PAGE_SIZE)
    start = (visit.page_number("page", recent.total) - 1) * PAGE_SIZE
    runs = suite.listing(start, PAGE_SIZE).runs if start else recent.runs
    return visit.render("suite", suite=suite, listing=recent, page=visit.page_of("page", runs, recent.total))


def _card(suite: SuiteAccess) -> Listing | None:
    """One suite that cannot be read does not hide the others."""
    try:
        return suite.listing(0, _RUNS_ON_A_CARD)
    except Refusal:
        return None
