"""What does the software house hold?"""

from starlette.responses import Response

from digline.core.document.codec import run_to_json
from digline.core.refusals import NotFound
from digline.host.serving.access import SuiteAccess
from digline.server.visit import Visit, attachment


def page(visit: Visit, suite: SuiteAccess) -> Response:
    try:
        reference = suite.reference(with_names=visit.query("view") != "house")
    except NotFound:
        return visit.render("reference", suite=suite, reference=None)
    return visit.render("reference", suite=suite, reference=reference, sheet=reference.sheet)


def download(visit: Visit, suite: SuiteAccess) -> Response:
    return attachment(run_to_json(suite.projection()), "application/json", f"{suite.name}.json")
