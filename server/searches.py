"""The words of a search, which may be a name, and the code that stands for them in an address."""

from collections.abc import Collection

from starlette.datastructures import FormData, QueryParams
from starlette.responses import Response

from digline.core.refusals import unless_refused
from digline.host.access.named_view import NamedView
from digline.host.access.suite_view import SuiteView
from digline.server.kept_forms import keep_form, kept_form
from digline.server.request_context import RequestContext

_LONGEST_SEARCH = 200
_OF_THE_HOUSE = "search"  # in place of a path, since a search goes from page to page


def search_code(context: RequestContext, suite: SuiteView) -> str:
    text = " ".join(context.field("words").split())[:_LONGEST_SEARCH]
    if isinstance(suite, NamedView):
        return text and suite.search_code(text)
    # The house may not read the name table, so its words wait in memory.
    return text and keep_form(_OF_THE_HOUSE, FormData({"text": text}))


def search_text(context: RequestContext, suite: SuiteView) -> str | None:
    """None for a code that no longer stands for anything."""
    if not (code := context.query("find")[:_LONGEST_SEARCH]):
        return ""
    if isinstance(suite, NamedView):
        return unless_refused(lambda: suite.search_text(code), [])
    return str(kept_form(_OF_THE_HOUSE, code).get("text", "")) or None


def with_address(context: RequestContext, response: Response, filters: Collection[str]) -> Response:
    """For a search in place. The whole list stays one step back, however often the search is then changed."""
    narrowed = QueryParams(context.came_from.query).keys() & set(filters)
    response.headers["HX-Replace-Url" if narrowed else "HX-Push-Url"] = context.varied()
    return response
