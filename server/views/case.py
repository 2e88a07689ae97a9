"""What happened to this case?"""

from collections.abc import Sequence
from contextlib import suppress

from starlette.responses import Response

from digline.core.document.run import CaseResult
from digline.core.refusals import Refusal, unless_refused
from digline.core.threads import Subject
from digline.host.access.cases_view import StoredCase
from digline.host.access.named_view import NamedView
from digline.host.access.suite_view import SuiteView
from digline.host.cases.answer_reviews import answer_of, is_accepted
from digline.host.runs.lookup import LATEST
from digline.host.runs.reports import FieldEdit
from digline.report.pages.case_rows import CaseRow
from digline.report.pages.run_report import RunReport, Sections
from digline.server.errors import status_of
from digline.server.request_context import INDEX_TIMEOUT_S, PAGE_SIZE, RequestContext
from digline.server.views.report import asked_filter, asked_report, questions_beside


def page(context: RequestContext, suite: SuiteView, refusal: Refusal | None = None) -> Response:
    token, newest = context.request.path_params["token"], suite.listing(0, 1, 0)
    stored = unless_refused(lambda: _stored(suite, token), faults := list[Refusal]())
    if not newest.total and stored:
        return context.redirect(context.url_for("case_form", token=token))
    if not newest.total and newest.baseline:  # as in a clone, which has the baseline and no run
        return context.redirect(context.url_for("reference"))
    report = asked_report(
        context, suite, context.query("run") or next((run.key for run in newest.runs if run.key), LATEST)
    )
    start = (context.page_number("history", newest.total) - 1) * PAGE_SIZE
    history = unless_refused(lambda: suite.case_history(token, start, PAGE_SIZE, INDEX_TIMEOUT_S), faults)
    runs = [run for run in history.runs if not run.damaged] if history else []
    shared = {
        "suite": suite,
        "report": report,
        "token": token,
        "history": context.page_of("history", runs, newest.total),
        "pending": history.pending if history else 0,
        "faults": faults,
        "stored": stored,
    }
    if (row := report.row(suite.case_id(token))) is None:
        return context.render("case_missing", 404, **shared)
    neighbours = _neighbours(asked_filter(context, suite, report).of(report), row)
    tokens = suite.tokens("case", filter(None, neighbours))
    return context.render(
        "case",
        status_of(refusal) if refusal else 200,
        refusal=refusal,
        named=unless_refused(lambda: _named(suite, report, row, stored), faults),
        row=row,
        thread=unless_refused(lambda: suite.threads.about(Subject(report.run.key, token)), faults),
        edits=unless_refused(lambda: _edits(suite, report, row.case.case_id), faults),
        approved=unless_refused(lambda: _approved(suite, report, row), faults),
        outdated=not context.query("run") and newest.outdated,
        neighbours=[case_id and tokens[case_id] for case_id in neighbours],
        **shared,
    )


def _stored(suite: SuiteView, token: str) -> StoredCase | None:
    return suite.cases.find(suite.case_id(token)) if isinstance(suite, NamedView) else None


def _named(
    suite: SuiteView, report: RunReport, row: CaseRow, stored: StoredCase | None
) -> dict[str, object] | None:
    """What only the owner's people are shown: the reviews, and what was retrieved."""
    if not isinstance(suite, NamedView):
        return None
    key, case_id, baseline = report.run.key, row.case.case_id, report.baseline
    queue, found = report.to_review, suite.findings(report)
    return {
        "question": questions_beside(suite, report, [case_id]).get(case_id),
        "reviews": suite.reviews(report, case_id),
        "in_queue": case_id in queue,
        "queue": len(queue),
        "left": sum(each not in found for each in queue),
        "accepted": [
            bool(stored and is_accepted(stored.case, answer_of(each))) for each in row.case.responses
        ],
        "passages": suite.passages(key, case_id),
        "approved_passages": suite.passages(baseline.key, case_id)
        if baseline and baseline.key != key
        else (),
    }


def _approved(suite: SuiteView, report: RunReport, row: CaseRow) -> CaseResult | None:
    if isinstance(suite, NamedView) and report.baseline and (cases := suite.approved_cases(report.baseline)):
        return suite.added_answers(row.case.case_id, key=report.run.key) or cases.get(row.case.case_id)
    return None


def _edits(suite: SuiteView, report: RunReport, case_id: str) -> Sequence[FieldEdit]:
    if isinstance(suite, NamedView) and case_id in report.edits.cases:
        return suite.edited_fields(report, [case_id])[case_id]
    return ()


def _neighbours(sections: Sections, row: CaseRow) -> tuple[str | None, str | None]:
    """The cases before and after it in its section, among those that the report's filters leave."""
    for ids in (rows.ids for rows in sections.values()):
        with suppress(ValueError):
            place = ids.index(row.case.case_id)
            return ids[place - 1] if place else None, next(iter(ids[place + 1 : place + 2]), None)
    return None, None
