"""What only an owner may do in a tenant: read its activity log, and look after its people."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from digline.core.events import Event
from digline.core.phrases import say
from digline.core.refusals import Conflict, Forbidden
from digline.core.roles import Role
from digline.host.accounts.api_tokens import issue_token, revoke_token
from digline.host.accounts.people import People
from digline.host.activity import Actor, NamedEntry, with_names
from digline.store.accounts import Account, ApiToken, ApiTokens
from digline.store.activity_log import ActivityLog, ChainCheck


@dataclass(frozen=True, slots=True)
class Member:
    name: str
    role: Role
    has_password: bool
    sessions: int
    only_here: bool


class ActivityView:
    def __init__(self, store: Path, tenant: str) -> None:
        self.tenant = tenant
        self._store = store
        self._log = ActivityLog(store, tenant)

    def count(self, kinds: Collection[type[Event]]) -> int:
        return self._log.count(kinds)

    def entries(self, kinds: Collection[type[Event]], start: int, count: int) -> list[NamedEntry]:
        return with_names(self._store, self.tenant, self._log.entries(kinds, start=start, count=count))

    def check_chain(self) -> ChainCheck:
        return self._log.check_chain()


class PeopleActs:
    """One tenant's owner reaches nothing that an account has in another."""

    def __init__(self, actor: Actor, tenant: str) -> None:
        self._actor, self.tenant = actor, tenant
        self._people = People(actor)

    def members(self) -> list[Member]:
        accounts = self._people.accounts
        return [
            Member(
                a.name,
                a.roles[self.tenant],
                a.has_password,
                accounts.open_sessions(a.name),
                len(a.roles) == 1,
            )
            for a in accounts.all(self.tenant)
        ]

    def add(self, name: str, password: str, role: Role) -> None:
        self._people.add(name, password, self.tenant, role, None)

    def change_role(self, name: str, role: Role) -> None:
        self._people.change_role(self._colleague(name).name, self.tenant, role)

    def remove(self, name: str) -> None:
        self._people.remove(self._colleague(name).name, self.tenant)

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
        return ApiTokens(self._people.accounts).all(self.tenant)

    def issue_token(self, label: str, days: int | None) -> str:
        return issue_token(self._actor, self.tenant, "house", label=label, days=days)[1]

    def revoke_token(self, token_id: str) -> None:
        revoke_token(self._actor, token_id, self.tenant)

    def _colleague(self, name: str) -> Account:
        """Never oneself, so that a tenant cannot lose its last owner here."""
        if (account := self._people.find(name, self.tenant)).name == self._actor.name:
            raise Conflict(say("You cannot change your own access."), say("Ask another owner to do it."))
        return account
