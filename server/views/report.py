"""Did it get worse, and for whom?"""

from collections.abc import Iterable, Mapping
from typing import cast

from starlette.responses import Response

from digline.cases.derived_ids import is_derived
from digline.cases.xlsx import MEDIA_TYPE
from digline.core.refusals import Conflict, NotFound, Refusal, unless_refused
from digline.host.access.named_view import NamedView
from digline.host.access.suite_view import SuiteView
from digline.host.cases.answer_reviews import tally_of
from digline.host.runs.lookup import LATEST
from digline.report.html import render_report, with_check_names
from digline.report.pages.case_filter import CaseFilter
from digline.report.pages.run_report import RunReport
from digline.report.pages.spreadsheet import Approved, cases_csv, cases_workbook
from digline.report.pages.standing import ALONE
from digline.server.errors import status_of
from digline.server.request_context import CASE_FILTERS, RequestContext, attachment, check_names_for
from digline.server.searches import search_code, search_text, with_address
from digline.server.views import counts, suite_history
from digline.server.views.thread_pages import on_a_runs_page


def page(context: RequestContext, suite: SuiteView) -> Response:
    if counts.only_counts(suite):
        return counts.run_page(context, suite)
    key = context.request.path_params["key"]
    try:
        report = asked_report(context, suite, key)
    except (Conflict, NotFound) as refusal:
        if isinstance(refusal, NotFound) and not suite.listing(0, 1, 0).total:
            return context.redirect(context.url_for("suite"))
        if key != LATEST:
            raise
        return suite_history.page(context, suite, status_of(refusal))  # it says what became of the newest run
    return _report(context, suite, report)


def search(context: RequestContext, suite: SuiteView) -> Response:
    """Posted, because what is typed may be a name. The address gets a code in its place."""
    report = asked_report(context, suite, context.request.path_params["key"])
    context.take_as_query("show", "group", "check", find=search_code(context, suite), kept="")
    if not context.is_in_place:
        return context.redirect(f"{context.varied()}#cases")
    return with_address(context, _report(context, suite, report), CASE_FILTERS)


def download(context: RequestContext, suite: SuiteView) -> Response:
    report = asked_report(context, suite, context.request.path_params["key"])
    page = render_report(report, context.locale, suite.standing(report))
    page = with_check_names(page, check_names_for([suite]))
    return attachment(page, "text/html", f"{suite.name}-{report.run.key}.html")


def spreadsheet(context: RequestContext, suite: SuiteView) -> Response:
    report = asked_report(context, suite, context.request.path_params["key"])
    return attachment(cases_csv(report, context.locale), "text/csv", f"{suite.name}-{report.run.key}.csv")


def workbook(context: RequestContext, suite: SuiteView) -> Response:
    report = asked_report(context, suite, context.request.path_params["key"])
    data = cases_workbook(report, context.locale, _approved_answers(suite, report))
    return attachment(data, MEDIA_TYPE, f"{suite.name}-{report.run.key}.xlsx")


def _approved_answers(suite: SuiteView, report: RunReport) -> Approved | None:
    if not (isinstance(suite, NamedView) and (baseline := report.baseline)):
        return None
    approved = unless_refused(lambda: suite.approved_cases(baseline), [])
    return approved.answers if approved else None


def asked_report(context: RequestContext, suite: SuiteView, reference: str) -> RunReport:
    report = suite.report(reference, today=context.query("against") == "today")
    if "key" in context.request.path_params:  # `latest` may be another run by the time that it is recorded
        context.shown_run = report.run.key
    return report


def findings(
    context: RequestContext, suite: SuiteView, report: RunReport, selection: CaseFilter
) -> dict[str, object]:
    """What the parts of a report need: a page of each section, and the tokens that link its cases."""
    context.stay_on(report.run.key)
    sections = selection.of(report)
    pages = {name: context.paged(name, rows) for name, rows in sections.items()}
    faults: list[Refusal] = []
    lost, edited = context.paged("lost", report.lost), context.paged("edited", list(report.edits.cases))
    shown = [row.case.case_id for part in pages.values() for row in part.items]
    shown += [*(case.case_id for case in lost.items), *edited.items]
    shown += [each.example.case_id for each in report.findings if each.example]
    standing = unless_refused(lambda: suite.standing(report, faults), faults) or ALONE
    approval = decisions = fields = reviewed = questions = asked = None
    if isinstance(suite, NamedView):
        approval = unless_refused(lambda: suite.approval(report.baseline), faults)
        decisions = unless_refused(lambda: suite.decisions(report.run.key), faults)
        fields = unless_refused(lambda: suite.edited_fields(report, edited.items), faults)
        info = standing.info
        asked = unless_refused(lambda: suite.request_of(info), []) if info and info.request else None
        reviewed = unless_refused(lambda: tally_of(report, suite.findings(report)), faults)
        questions = unless_refused(lambda: questions_beside(suite, report, shown), faults)
    return {
        "suite": suite,
        "report": report,
        "approval": approval,
        "standing": standing,
        "asked": asked,
        "reviewed": reviewed,
        "questions": questions or {},
        "edited_fields": fields or {},
        "decisions": decisions or [],
        "selection": selection,
        "matches": len({id for rows in sections.values() for id in rows.ids}) if selection else 0,
        "pages": pages,
        "tokens": unless_refused(lambda: suite.tokens("case", shown), faults) or {},
        "faults": faults,
    }


def questions_beside(suite: NamedView, report: RunReport, case_ids: Iterable[str]) -> dict[str, str]:
    """A derived id says nothing to a reader, so what the case asks stands for it."""
    derived = list(filter(is_derived, case_ids))
    rows = report.rows.some([id for id in derived if id in report.status_index])
    recorded = {row.case.case_id: report.preview(text) for row in rows if (text := row.question)}
    return recorded | (suite.cases.questions(derived) if derived else {})


def asked_filter(context: RequestContext, suite: SuiteView, report: RunReport) -> CaseFilter:
    group = ""
    if asked := context.query("group"):
        # A token that names no group matches no case, where ignoring it would show them all as that group's.
        group = next((name for name, token in _group_tokens(suite, report).items() if token == asked), "\0")
    text = search_text(context, suite) or ""
    approved = _approved_answers(suite, report) if text else None
    return CaseFilter(context.query("show"), group, context.query("check"), text, approved)


def _group_tokens(suite: SuiteView, report: RunReport) -> Mapping[str, str]:
    return unless_refused(lambda: suite.tokens("group", filter(None, report.groups)), []) or {}


def _report(context: RequestContext, suite: SuiteView, report: RunReport) -> Response:
    selection = asked_filter(context, suite, report)
    found = findings(context, suite, report, selection)
    return context.render(
        "run",
        200,
        **on_a_runs_page(suite, report.run.key, cast(list[Refusal], found["faults"])),
        groups=_group_tokens(suite, report),
        earlier_approvals=suite.earlier_approvals(report.run.key) if isinstance(suite, NamedView) else [],
        newer=unless_refused(lambda: suite.newer_than(report.run.key), []),
        search_gone=bool(context.query("find")) and not selection.text,
        **found,
    )
