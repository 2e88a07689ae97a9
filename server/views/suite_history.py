"""How has this suite gone?"""

from starlette.responses import Response

from digline.core.evidence.findings import EvidenceSummary
from digline.core.refusals import Refusal, unless_refused
from digline.host.access.named_view import Approval, NamedView
from digline.host.access.suite_view import SuiteView
from digline.host.runs.run_list import Listing
from digline.report.pages.trend import measure_series
from digline.server.request_context import INDEX_TIMEOUT_S, PAGE_SIZE, RequestContext


def page(context: RequestContext, suite: SuiteView, status: int = 200) -> Response:
    recent = suite.listing(0, PAGE_SIZE, INDEX_TIMEOUT_S)
    start = (context.page_number("page", recent.total) - 1) * PAGE_SIZE
    shown = suite.listing(start, PAGE_SIZE, INDEX_TIMEOUT_S) if start else recent
    faults: list[Refusal] = []
    measured = unless_refused(lambda: suite.measure_history(PAGE_SIZE, INDEX_TIMEOUT_S), faults)
    return context.render(
        "suite",
        status,
        suite=suite,
        listing=recent,
        approval=present_approval(suite, recent),
        evidence=newest_evidence(suite, recent),
        page=context.page_of("page", shown.runs, recent.total),
        series=measure_series([run for run in measured.runs if not run.damaged] if measured else []),
        pending=max(shown.pending, measured.pending if measured else 0),
        faults=faults,
    )


def live(context: RequestContext, suite: SuiteView) -> Response:
    """`seen` is the newest run on the page that asks."""
    listing = suite.listing(0, 1, 0)
    return context.render("live", suite=suite, listing=listing, seen=context.query("seen"))


def newest_evidence(suite: SuiteView, listing: Listing | None) -> EvidenceSummary | None:
    return suite.evidence(listing.latest.key) if listing and listing.latest else None


def present_approval(suite: SuiteView, listing: Listing | None) -> Approval | None:
    if isinstance(suite, NamedView) and listing:
        return unless_refused(lambda: suite.approval(listing.baseline), [])
    return None
