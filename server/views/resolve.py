"""What is the software house talking about?"""

from starlette.responses import Response

from digline.core.refusals import Refusal
from digline.core.wording import say
from digline.host.resolving import text_of
from digline.host.serving.access import SuiteAccess
from digline.host.serving.tenant_access import TenantAccess
from digline.report.language import language
from digline.report.pages.resolution import Resolved, unnamed
from digline.server.errors import status_of
from digline.server.forms import uploaded
from digline.server.visit import Visit, attachment


def form(visit: Visit, suite: SuiteAccess) -> Response:
    return visit.render("resolve", suite=suite, resolved=None, refusal=None)


def submit(visit: Visit, suite: SuiteAccess) -> Response:
    assert visit.account is not None
    tenant = TenantAccess(visit.settings.store, visit.account, suite.tenant)
    try:
        if not (text := text_of(uploaded(visit.form, "file")) or visit.field("text")).strip():
            raise Refusal(say("There is nothing to read."), say("Paste some text, or choose a file."))
        resolution = tenant.resolve(suite.name, text)
    except Refusal as refusal:
        return visit.render("resolve", status_of(refusal), suite=suite, resolved=None, refusal=refusal)
    if visit.field("download"):
        words = language(visit.locale)
        written = resolution.written(lambda piece: words(unnamed(piece)))
        return attachment(written, "text/plain", f"{suite.name}.{'json' if resolution.is_json else 'txt'}")
    return visit.render("resolve", suite=suite, resolved=Resolved(resolution, text), refusal=None)
