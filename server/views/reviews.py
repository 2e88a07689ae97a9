"""Are the answers right, and do the checks agree with those who read them?"""

from typing import cast, get_args

from starlette.responses import Response

from digline.core.phrases import say
from digline.core.refusals import Refusal, unless_refused
from digline.host.access.editor_acts import EditorActs
from digline.host.access.named_view import NamedView
from digline.host.access.suite_view import SuiteView
from digline.host.cases.answer_reviews import FEWEST_TO_TELL, ReviewFinding, tally_of
from digline.report.pages.run_report import CaseList, RunReport
from digline.server.request_context import INDEX_TIMEOUT_S, RequestContext
from digline.server.views import case
from digline.server.views.report import asked_report, questions_beside


def page(context: RequestContext, suite: SuiteView) -> Response:
    values: dict[str, object] = {"report": None}
    if isinstance(suite, NamedView) and (report := _report(context, suite)):
        context.stay_on(report.run.key)
        queue, found = report.to_review, suite.findings(report)
        rows = context.paged("page", CaseList(queue, report.rows))
        shown = [row.case.case_id for row in rows.items]
        waiting = unless_refused(lambda: suite.changes_that_wait(INDEX_TIMEOUT_S), []) or []
        values = {
            "report": report,
            "page": rows,
            "trials": [each.request.run for each in waiting if each.need.startswith("worse")],
            "found": found,
            "left": sum(case_id not in found for case_id in queue),
            "reviewed": tally_of(report, found),
            "tokens": suite.tokens("case", shown),
            "questions": questions_beside(suite, report, shown),
        }
    return context.render(
        "reviews", 200, suite=suite, agreement=suite.agreement(), fewest=FEWEST_TO_TELL, **values
    )


def go_on(context: RequestContext, editor: EditorActs) -> Response:
    suite = editor.view
    after = suite.case_id(token) if (token := context.query("after")) else None
    return context.redirect(
        _next(context, suite, asked_report(context, suite, context.request.path_params["key"]), after)
    )


def submit(context: RequestContext, editor: EditorActs) -> Response:
    suite, finding = editor.view, context.field("finding")
    try:
        # Exactly the run that was shown, though a newer one may have come since.
        if finding not in get_args(ReviewFinding) or not context.query("run"):
            raise Refusal(say("The form did not arrive whole."), say("Send it again."))
        report = asked_report(context, suite, context.query("run"))
        if (row := report.row(suite.case_id(context.request.path_params["token"]))) is None:
            raise Refusal(say("This run kept no answer for this case."))
        attempt, remark = context.number_field("attempt"), context.field("remark")
        editor.review(report.run.key, row.case, attempt, cast(ReviewFinding, finding), remark=remark)
    except Refusal as refusal:
        return case.page(context, suite, refusal)
    if context.field("text").strip():  # a message that is not sent yet
        return context.redirect(context.carrying("text", to=context.varied(reviewed="here", kept=None)))
    if row.case.case_id not in report.to_review:
        return context.redirect(context.varied(reviewed="here", kept=None))
    return context.redirect(_next(context, suite, report, row.case.case_id, reviewed=finding))


def _next(
    context: RequestContext, suite: NamedView, report: RunReport, after: str | None, **told: str
) -> str:
    """The next answer in the queue that nobody has reviewed, coming round to those that were skipped."""
    queue, found = report.to_review, suite.findings(report)
    place = queue.index(after) if after in queue else -1
    waiting = (id for id in (*queue[place + 1 :], *queue[: max(place, 0)]) if id not in found)
    if (case_id := next(waiting, None)) is None:
        return context.url_for("reviews", run=report.run.key, **told)
    return context.url_for("case", token=suite.tokens("case", [case_id])[case_id], run=report.run.key, **told)


def _report(context: RequestContext, suite: NamedView) -> RunReport | None:
    newest = (run.key for run in suite.listing(0, 1, 0).runs if not run.damaged)
    key = context.query("run") or next(newest, "")
    return asked_report(context, suite, key) if key else None
