"""What happens before any view: who is asking, whether they may, and whether the form is theirs."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal
from urllib.parse import parse_qsl, urlencode

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from digline.core.refusals import Refusal
from digline.host.access import open_suite
from digline.server.errors import bug_page, refusal_page
from digline.server.visit import Visit
from digline.store.accounts import Role

LARGEST_FORM = 2**20

Rule = Literal["public", "signed_in"] | tuple[Role, ...]

PUBLIC: Rule = "public"
SIGNED_IN: Rule = "signed_in"
ANY_ROLE: Rule = ("reader", "house", "owner")
OWNER: Rule = ("owner",)


@dataclass(frozen=True, slots=True)
class Address:
    """A rule that lists roles is about the suite in the path. The view then gets its `SuiteAccess` too."""

    method: Literal["GET", "POST"]
    path: str
    view: Callable[..., Response]
    rule: Rule

    def route(self) -> Route:
        async def endpoint(request: Request) -> Response:
            form = await _read_form(request) if self.method == "POST" else FormData()
            return await run_in_threadpool(self._answer, Visit(request, form))

        return Route(self.path, endpoint, methods=[self.method])

    def _answer(self, visit: Visit) -> Response:
        try:
            return self._admit(visit)
        except Refusal as refusal:
            return refusal_page(visit, refusal)
        except Exception as error:
            return bug_page(visit, error)

    def _admit(self, visit: Visit) -> Response:
        if self.rule == "public":
            return self.view(visit)
        if visit.account is None:
            return visit.redirect(f"/login?{urlencode({'next': visit.here})}")
        if self.method == "POST":
            visit.require_own_form()
        if self.rule == "signed_in":
            return self.view(visit)
        named = visit.request.path_params
        suite = open_suite(visit.settings.store, visit.account, named["tenant"], named["suite"])
        suite.require(self.rule)
        return self.view(visit, suite)


async def _read_form(request: Request) -> FormData:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > LARGEST_FORM:
            raise HTTPException(413)
    return FormData([*parse_qsl(body.decode(errors="replace"), keep_blank_values=True)])
