"""What happened to this case?"""

from starlette.responses import Response

from digline.host.judging import LATEST
from digline.host.serving.access import SuiteAccess
from digline.host.serving.reading import attempt
from digline.report.pages.case_rows import CaseRow
from digline.report.pages.sheet import Sheet
from digline.server.visit import PAGE_SIZE, PATIENCE, Visit


def page(visit: Visit, suite: SuiteAccess) -> Response:
    token, newest = visit.request.path_params["token"], suite.listing(0, 1, 0)
    reading = suite.reading(visit.query("run") or next((run.key for run in newest.runs if run.key), LATEST))
    sheet, faults = reading.sheet, list(reading.faults)
    start = (visit.page_number("history", newest.total) - 1) * PAGE_SIZE
    history = attempt(lambda: suite.case_history(token, start, PAGE_SIZE, PATIENCE), faults)
    runs = [run for run in history.runs if not run.damaged] if history else []
    shared = {
        "suite": suite,
        "sheet": sheet,
        "token": token,
        "history": visit.page_of("history", runs, newest.total),
        "pending": history.pending if history else 0,
        "faults": faults,
    }
    if (row := sheet.rows.get(suite.case_id(token))) is None:
        return visit.render("case_missing", 404, **shared)
    neighbours = _neighbours(sheet, row)
    tokens = suite.tokens("case", filter(None, neighbours))
    return visit.render(
        "case",
        row=row,
        approved=attempt(lambda: suite.approved_case(reading, row.case.case_id), faults),
        outdated=not visit.query("run") and (newest.interrupted or newest.newest_pruned),
        neighbours=[case_id and tokens[case_id] for case_id in neighbours],
        **shared,
    )


def _neighbours(sheet: Sheet, row: CaseRow) -> tuple[str | None, str | None]:
    """The cases before and after it in its section of the report."""
    ids = [None, *(each.case.case_id for each in sheet.sections[row.sections[0]]), None]
    place = ids.index(row.case.case_id)
    return ids[place - 1], ids[place + 1]
