"""Issuing, honouring and revoking API tokens."""

import secrets
from datetime import UTC, datetime, timedelta

from digline.core.phrases import say
from digline.core.refusals import NotFound
from digline.core.validation import require_segment
from digline.host.accounts.people import accounts_of
from digline.host.activity import Actor
from digline.host.clock import timestamp
from digline.host.privacy.projections import close_baselines
from digline.store.accounts import Account, Accounts, Role
from digline.store.api_tokens import ApiToken, ApiTokens

MOST_DAYS = 3650


def issue_token(
    actor: Actor, tenant: str, role: Role, *, label: str, days: int | None
) -> tuple[ApiToken, str]:
    """Returns the token with its secret."""
    now = datetime.now(UTC)
    expires_at = timestamp(now + timedelta(days)) if days else None
    token = ApiToken(
        secrets.token_hex(4), tenant, role, label.strip(), actor.name, timestamp(now), expires_at
    )
    actor.does(require_segment("--tenant", tenant), "token_created", token=token.id)
    secret = ApiTokens(accounts_of(actor.store)).add(token)
    close_baselines(actor.store)
    return token, secret


def revoke_token(actor: Actor, token_id: str, tenant: str | None = None) -> None:
    tokens = ApiTokens(accounts_of(actor.store))
    if not (token := next((token for token in tokens.all(tenant) if token.id == token_id), None)):
        raise NotFound(say("There is no such API token."), say("See them with: digline token list"))
    actor.does(token.tenant, "token_revoked", token=token.id)
    tokens.remove(token.id)


def bearer_of(accounts: Accounts, secret: str) -> Account | None:
    """Whatever role a token was given, what it reads is what the house reads."""
    token = ApiTokens(accounts).with_secret(secret)
    if token is None or token.expired(timestamp()):
        return None
    return Account(f"token:{token.id}", None, {token.tenant: "house"})
