"""Changing who has access. Each change is entered in the activity log of the tenants that it touches."""

import re
import reprlib
from pathlib import Path

from digline.core.checks.scripts import fold_case
from digline.core.events import PasswordSet, RoleRemoved, RoleSet, SessionsEnded
from digline.core.phrases import Phrase, say
from digline.core.refusals import Conflict, NotFound, Refusal
from digline.core.roles import Role
from digline.core.validation import require_segment
from digline.host.accounts.passwords import hash_password
from digline.host.activity import Actor
from digline.host.privacy.projections import close_baselines
from digline.store.people.accounts import ACCOUNTS, Account, Accounts


def accounts_of(store: Path) -> Accounts:
    return Accounts(ACCOUNTS.at(store))


class People:
    def __init__(self, actor: Actor) -> None:
        self._actor = actor
        self.accounts = accounts_of(actor.store)

    def add(
        self,
        name: str,
        password: str,
        tenant: str,
        role: Role,
        locale: str | None,
        *,
        must_choose: bool = False,
    ) -> list[Phrase]:
        """Create an account. Returns warnings about folders of clear baselines that git already tracks."""
        if not re.fullmatch(r"[\w.@+-]{1,100}", name):
            raise Refusal(
                say("{name} cannot be a user name.", name=reprlib.repr(name)),
                say("Use up to 100 letters, digits and . @ + - _ with no space."),
            )
        password_hash = hash_password(password)
        if any(fold_case(each.name) == fold_case(name) for each in self.accounts.all()):
            raise Conflict(say("The name {name} is taken.", name=name), say("Choose another name."))
        self._actor.record(require_segment("--tenant", tenant), RoleSet(account=name, role=role))
        self.accounts.create(name, password_hash, locale, {tenant: role}, must_choose=must_choose)
        return close_baselines(self._actor.store)

    def grant(self, name: str, tenant: str, role: Role, locale: str | None) -> None:
        """Add a role in another tenant. It replaces none, or adding a taken name would change its holder."""
        account = self._local_account(name)
        if require_segment("--tenant", tenant) in account.roles:
            raise Conflict(
                say("{name} has a role in {tenant} already.", name=name, tenant=tenant),
                say("Choose another name, or change the role with: digline user role"),
            )
        self._actor.record(tenant, RoleSet(account=account.name, role=role))
        self.accounts.set_role(name, tenant, role, locale)

    def change_role(self, name: str, tenant: str, role: Role) -> None:
        account = self._local_account(name, tenant)
        self._actor.record(tenant, RoleSet(account=account.name, role=role))
        self.accounts.set_role(name, tenant, role)

    def remove(self, name: str, tenant: str | None = None) -> None:
        """Remove an account's role in one tenant, or in all. An account goes with its last role."""
        account = self.find(name, tenant)
        for each in [tenant] if tenant else account.roles:
            self._actor.record(each, RoleRemoved(account=account.name))
            self.accounts.remove_role(name, each)

    def set_password(self, name: str, password: str) -> None:
        """Set a password that the person must replace at the next sign-in, and end their sessions."""
        account, password_hash = self._local_account(name), hash_password(password)
        for tenant in account.roles:
            self._actor.record(tenant, PasswordSet(account=account.name))
        self.accounts.set_password(name, password_hash, must_choose=True)

    def end_sessions(self, name: str, tenant: str | None = None) -> None:
        """End an account's sessions. An owner gives their `tenant`, to stay out of other tenants' logs."""
        account = self.find(name, tenant)
        for each in [tenant] if tenant else account.roles:
            self._actor.record(each, SessionsEnded(account=account.name))
        self.accounts.close_sessions(name)

    def find(self, name: str, tenant: str | None = None) -> Account:
        account = self.accounts.find(name)
        if account is None or (tenant and tenant not in account.roles):
            raise NotFound(
                say("There is no account {name}.", name=name), say("See them with: digline user list")
            )
        return account

    def _local_account(self, name: str, tenant: str | None = None) -> Account:
        if (account := self.find(name, tenant)).subject:
            raise Conflict(
                say("{name} signs in through the identity provider, which gives the roles.", name=name),
                say("Make the change there."),
            )
        return account
