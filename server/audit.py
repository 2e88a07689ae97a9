"""Entering in the activity log what was shown by name, and what was handed over."""

import threading

from cachetools import TTLCache, cached
from starlette.responses import Response

from digline.core.document.classification import is_token
from digline.host.access.suite_view import SuiteAccess
from digline.host.activity import Actor
from digline.server.request_context import RequestContext
from digline.store.accounts import Account
from digline.store.activity import Action

# These name no case, and an open page asks for them again and again.
_WITHOUT_CASES = ("", "/live", "/runs", "/resolve")


def enter_reading(
    context: RequestContext, account: Account, suite: SuiteAccess, path: str, response: Response
) -> None:
    """Before the reply is sent: what cannot be entered is not shown. `digline view` keeps no accounts."""
    page = path.partition("{suite}")[2]
    if response.status_code != 200 or page in _WITHOUT_CASES or context.settings.operator:
        return
    action: Action
    if path.startswith("/api/"):
        action = "projected"
    elif "content-disposition" in response.headers:
        action = "downloaded"
    elif suite.sees_names:
        action = "read"
    else:
        return
    named = context.request.path_params  # a view whose path has no key says which run it gave
    key = suite.key_of(named["key"]) if "key" in named else getattr(context.request.state, "run_key", "")
    cases = tuple(filter(is_token, [named.get("token") or context.query("case")]))
    enter = _enter_once_a_minute if action == "read" else _enter
    enter(Actor(context.settings.store, account.name), suite.tenant, action, suite.name, key, page, cases)


def _enter(
    actor: Actor, tenant: str, action: Action, suite: str, key: str, page: str, cases: tuple[str, ...]
) -> None:
    actor.does(tenant, action, suite, key, page=page, cases=cases)


# Paging, filtering and searching as one types are all one reading.
_enter_once_a_minute = cached(TTLCache(10_000, 60), lock=threading.Lock())(_enter)
