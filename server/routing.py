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

from digline.core.wording import say
from digline.host.accounts.tokens import bearer_of
from digline.host.serving.access import SuiteAccess, open_suite
from digline.host.serving.tenant_access import TenantAccess
from digline.server.accounting import enter_reading
from digline.server.errors import Unauthorised, failure_page, failure_reply
from digline.server.forms import read_form
from digline.server.visit import Visit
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
            visit = Visit(request)
            try:
                answer = await run_in_threadpool(self._admit, visit)
                if isinstance(answer, Response):
                    return answer
                if self.method == "POST":  # only now, so that a stranger cannot have a file read
                    visit.form = await read_form(request, with_file=self.takes_file)
                    await run_in_threadpool(visit.require_own_form)  # it may read the accounts
                return await run_in_threadpool(answer)
            except Exception as error:
                return await run_in_threadpool(
                    failure_reply if self.rule == BEARER else failure_page, visit, error
                )
            finally:
                await visit.form.close()

        return Route(self.path, endpoint, methods=[self.method])

    def _admit(self, visit: Visit) -> Response | Callable[[], Response]:
        """The way to the sign-in page, or the view with all that it may have."""
        store, named = visit.settings.store, visit.request.path_params
        if self.rule == "public":
            return partial(self.view, visit)
        if self.rule == "bearer":
            bearer = _bearer(visit)
            return partial(
                self._about, visit, bearer, open_suite(store, bearer, named["tenant"], named["suite"])
            )
        if (account := visit.account) is None:
            return visit.redirect(f"/login?{urlencode({'next': visit.here})}")
        if self.rule == "signed_in":
            return partial(self.view, visit)
        if "suite" not in named:
            tenant = TenantAccess(store, account, named["tenant"])
            tenant.require(self.rule)
            return partial(self.view, visit, tenant)
        suite = open_suite(store, account, named["tenant"], named["suite"])
        suite.require(self.rule)
        return partial(self._about, visit, account, suite)

    def _about(self, visit: Visit, account: Account, suite: SuiteAccess) -> Response:
        response = self.view(visit, suite)
        if self.method == "GET" or self.rule == ANY_ROLE:  # any other form enters its own act
            enter_reading(visit, account, suite, self.path, response)
        return response


def _bearer(visit: Visit) -> Account:
    scheme, _, secret = visit.request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer" and (account := bearer_of(visit.settings.accounts, secret.strip())):
        return account
    raise Unauthorised(
        say("The API token is missing, wrong, expired or revoked."),
        say("Ask the owner of the data for a new one."),
    )
