"""How has this suite gone?"""

from dataclasses import replace
from typing import NamedTuple

from starlette.responses import Response

from digline.cases.derived_ids import is_derived
from digline.core.refusals import Refusal, unless_refused
from digline.host.access.named_view import Approval, NamedView
from digline.host.access.suite_view import KnownFailure, SuiteView
from digline.host.requests.board import RequestRow
from digline.host.runs.run_filter import RunFilter
from digline.host.runs.run_list import Listing
from digline.report.pages.trend import measure_series
from digline.server.request_context import INDEX_TIMEOUT_S, PAGE_SIZE, RequestContext
from digline.server.searches import search_code, search_text
from digline.server.views import counts

_REFUSALS_SHOWN = 5


class ShownFailure(NamedTuple):
    failure: KnownFailure
    case_id: str
    approval: Approval | None
    asked: str | None = None


def page(context: RequestContext, suite: SuiteView, status: int = 200) -> Response:
    if counts.only_counts(suite):
        return counts.suite_page(context, suite, status)
    faults: list[Refusal] = []
    recent = suite.history(0, PAGE_SIZE, RunFilter(), INDEX_TIMEOUT_S)
    text = search_text(context, suite)
    wanted = RunFilter(text=text or "", verdict=context.query("verdict"))
    start = (context.page_number("page", recent.total) - 1) * PAGE_SIZE
    shown = suite.history(start, PAGE_SIZE, wanted, INDEX_TIMEOUT_S) if start or wanted else recent
    measured = unless_refused(lambda: suite.measure_history(PAGE_SIZE, INDEX_TIMEOUT_S), faults)
    failures = context.paged("failures", unless_refused(suite.known_failures, []) or [])
    return context.render(
        "suite",
        status,
        suite=suite,
        listing=recent,
        shown=shown,
        approval=present_approval(suite, recent),
        page=context.page_of("page", shown.runs, shown.total),
        infos=suite.run_infos(shown.runs) if isinstance(suite, NamedView) else {},
        decided=unless_refused(suite.dispositions, faults) or {} if isinstance(suite, NamedView) else {},
        wanted=wanted,
        search_gone=text is None,
        policy=unless_refused(lambda: suite.policy().in_words(), faults),
        refusals=unless_refused(lambda: suite.refused_runs(_REFUSALS_SHOWN), faults) or [],
        failures=replace(failures, items=[_shown_failure(suite, each) for each in failures.items]),
        series=measure_series([run for run in measured.runs if not run.damaged] if measured else []),
        pending=max(shown.pending, measured.pending if measured else 0),
        faults=faults,
        open_requests=open_requests(suite),
    )


def search(context: RequestContext, suite: SuiteView) -> Response:
    """Posted, because what is typed may be a name. The address that it leads to has a code in its place."""
    query = {"find": search_code(context, suite), "verdict": context.field("verdict")[:20]}
    return context.redirect(context.url_for("suite", **{k: v for k, v in query.items() if v}) + "#runs")


def live(context: RequestContext, suite: SuiteView) -> Response:
    """`seen` is the newest run on the page that asks."""
    listing = suite.listing(0, 1, historical=True)
    return context.render(
        "live",
        suite=suite,
        listing=listing,
        refusals=unless_refused(lambda: suite.refused_runs(1), []) or [],
        seen=context.query("seen"),
        open_requests=open_requests(suite),
    )


def open_requests(suite: SuiteView) -> list[RequestRow]:
    return found.open if (found := unless_refused(suite.requests, [])) else []


def present_approval(suite: SuiteView, listing: Listing | None) -> Approval | None:
    if isinstance(suite, NamedView) and listing:
        return unless_refused(lambda: suite.approval(listing.baseline), [])
    return None


def _shown_failure(suite: SuiteView, failure: KnownFailure) -> ShownFailure:
    case_id = suite.case_id(failure.token)
    if not isinstance(suite, NamedView):
        return ShownFailure(failure, case_id, None)
    asked = suite.cases.questions([case_id]).get(case_id) if is_derived(case_id) else None
    return ShownFailure(failure, case_id, suite.approval_of(failure.since), asked)
