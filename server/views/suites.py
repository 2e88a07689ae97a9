"""Is anything wrong, and how has it gone?"""

from typing import NamedTuple

from starlette.responses import Response

from digline.core.evidence.findings import EvidenceSummary
from digline.core.refusals import Refusal
from digline.host.listing import Listing
from digline.host.serving.access import SuiteAccess, suites_of
from digline.host.serving.reading import attempt
from digline.report.pages.trend import measure_series
from digline.server.visit import PAGE_SIZE, PATIENCE, Visit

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


def overview(visit: Visit) -> Response:
    assert visit.account is not None
    suites = suites_of(visit.settings.store, visit.account)
    cards = [_card(suite, PATIENCE / len(suites)) for suite in suites]
    cards.sort(
        key=lambda card: (not card.needs_attention, (*_MOST_URGENT_FIRST, card.state).index(card.state))
    )
    return visit.render("overview", cards=cards)


def history(visit: Visit, suite: SuiteAccess, status: int = 200) -> Response:
    recent = suite.listing(0, PAGE_SIZE, PATIENCE)
    start = (visit.page_number("page", recent.total) - 1) * PAGE_SIZE
    shown = suite.listing(start, PAGE_SIZE, PATIENCE) if start else recent
    faults: list[Refusal] = []
    measured = attempt(lambda: suite.measure_history(PAGE_SIZE, PATIENCE), faults)
    return visit.render(
        "suite",
        status,
        suite=suite,
        listing=recent,
        evidence=_newest_evidence(suite, recent),
        page=visit.page_of("page", shown.runs, recent.total),
        series=measure_series([run for run in measured.runs if not run.damaged] if measured else []),
        pending=max(shown.pending, measured.pending if measured else 0),
        faults=faults,
    )


def live(visit: Visit, suite: SuiteAccess) -> Response:
    """`seen` is the newest run on the page that asks."""
    listing = suite.listing(0, 1, 0)
    return visit.render("live", suite=suite, listing=listing, seen=visit.query("seen"))


def _card(suite: SuiteAccess, patience: float) -> Card:
    listing = attempt(lambda: suite.listing(0, _RUNS_ON_A_CARD, patience), [])
    return Card(suite, listing, _newest_evidence(suite, listing))


def _newest_evidence(suite: SuiteAccess, listing: Listing | None) -> EvidenceSummary | None:
    return suite.evidence(listing.latest.key) if listing and listing.latest else None
