"""Did it get worse, and for whom?"""

from starlette.responses import Response

from digline.host.access import SuiteAccess
from digline.report.html import render_report
from digline.report.sheet import Sheet
from digline.server.visit import Visit, attachment


def report(visit: Visit, suite: SuiteAccess) -> Response:
    reading = suite.reading(visit.request.path_params["key"])
    sheet = Sheet(reading.judgement, reading.notes, reading.approved_run)
    return visit.render("run", suite=suite, sheet=sheet, approval=reading.approval, faults=reading.faults)


def download(visit: Visit, suite: SuiteAccess) -> Response:
    reading = suite.reading(visit.request.path_params["key"], answers=False)
    html = render_report(Sheet(reading.judgement, reading.notes), visit.locale)
    return attachment(html, "text/html", f"{suite.name}-{reading.judgement.run.key}.html")
