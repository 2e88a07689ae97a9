"""Did it get worse, and for whom?"""

from collections.abc import Mapping

from starlette.responses import Response

from digline.core.refusals import Conflict, NotFound
from digline.host.judging import LATEST
from digline.host.serving.access import SuiteAccess
from digline.host.serving.reading import Reading, attempt
from digline.report.html import render_report
from digline.report.pages.selection import Selection
from digline.report.pages.spreadsheet import cases_csv
from digline.server.errors import status_of
from digline.server.views import suites
from digline.server.visit import Visit, attachment

_FILTERS = ("show", "group", "check")


def report(visit: Visit, suite: SuiteAccess) -> Response:
    key = visit.request.path_params["key"]
    try:
        reading = suite.reading(key)
    except (Conflict, NotFound) as refusal:
        if key != LATEST:
            raise
        return suites.history(visit, suite, status_of(refusal))  # it says what became of the newest run
    return _report(visit, suite, reading)


def search(visit: Visit, suite: SuiteAccess) -> Response:
    """Posted, because what is typed may be a name. Filters are tokens, and go into the URL."""
    reading = suite.reading(visit.request.path_params["key"])
    visit.take_as_query(*_FILTERS)
    if not (visit.field("text").strip() or visit.is_in_place):
        return visit.redirect(f"{visit.here}#cases")
    response = _report(visit, suite, reading)
    response.headers["HX-Replace-Url"] = visit.url(visit.here)
    return response


def download(visit: Visit, suite: SuiteAccess) -> Response:
    sheet = suite.reading(visit.request.path_params["key"]).sheet
    return attachment(render_report(sheet, visit.locale), "text/html", f"{suite.name}-{sheet.run.key}.html")


def spreadsheet(visit: Visit, suite: SuiteAccess) -> Response:
    sheet = suite.reading(visit.request.path_params["key"]).sheet
    return attachment(cases_csv(sheet, visit.locale), "text/csv", f"{suite.name}-{sheet.run.key}.csv")


def findings(visit: Visit, suite: SuiteAccess, reading: Reading, selection: Selection) -> dict[str, object]:
    """What the parts of a report need: a page of each section, and the tokens that link its cases."""
    sections = selection.of(reading.sheet)
    pages = {name: visit.paged(name, rows) for name, rows in sections.items()}
    faults = list(reading.faults)
    shown = [row.case.case_id for page in pages.values() for row in page.items]
    return {
        "suite": suite,
        "sheet": reading.sheet,
        "approval": reading.approval,
        "opinions": attempt(lambda: suite.opinions(reading.sheet.run.key), faults) or [],
        "selection": selection,
        "matches": len({row.case.case_id for rows in sections.values() for row in rows}) if selection else 0,
        "pages": pages,
        "tokens": attempt(lambda: suite.tokens("case", shown), faults) or {},
        "faults": faults,
    }


def _report(visit: Visit, suite: SuiteAccess, reading: Reading) -> Response:
    groups: Mapping[str, str] = (
        attempt(lambda: suite.tokens("group", filter(None, reading.sheet.groups)), []) or {}
    )
    # A token that names no group here matches no case, where ignoring it would show them all as that group's.
    group = next(
        (name for name, token in groups.items() if token == visit.query("group")),
        visit.query("group") and "\0",
    )
    selection = Selection(visit.query("show"), group, visit.query("check"), visit.field("text").strip())
    return visit.render("run", 200, groups=groups, **findings(visit, suite, reading, selection))
