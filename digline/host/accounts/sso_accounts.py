"""People whom the company's identity provider vouches for. Their roles are what it says at each sign-in."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, cast, get_args

from digline.core.events import RoleRemoved, RoleSet
from digline.core.identity import digest
from digline.core.phrases import say
from digline.core.refusals import Forbidden
from digline.core.roles import Role
from digline.core.validation import invalid, is_segment
from digline.host.accounts.people import accounts_of
from digline.host.activity import Actor
from digline.store.people.accounts import Account

# Of two roles in one tenant the later wins: a member of the house sees no name, whatever else they are.
_PRECEDENCE: tuple[Role, ...] = ("reader", "editor", "owner", "house")


@dataclass(frozen=True, slots=True)
class RoleRule:
    value: str
    tenant: str
    role: Role

    @classmethod
    def parse(cls, text: str) -> Self:
        value, _, granted = text.rpartition("=")  # a directory's group has = in its name
        tenant, _, role = granted.rpartition(":")
        if not (value and is_segment(tenant) and role in get_args(Role)):
            fix = say("Write it as VALUE=TENANT:ROLE, where the role is reader, editor, owner or house.")
            raise invalid("--oidc-role", text, fix)
        return cls(value, tenant, cast(Role, role))


def roles_from(claims: Mapping[str, Any], claim: str, rules: Sequence[RoleRule]) -> dict[str, Role]:
    found = _claimed(claims, claim)
    values = found if isinstance(found, list) else [found]
    granted = [rule for rule in rules if rule.value in values]
    return {rule.tenant: rule.role for rule in sorted(granted, key=lambda rule: _PRECEDENCE.index(rule.role))}


def states(claims: Mapping[str, Any], claim: str) -> bool:
    """Whether the claim is present. An empty list means no group, but an absent one takes no role away."""
    return _claimed(claims, claim) is not None and not is_overage(claims, claim)


def is_overage(claims: Mapping[str, Any], claim: str) -> bool:
    """Whether Entra ID says that a person's groups are too many to send."""
    elsewhere = claims.get("_claim_names")
    return (isinstance(elsewhere, dict) and claim in elsewhere) or (
        claim == "groups" and bool(claims.get("hasgroups"))
    )


def federated_account(store: Path, claims: Mapping[str, Any], roles: Mapping[str, Role]) -> Account:
    """Create or update the account of this issuer and subject. Its name has a space, as no local one does."""
    accounts, subject = accounts_of(store), f"{claims['iss']} {claims['sub']}"
    known = accounts.with_subject(subject)
    shown = str(claims.get("preferred_username") or claims.get("email") or claims["sub"])[:100]
    name = known.name if known else f"{shown} (SSO)"
    if not known and accounts.find(name):
        name = f"{shown} (SSO {digest(subject)[:6]})"
    actor, before = Actor(store, name), known.roles if known else {}
    if roles and not known:
        accounts.create(name, None, None, {}, subject)
    for tenant, role in roles.items():
        if before.get(tenant) != role:
            actor.record(tenant, RoleSet(account=name, role=role))
            accounts.set_role(name, tenant, role)
    for tenant in before.keys() - roles.keys():
        actor.record(tenant, RoleRemoved(account=name))
        accounts.remove_role(name, tenant)
    if not roles:
        raise Forbidden(
            say("Your company account has no role here."),
            say("Ask whoever manages your company's accounts to give it one."),
        )
    return Account(name, None, roles, subject)


def _claimed(claims: Mapping[str, Any], claim: str) -> Any:
    """Look a claim up by its whole name, or as a path such as `realm_access.roles`."""
    if claim in claims:
        return claims[claim]
    outer, _, inner = claim.partition(".")
    return _claimed(claims[outer], inner) if isinstance(claims.get(outer), dict) else None
