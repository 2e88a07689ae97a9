"""What does the software house hold?"""

from starlette.responses import Response

from digline.core.perimeter.redaction import run_to_json
from digline.core.refusals import NotFound
from digline.host.access.suite_view import SuiteAccess
from digline.server.request_context import RequestContext, attachment


def page(context: RequestContext, suite: SuiteAccess) -> Response:
    try:
        reference = suite.reference(with_names=context.query("view") != "house")
    except NotFound:
        return context.render("reference", suite=suite, reference=None)
    return context.render("reference", suite=suite, reference=reference, report=reference.report)


def download(context: RequestContext, suite: SuiteAccess) -> Response:
    return attachment(run_to_json(suite.projection()), "application/json", f"{suite.name}.json")
