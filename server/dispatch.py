"""What happens before any view: who is asking, whether they may, and whether the form is theirs."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal
from urllib.parse import urlencode

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from digline.core.phrases import say
from digline.host.access.suite_view import SuiteAccess, open_suite
from digline.host.access.tenant_acts import TenantAccess
from digline.host.accounts.api_tokens import bearer_of
from digline.server.audit import enter_reading
from digline.server.errors import Unauthorised, failure_page, failure_reply
from digline.server.forms import read_form
from digline.server.request_context import RequestContext
from digline.store.accounts import Account, Role

Rule = Literal["public", "signed_in", "bearer"] | tuple[Role, ...]

PUBLIC: Rule = "public"
SIGNED_IN: Rule = "signed_in"
BEARER: Rule = "bearer"
ANY_ROLE: Rule = ("reader", "house", "owner")
NAMED: Rule = ("reader", "owner")
OWNER: Rule = ("owner",)


@dataclass(frozen=True, slots=True)
class Address:
    """A rule that lists roles is about the path's suite or tenant. The view gets its access to that."""

    method: Literal["GET", "POST"]
    path: str
    view: Callable[..., Response]
    rule: Rule
    takes_file: bool = False

    def route(self) -> Route:
        async def endpoint(request: Request) -> Response:
            context = RequestContext(request)
            try:
                answer = await run_in_threadpool(self._admit, context)
                if isinstance(answer, Response):
                    return answer
                if self.method == "POST":  # only now, so that a stranger cannot have a file read
                    context.form = await read_form(request, with_file=self.takes_file)
                    await run_in_threadpool(context.require_own_form)  # it may read the accounts
                return await run_in_threadpool(answer)
            except Exception as error:
                return await run_in_threadpool(
                    failure_reply if self.rule == BEARER else failure_page, context, error
                )
            finally:
                await context.form.close()

        return Route(self.path, endpoint, methods=[self.method])

    def _admit(self, context: RequestContext) -> Response | Callable[[], Response]:
        """The way to the sign-in page, or the view with all that it may have."""
        store, named = context.settings.store, context.request.path_params
        if self.rule == "public":
            return partial(self.view, context)
        if self.rule == "bearer":
            bearer = _bearer(context)
            return partial(
                self._about, context, bearer, open_suite(store, bearer, named["tenant"], named["suite"])
            )
        if (account := context.account) is None:
            return context.redirect(f"/login?{urlencode({'next': context.here})}")
        if self.rule == "signed_in":
            return partial(self.view, context)
        if "suite" not in named:
            tenant = TenantAccess(store, account, named["tenant"])
            tenant.require(self.rule)
            return partial(self.view, context, tenant)
        suite = open_suite(store, account, named["tenant"], named["suite"])
        suite.require(self.rule)
        return partial(self._about, context, account, suite)

    def _about(self, context: RequestContext, account: Account, suite: SuiteAccess) -> Response:
        response = self.view(context, suite)
        if self.method == "GET" or self.rule == ANY_ROLE:  # any other form enters its own act
            enter_reading(context, account, suite, self.path, response)
        return response


def _bearer(context: RequestContext) -> Account:
    scheme, _, secret = context.request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer" and (account := bearer_of(context.settings.accounts, secret.strip())):
        return account
    raise Unauthorised(
        say("The API token is missing, wrong, expired or revoked."),
        say("Ask the owner of the data for a new one."),
    )
