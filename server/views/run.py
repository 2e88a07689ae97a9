"""Did it get worse, and for whom?"""

from collections.abc import Mapping

from starlette.responses import Response

from digline.core.refusals import Conflict, NotFound
from digline.host.access.reading import Reading, attempt
from digline.host.access.suite_view import SuiteAccess
from digline.host.runs.lookup import LATEST
from digline.report.html import render_report
from digline.report.pages.case_filter import CaseFilter
from digline.report.pages.spreadsheet import cases_csv
from digline.server.errors import status_of
from digline.server.request_context import RequestContext, attachment
from digline.server.views import suites

_FILTERS = ("show", "group", "check")


def report(context: RequestContext, suite: SuiteAccess) -> Response:
    key = context.request.path_params["key"]
    try:
        reading = suite.reading(key)
    except (Conflict, NotFound) as refusal:
        if key != LATEST:
            raise
        return suites.history(context, suite, status_of(refusal))  # it says what became of the newest run
    return _report(context, suite, reading)


def search(context: RequestContext, suite: SuiteAccess) -> Response:
    """Posted, because what is typed may be a name. Filters are tokens, and go into the URL."""
    reading = suite.reading(context.request.path_params["key"])
    context.take_as_query(*_FILTERS)
    if not (context.field("text").strip() or context.is_in_place):
        return context.redirect(f"{context.here}#cases")
    response = _report(context, suite, reading)
    response.headers["HX-Replace-Url"] = context.url(context.here)
    return response


def download(context: RequestContext, suite: SuiteAccess) -> Response:
    report = suite.reading(context.request.path_params["key"]).report
    return attachment(
        render_report(report, context.locale), "text/html", f"{suite.name}-{report.run.key}.html"
    )


def spreadsheet(context: RequestContext, suite: SuiteAccess) -> Response:
    report = suite.reading(context.request.path_params["key"]).report
    return attachment(cases_csv(report, context.locale), "text/csv", f"{suite.name}-{report.run.key}.csv")


def findings(
    context: RequestContext, suite: SuiteAccess, reading: Reading, selection: CaseFilter
) -> dict[str, object]:
    """What the parts of a report need: a page of each section, and the tokens that link its cases."""
    sections = selection.of(reading.report)
    pages = {name: context.paged(name, rows) for name, rows in sections.items()}
    faults = list(reading.faults)
    shown = [row.case.case_id for page in pages.values() for row in page.items]
    return {
        "suite": suite,
        "report": reading.report,
        "approval": reading.approval,
        "opinions": attempt(lambda: suite.opinions(reading.report.run.key), faults) or [],
        "selection": selection,
        "matches": len({row.case.case_id for rows in sections.values() for row in rows}) if selection else 0,
        "pages": pages,
        "tokens": attempt(lambda: suite.tokens("case", shown), faults) or {},
        "faults": faults,
    }


def _report(context: RequestContext, suite: SuiteAccess, reading: Reading) -> Response:
    groups: Mapping[str, str] = (
        attempt(lambda: suite.tokens("group", filter(None, reading.report.groups)), []) or {}
    )
    # A token that names no group here matches no case, where ignoring it would show them all as that group's.
    group = next(
        (name for name, token in groups.items() if token == context.query("group")),
        context.query("group") and "\0",
    )
    selection = CaseFilter(
        context.query("show"), group, context.query("check"), context.field("text").strip()
    )
    return context.render("run", 200, groups=groups, **findings(context, suite, reading, selection))
