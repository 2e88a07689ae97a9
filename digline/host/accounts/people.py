"""Changing who has access. Each change is entered in the activity log of the tenants that it touches."""

import re
from pathlib import Path

from digline.core.events import Event, PasswordSet, RoleRemoved, RoleSet, SessionsEnded
from digline.core.phrases import say
from digline.core.refusals import Conflict, NotFound
from digline.core.roles import Role
from digline.core.validation import invalid, require_segment
from digline.host.accounts.passwords import hash_password
from digline.host.activity import Actor
from digline.host.privacy.projections import close_baselines
from digline.store.accounts import ACCOUNTS, Account, Accounts


def accounts_of(store: Path) -> Accounts:
    return Accounts(ACCOUNTS.at(store))


class People:
    def __init__(self, actor: Actor) -> None:
        self._actor = actor
        self.accounts = accounts_of(actor.store)

    def add(self, name: str, password: str, tenant: str, role: Role, locale: str | None) -> list[Path]:
        """Returns the folders of clear baselines that git already tracks."""
        if not re.fullmatch(r"[\w.@+-]{1,100}", name):
            raise invalid("NAME", name, say("Use letters, digits and . @ + - _ only."))
        password_hash = hash_password(password)
        if self.accounts.find(name):
            raise Conflict(say("The name {name} is taken.", name=name), say("Choose another name."))
        self._actor.record(require_segment("--tenant", tenant), RoleSet(account=name, role=role))
        self.accounts.create(name, password_hash, locale, {tenant: role})
        return close_baselines(self._actor.store)

    def grant(self, name: str, tenant: str, role: Role, locale: str | None) -> None:
        """Were this to replace a role, adding a second person under a taken name would change the first."""
        account = self._managed_here(name)
        if require_segment("--tenant", tenant) in account.roles:
            raise Conflict(
                say("{name} has a role in {tenant} already.", name=name, tenant=tenant),
                say("Choose another name, or change the role with: digline user role"),
            )
        self._actor.record(tenant, RoleSet(account=account.name, role=role))
        self.accounts.set_role(name, tenant, role, locale)

    def change_role(self, name: str, tenant: str, role: Role) -> None:
        account = self._managed_here(name, tenant)
        self._actor.record(tenant, RoleSet(account=account.name, role=role))
        self.accounts.set_role(name, tenant, role)

    def remove(self, name: str, tenant: str | None = None) -> None:
        """From one tenant, or from all. An account goes with its last role."""
        account = self.find(name, tenant)
        for each in [tenant] if tenant else account.roles:
            self._actor.record(each, RoleRemoved(account=account.name))
            self.accounts.remove_role(name, each)

    def set_password(self, name: str, password: str) -> None:
        """Ends the account's sessions."""
        account, password_hash = self._managed_here(name), hash_password(password)
        self._record(account, PasswordSet(account=account.name))
        self.accounts.set_password(name, password_hash)

    def end_sessions(self, name: str) -> None:
        account = self.find(name)
        self._record(account, SessionsEnded(account=account.name))
        self.accounts.close_sessions(name)

    def find(self, name: str, tenant: str | None = None) -> Account:
        account = self.accounts.find(name)
        if account is None or (tenant and tenant not in account.roles):
            raise NotFound(
                say("There is no account {name}.", name=name), say("See them with: digline user list")
            )
        return account

    def _managed_here(self, name: str, tenant: str | None = None) -> Account:
        if (account := self.find(name, tenant)).subject:
            raise Conflict(
                say("{name} signs in through the identity provider, which gives the roles.", name=name),
                say("Make the change there."),
            )
        return account

    def _record(self, account: Account, event: Event) -> None:
        for tenant in account.roles:
            self._actor.record(tenant, event)
