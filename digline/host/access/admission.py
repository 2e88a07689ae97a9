"""The one place where a role decides what is handed over.

Another tenant, and its suites, are answered exactly as ones that do not exist.
"""

from collections.abc import Collection
from pathlib import Path

from digline.core.phrases import say
from digline.core.refusals import Forbidden
from digline.core.roles import KEEP_CASES, SEE_NAMES
from digline.core.validation import is_segment
from digline.host.access.editor_acts import EditorActs
from digline.host.access.erasure_acts import ErasureActs
from digline.host.access.house_acts import HouseActs, RequesterActs
from digline.host.access.named_view import NamedView
from digline.host.access.owner_acts import OwnerActs
from digline.host.access.projected_view import ProjectedView
from digline.host.access.reader_acts import ReaderActs
from digline.host.access.suite_view import SuiteView, not_found
from digline.host.access.tenant_acts import ActivityView, PeopleActs
from digline.host.activity import Actor
from digline.host.notifications.own_subscription import OwnSubscription
from digline.store.areas import suites_in
from digline.store.base.layout import StoredSuite
from digline.store.people.accounts import Account, ApiToken


def every_suite(store: Path, account: Account) -> list[SuiteView]:
    return [_view(stored, account) for tenant in sorted(account.roles) for stored in suites_in(store, tenant)]


def open_suite(store: Path, account: Account, tenant: str, suite: str) -> SuiteView:
    return _view(_existing(store, account.roles, tenant, suite), account)


def open_with_names(store: Path, account: Account, tenant: str, suite: str) -> NamedView:
    if not isinstance(view := open_suite(store, account, tenant, suite), NamedView):
        raise not_allowed()
    return view


def open_for_token(store: Path, token: ApiToken, tenant: str, suite: str) -> ProjectedView:
    """Whatever role a token was given, what it reads is what the house reads."""
    return ProjectedView(_existing(store, [token.tenant], tenant, suite))


def every_suite_for_token(store: Path, token: ApiToken) -> list[ProjectedView]:
    return list(map(ProjectedView, suites_in(store, token.tenant)))


def open_as_requester(store: Path, token: ApiToken, tenant: str, suite: str) -> RequesterActs:
    stored = _existing(store, [token.tenant], tenant, suite)
    if not token.may_request:
        raise Forbidden(
            say("This API token may only read."),
            say("Ask the owner of the data for one made with: digline token create --may-request"),
        )
    return RequesterActs(stored, Actor(store, f"token:{token.id}"))


def open_as_house(store: Path, account: Account, tenant: str, suite: str) -> HouseActs:
    stored = _existing(store, account.roles, tenant, suite)
    if account.roles[tenant] != "house":
        raise not_allowed()
    return HouseActs(stored, Actor(store, account.name))


def open_as_reader(store: Path, account: Account, tenant: str, suite: str) -> ReaderActs:
    role = open_with_names(store, account, tenant, suite).role
    return ReaderActs(StoredSuite(store, tenant, suite), role, Actor(store, account.name))


def open_as_owner(store: Path, account: Account, tenant: str, suite: str) -> OwnerActs:
    return OwnerActs(_existing(store, account.roles, tenant, suite), _owner(store, account, tenant))


def open_cases(store: Path, account: Account, tenant: str, suite: str) -> SuiteView:
    """A suite's first cases come before its first run, so whoever keeps cases can open any name."""
    if account.roles.get(tenant) in KEEP_CASES and is_segment(suite):
        return _view(StoredSuite(store, tenant, suite), account)
    return open_suite(store, account, tenant, suite)


def open_as_editor(store: Path, account: Account, tenant: str, suite: str) -> EditorActs:
    if (role := open_cases(store, account, tenant, suite).role) not in KEEP_CASES:
        raise not_allowed()
    return EditorActs(StoredSuite(store, tenant, suite), role, Actor(store, account.name))


def open_tenant(store: Path, account: Account, tenant: str) -> str:
    if tenant not in account.roles:
        raise not_found()
    return tenant


def open_subscription(store: Path, account: Account, tenant: str) -> OwnSubscription:
    return OwnSubscription(store, account, open_tenant(store, account, tenant))


def open_activity(store: Path, account: Account, tenant: str) -> ActivityView:
    return ActivityView(_owner(store, account, tenant), tenant)


def open_erasures(store: Path, account: Account, tenant: str) -> ErasureActs:
    return ErasureActs(_owner(store, account, tenant), tenant)


def open_people(store: Path, account: Account, tenant: str) -> PeopleActs:
    return PeopleActs(_owner(store, account, tenant), tenant)


def not_allowed() -> Forbidden:
    return Forbidden(
        say("Your role does not allow this."), say("Ask the owner of the data to do it, or for access.")
    )


def _view(stored: StoredSuite, account: Account) -> SuiteView:
    if (role := account.roles[stored.tenant]) in SEE_NAMES:
        return NamedView(stored, role, Actor(stored.root, account.name))
    return ProjectedView(stored)


def _owner(store: Path, account: Account, tenant: str) -> Actor:
    if account.roles[open_tenant(store, account, tenant)] != "owner":
        raise not_allowed()
    return Actor(store, account.name)


def _existing(store: Path, own_tenants: Collection[str], tenant: str, name: str) -> StoredSuite:
    for stored in suites_in(store, tenant) if tenant in own_tenants else ():
        if stored.name == name:
            return stored
    raise not_found()
