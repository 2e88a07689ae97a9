"""What does the software house hold?"""

from starlette.responses import Response

from digline.cases.derived_ids import is_derived
from digline.core.perimeter.redaction import run_to_json
from digline.core.refusals import NotFound, unless_refused
from digline.host.access.named_view import NamedView
from digline.host.access.suite_view import SuiteView
from digline.server.request_context import RequestContext, attachment


def page(context: RequestContext, suite: SuiteView) -> Response:
    try:
        if isinstance(suite, NamedView) and context.query("view") != "house":
            reference = suite.reference_with_names()
        else:
            reference = suite.reference()
    except NotFound:
        return context.render("reference", suite=suite, reference=None)
    approval, questions = None, {}
    if isinstance(suite, NamedView) and not (run := reference.report.run).projected:
        approval = unless_refused(lambda: suite.approval(run), [])
        derived = [case.case_id for case in run.results if is_derived(case.case_id)]
        questions = unless_refused(lambda: suite.cases.questions(derived), []) or {} if derived else {}
    return context.render(
        "reference",
        suite=suite,
        reference=reference,
        report=reference.report,
        approval=approval,
        questions=questions,
    )


def download(context: RequestContext, suite: SuiteView) -> Response:
    return attachment(run_to_json(suite.projection()), "application/json", f"{suite.name}.json")
