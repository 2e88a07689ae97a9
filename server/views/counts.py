"""Did it get worse? For the house, where the owner shows it only counts."""

from typing import TypeGuard

from starlette.responses import Response

from digline.core.phrases import say
from digline.core.refusals import NotFound, Refusal
from digline.host.access.counted import CountedRun
from digline.host.access.projected_view import ProjectedView
from digline.host.access.suite_view import SuiteView
from digline.host.runs.lookup import LATEST
from digline.server.request_context import INDEX_TIMEOUT_S, RequestContext
from digline.server.views.thread_pages import on_a_runs_page


def suite_page(context: RequestContext, suite: ProjectedView, status: int = 200) -> Response:
    runs = context.fetched(
        "page", lambda start, count: suite.counted_list(start, count, INDEX_TIMEOUT_S, historical=True)
    )
    return context.render("counted_suite", status, suite=suite, newest=newest(suite), runs=runs)


def run_page(context: RequestContext, suite: ProjectedView) -> Response:
    key = context.request.path_params["key"]
    if isinstance(
        found := newest(suite) if key == LATEST else suite.counted(key, historical=True), CountedRun
    ):
        return context.render(
            "counted_run", 200, suite=suite, run=found, **on_a_runs_page(suite, found.id, [])
        )
    return suite_page(context, suite)


def newest(suite: ProjectedView) -> CountedRun | Refusal | None:
    """A refusal says why the newest run is not the last word. None if there is no run."""
    try:
        return suite.counted(LATEST)
    except NotFound:
        pruned = Refusal(say("The newest run was deleted for its age, so the present state is not known."))
        return pruned if suite.counted_list(0, 0)[1] else None
    except Refusal as refusal:
        return refusal


def only_counts(suite: SuiteView) -> TypeGuard[ProjectedView]:
    return isinstance(suite, ProjectedView) and suite.counts_only
