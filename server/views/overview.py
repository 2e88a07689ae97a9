"""Is anything wrong, and what do these words mean?"""

from collections.abc import Sequence
from typing import NamedTuple

from starlette.responses import Response

from digline.core.gate.verdict import tone_of
from digline.core.refusals import Refusal, unless_refused
from digline.host.access.counted import CountedRun
from digline.host.access.named_view import Approval
from digline.host.access.suite_view import RefusedRun, SuiteView
from digline.host.requests.board import RequestRow
from digline.host.runs.run_list import Listing
from digline.server.request_context import INDEX_TIMEOUT_S, RequestContext, own_page
from digline.server.rights import OwnAccount
from digline.server.views import counts
from digline.server.views.suite_history import open_requests, present_approval
from digline.server.views.waiting import failing_deliveries, tasks_in

_RUNS_ON_A_CARD = 12
_MOST_URGENT_FIRST = ("worse", "unjudged", "loosened")


class Card(NamedTuple):
    """One suite that cannot be read has no listing, and does not hide the others."""

    suite: SuiteView
    listing: Listing | None
    approval: Approval | None
    refusals: Sequence[RefusedRun]
    open_requests: Sequence[RequestRow]
    counted: CountedRun | Refusal | None = None  # in place of the listing, where only counts are shown

    @property
    def state(self) -> str:
        state = self._of_the_newest_run()
        return "loosened" if state in ("not_worse", "baseline") and self.suite.met_a_drift else state

    def _of_the_newest_run(self) -> str:
        listing, counted = self.listing, self.counted
        if self.suite.counts_only:
            known = counted.tally if isinstance(counted, CountedRun) else None
            return tone_of(known) if known else "unjudged" if counted else "no_baseline"
        if listing is None or listing.baseline_damaged or listing.baseline_lost:
            return "unjudged"
        if listing.outdated:
            return "unjudged"
        return listing.tone_of(listing.newest) if listing.newest else "no_baseline"

    @property
    def needs_attention(self) -> bool:
        return self.state in _MOST_URGENT_FIRST


def page(context: RequestContext, suites: list[SuiteView]) -> Response:
    cards = [_card(suite, INDEX_TIMEOUT_S / len(suites)) for suite in suites]
    cards.sort(
        key=lambda card: (not card.needs_attention, (*_MOST_URGENT_FIRST, card.state).index(card.state))
    )
    share = INDEX_TIMEOUT_S / max(len(suites), 1)
    tasks = [task for card in cards for task in tasks_in(context, card.suite, card.listing, share)]
    return context.render(
        "overview",
        suites=suites,
        cards=cards,
        tasks=[*tasks, *failing_deliveries(context, suites)],
        download=None if (asked := own_page(context.query("download"))) == "/" else context.url(asked),
    )


def guide(context: RequestContext, own: OwnAccount) -> Response:
    return context.render("guide")


def _card(suite: SuiteView, timeout_s: float) -> Card:
    if counts.only_counts(suite):
        return Card(suite, None, None, [], open_requests(suite), counts.newest(suite))
    listing = unless_refused(lambda: suite.listing(0, _RUNS_ON_A_CARD, timeout_s, historical=True), [])
    refusals = unless_refused(lambda: suite.refused_runs(1), []) if listing and listing.doubt else None
    return Card(
        suite,
        listing,
        present_approval(suite, listing),
        refusals or [],
        open_requests(suite),
    )
