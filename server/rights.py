"""How one signs in to a route, who may use it, and the type that its view is then handed."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Generic, Literal, NamedTuple, TypeVar, get_args

from digline.core.roles import KEEP_CASES, SEE_NAMES, Role, TokenRight
from digline.host.access import admission
from digline.host.accounts.sessions import Sessions
from digline.server.settings import Settings
from digline.store.people.accounts import Account

T_co = TypeVar("T_co", covariant=True)
T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Rights(Generic[T_co]):
    """`allowed` is about the path's tenant. `hand` gets the account or the token, and the path's values."""

    sign_in: Literal["none", "session", "token"]
    allowed: frozenset[Role | TokenRight]
    hand: Callable[[Settings, Any, Mapping[str, str]], T_co]
    for_operator: bool = True  # whether the one person at `digline view` may use it


class OwnAccount(NamedTuple):
    account: Account
    sessions: Sessions


def _to_suite(open_it: Callable[[Path, Any, str, str], T]) -> Callable[[Settings, Any, Mapping[str, str]], T]:
    return lambda settings, caller, path: open_it(settings.store, caller, path["tenant"], path["suite"])


def _to_tenant(open_it: Callable[[Path, Any, str], T]) -> Callable[[Settings, Any, Mapping[str, str]], T]:
    return lambda settings, caller, path: open_it(settings.store, caller, path["tenant"])


PUBLIC = Rights("none", frozenset(), lambda settings, nobody, path: settings)
SIGNED_IN = Rights(
    "session", frozenset(), lambda settings, account, path: OwnAccount(account, settings.sessions)
)
OWN_SUITES = Rights(
    "session", frozenset(), lambda settings, account, path: admission.every_suite(settings.store, account)
)

ANY_ROLE = Rights("session", frozenset(get_args(Role)), _to_suite(admission.open_suite))
SEES_NAMES = Rights("session", SEE_NAMES, _to_suite(admission.open_with_names))
ANY_ROLE_ANY_NAME = replace(ANY_ROLE, hand=_to_suite(admission.open_cases))
KEEPS_CASES = Rights("session", KEEP_CASES, _to_suite(admission.open_as_editor), for_operator=False)
STARTS_SUITES = Rights("session", KEEP_CASES, _to_tenant(admission.open_tenant), for_operator=False)
COMMENTS = Rights("session", SEE_NAMES, _to_suite(admission.open_as_reader), for_operator=False)
HOUSE = Rights("session", frozenset({"house"}), _to_suite(admission.open_as_house))
OWN_SUBSCRIPTION = Rights(
    "session", frozenset(get_args(Role)), _to_tenant(admission.open_subscription), for_operator=False
)
OWNER = Rights("session", frozenset({"owner"}), _to_suite(admission.open_as_owner))
OWNER_WITH_ACCOUNT = replace(OWNER, for_operator=False)
READS_ACTIVITY = Rights("session", frozenset({"owner"}), _to_tenant(admission.open_activity))
READS_RECEIPTS = Rights("session", frozenset({"owner"}), _to_tenant(admission.open_erasures))
MANAGES_PEOPLE = Rights(
    "session", frozenset({"owner"}), _to_tenant(admission.open_people), for_operator=False
)

TOKEN_READS = Rights("token", frozenset({"read"}), _to_suite(admission.open_for_token))
TOKEN_REQUESTS = Rights("token", frozenset({"request"}), _to_suite(admission.open_as_requester))
TOKENS_SUITES = Rights(
    "token",
    frozenset({"read"}),
    lambda settings, token, path: admission.every_suite_for_token(settings.store, token),
)
