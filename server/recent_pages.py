"""The pages that are asked for again and again are not made again until the store changes.

Who may see a page is still decided, and its reading still recorded, each time.
"""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

from starlette.responses import Response

from digline.host.access.suite_view import SuiteView
from digline.server.request_context import RequestContext
from digline.store.cache.memory import half_minute, remembered

T = TypeVar("T", SuiteView, list[SuiteView])
View = Callable[[RequestContext, T], Response]


class _Page(NamedTuple):
    response: Response
    csrf_token: str
    shown_run: str


def recent(view: View[T]) -> View[T]:
    """For a view that depends on nothing but the store, the address, the account and its language."""

    def answer(context: RequestContext, handed: T) -> Response:
        if context.query("kept"):
            return view(context, handed)
        given = handed if isinstance(handed, list) else [handed]
        suites = tuple((suite.tenant, suite.name, suite.house_sees) for suite in given)
        name: tuple[object, ...] = (
            context.here,
            context.locale,
            context.is_in_place,
            repr(context.account),
            suites,
        )
        made, token, context.shown_run = remembered(
            (context.request.app, half_minute(), *name),  # a page also tells how long ago things were
            lambda: _Page(view(context, handed), context.csrf_token, context.shown_run),
            lambda page: len(page.response.body),
        )
        if "location" in made.headers:
            return context.redirect(made.headers["location"])
        return context.html(
            bytes(made.body).replace(token.encode(), context.csrf_token.encode()), made.status_code
        )

    return answer
