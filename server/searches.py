"""The words of a search, which may be a name, and the code that stands for them in an address."""

from digline.core.refusals import unless_refused
from digline.host.access.suite_view import SuiteView
from digline.server.request_context import RequestContext

_LONGEST_SEARCH = 200


def search_code(context: RequestContext, suite: SuiteView) -> str:
    text = " ".join(context.field("text").split())[:_LONGEST_SEARCH]
    return text and suite.search_code(text)


def search_text(context: RequestContext, suite: SuiteView) -> str | None:
    """None for a code that no longer stands for anything."""
    code = context.query("find")[:_LONGEST_SEARCH]
    return code and unless_refused(lambda: suite.search_text(code), [])
