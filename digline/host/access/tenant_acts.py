"""What a role may do beyond reading a suite: resolve, erase, and look after the tenant's people."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import cast, get_args

from digline.core.perimeter.resolution import Resolution
from digline.core.phrases import say
from digline.core.refusals import Conflict, Forbidden
from digline.core.validation import require_choice
from digline.host.access.suite_view import existing_suite, not_found, require_role
from digline.host.accounts.api_tokens import issue_token, revoke_token
from digline.host.accounts.people import People
from digline.host.activity import Actor, NamedEntry, with_names
from digline.host.privacy import erasure as forgetting
from digline.host.privacy.resolver import resolve
from digline.store.accounts import Account, Role
from digline.store.activity import Action, ActivityLog, Audit
from digline.store.api_tokens import ApiToken, ApiTokens
from digline.store.forgetting.erasure import Receipt, preview
from digline.store.forgetting.writers import refuse_to_wait
from digline.store.layout import StoredSuite
from digline.store.name_table import minting, resolving


@dataclass(frozen=True, slots=True)
class Member:
    name: str
    role: Role
    has_password: bool
    sessions: int
    only_here: bool


class TenantAccess:
    """Another tenant is answered exactly as one that does not exist."""

    def __init__(self, store: Path, account: Account, tenant: str) -> None:
        if tenant not in account.roles:
            raise not_found()
        self._actor = Actor(store, account.name)
        self.name = tenant
        self.role = account.roles[tenant]

    def require(self, roles: Collection[Role]) -> None:
        require_role(self.role, roles)

    def resolve(self, suite: str, text: str) -> Resolution:
        self.require(["reader", "owner"])
        return resolve(self._stored(suite), text, self._actor)

    def erasing(self, suite: str) -> "Erasing":
        self.require(["owner"])
        return Erasing(self._stored(suite), self._actor)

    def activity(self) -> "Activity":
        self.require(["owner"])
        return Activity(self._actor.store, self.name)

    def staff(self) -> "Staff":
        self.require(["owner"])
        return Staff(self._actor, self.name)

    def _stored(self, name: str) -> StoredSuite:
        return existing_suite(self._actor.store, self.name, name)


class Erasing:
    """A form names a case by its token: an id may hold what a browser would not send back."""

    def __init__(self, stored: StoredSuite, actor: Actor) -> None:
        self._stored = stored
        self._actor = actor

    def search(self, text: str) -> dict[str, str]:
        """The token of each case that holds the text, by its id."""
        found = forgetting.find_people(self._stored, [], text)
        self._actor.does(self._stored.tenant, "searched", self._stored.name)
        with minting(self._stored) as mint:
            return {case_id: mint("case", case_id) for case_id in found}

    def named(self, tokens: Collection[str]) -> dict[str, str]:
        """Those that still have a name, in the same form."""
        with resolving(self._stored) as names:
            return {case_id: token for token in tokens if (case_id := names("case", token)) is not None}

    def preview(self, ids: Collection[str], matching: str) -> Receipt:
        return preview(self._stored, ids, matching)

    def erase(self, ids: Collection[str], matching: str) -> Receipt:
        return forgetting.erase(self._stored, ids, matching, by=self._actor.name, on_wait=refuse_to_wait)


class Activity:
    def __init__(self, store: Path, tenant: str) -> None:
        self._store, self._tenant = store, tenant
        self._log = ActivityLog(store, tenant)

    def count(self, actions: Collection[Action]) -> int:
        return self._log.count(actions)

    def entries(self, actions: Collection[Action], start: int, count: int) -> list[NamedEntry]:
        return with_names(self._store, self._tenant, self._log.entries(actions, start=start, count=count))

    def audit(self) -> Audit:
        return self._log.audit()


class Staff:
    """One tenant's owner reaches nothing that an account has in another."""

    def __init__(self, actor: Actor, tenant: str) -> None:
        self._actor, self._tenant = actor, tenant
        self._people = People(actor)

    def members(self) -> list[Member]:
        accounts = self._people.accounts
        return [
            Member(
                a.name,
                a.roles[self._tenant],
                a.has_password,
                accounts.open_sessions(a.name),
                len(a.roles) == 1,
            )
            for a in accounts.all(self._tenant)
        ]

    def add(self, name: str, password: str, role: Role) -> None:
        self._people.add(name, password, self._tenant, role, None)

    def change_role(self, name: str, role: Role) -> None:
        self._people.change_role(self._colleague(name).name, self._tenant, role)

    def remove(self, name: str) -> None:
        self._people.remove(self._colleague(name).name, self._tenant)

    def end_sessions(self, name: str) -> None:
        self._people.end_sessions(self._colleague(name).name)

    def set_password(self, name: str, password: str) -> None:
        if len((account := self._colleague(name)).roles) > 1:
            raise Forbidden(
                say("{name} also has access to another company's data.", name=account.name),
                say("Ask whoever looks after digline to set the password."),
            )
        self._people.set_password(account.name, password)

    def tokens(self) -> list[ApiToken]:
        return ApiTokens(self._people.accounts).all(self._tenant)

    def issue_token(self, label: str, days: int | None) -> str:
        return issue_token(self._actor, self._tenant, "house", label=label, days=days)[1]

    def revoke_token(self, token_id: str) -> None:
        revoke_token(self._actor, token_id, self._tenant)

    def _colleague(self, name: str) -> Account:
        """Never oneself, so that a tenant cannot lose its last owner here."""
        if (account := self._people.find(name, self._tenant)).name == self._actor.name:
            raise Conflict(say("You cannot change your own access."), say("Ask another owner to do it."))
        return account


def role_named(text: str) -> Role:
    require_choice("role", text, get_args(Role))
    return cast(Role, text)
