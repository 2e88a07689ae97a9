"""Is anything wrong, and how has it gone?"""

from typing import NamedTuple

from starlette.responses import Response

from digline.core.evidence.findings import EvidenceSummary
from digline.core.refusals import Refusal
from digline.host.access.reading import attempt
from digline.host.access.suite_view import SuiteAccess, suites_of
from digline.host.runs.run_list import Listing
from digline.report.pages.trend import measure_series
from digline.server.request_context import INDEX_TIMEOUT_S, PAGE_SIZE, RequestContext

_RUNS_ON_A_CARD = 12
_MOST_URGENT_FIRST = ("worse", "unjudged", "loosened")


class Card(NamedTuple):
    """One suite that cannot be read has no listing, and does not hide the others."""

    suite: SuiteAccess
    listing: Listing | None
    evidence: EvidenceSummary | None

    @property
    def state(self) -> str:
        listing = self.listing
        if listing is None or listing.baseline_damaged or listing.baseline_lost:
            return "unjudged"
        if listing.interrupted or listing.newest_pruned:
            return "unjudged"
        return listing.state_of(listing.runs[0]) if listing.runs else "no_baseline"

    @property
    def needs_attention(self) -> bool:
        return self.state in _MOST_URGENT_FIRST or bool(
            self.evidence and self.evidence.finding == "real_fall"
        )


def overview(context: RequestContext) -> Response:
    assert context.account is not None
    suites = suites_of(context.settings.store, context.account)
    cards = [_card(suite, INDEX_TIMEOUT_S / len(suites)) for suite in suites]
    cards.sort(
        key=lambda card: (not card.needs_attention, (*_MOST_URGENT_FIRST, card.state).index(card.state))
    )
    return context.render("overview", cards=cards)


def history(context: RequestContext, suite: SuiteAccess, status: int = 200) -> Response:
    recent = suite.listing(0, PAGE_SIZE, INDEX_TIMEOUT_S)
    start = (context.page_number("page", recent.total) - 1) * PAGE_SIZE
    shown = suite.listing(start, PAGE_SIZE, INDEX_TIMEOUT_S) if start else recent
    faults: list[Refusal] = []
    measured = attempt(lambda: suite.measure_history(PAGE_SIZE, INDEX_TIMEOUT_S), faults)
    return context.render(
        "suite",
        status,
        suite=suite,
        listing=recent,
        evidence=_newest_evidence(suite, recent),
        page=context.page_of("page", shown.runs, recent.total),
        series=measure_series([run for run in measured.runs if not run.damaged] if measured else []),
        pending=max(shown.pending, measured.pending if measured else 0),
        faults=faults,
    )


def live(context: RequestContext, suite: SuiteAccess) -> Response:
    """`seen` is the newest run on the page that asks."""
    listing = suite.listing(0, 1, 0)
    return context.render("live", suite=suite, listing=listing, seen=context.query("seen"))


def _card(suite: SuiteAccess, timeout_s: float) -> Card:
    listing = attempt(lambda: suite.listing(0, _RUNS_ON_A_CARD, timeout_s), [])
    return Card(suite, listing, _newest_evidence(suite, listing))


def _newest_evidence(suite: SuiteAccess, listing: Listing | None) -> EvidenceSummary | None:
    return suite.evidence(listing.latest.key) if listing and listing.latest else None
