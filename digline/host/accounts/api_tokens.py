"""Issuing, honouring and revoking API tokens."""

import secrets
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from digline.clock import timestamp
from digline.core.events import TokenCreated, TokenRevoked
from digline.core.phrases import say
from digline.core.refusals import NotFound, Refusal
from digline.core.roles import Role
from digline.core.validation import require_segment
from digline.host.accounts.people import accounts_of
from digline.host.activity import Actor
from digline.host.privacy.projections import close_baselines
from digline.store.people.accounts import Accounts, ApiToken, ApiTokens

MOST_DAYS = 3650
_USE_NOTED_EVERY = timedelta(minutes=1)  # so that a busy pipeline does not write at each request


def issue_token(
    actor: Actor, tenant: str, role: Role, *, label: str, days: int | None, may_request: bool = False
) -> tuple[ApiToken, str]:
    """Create an API token, and return it with its secret."""
    now = datetime.now(UTC)
    expires_at = timestamp(now + timedelta(days)) if days else None
    token = ApiToken(
        secrets.token_hex(4),
        tenant,
        role,
        label.strip(),
        actor.name,
        timestamp(now),
        expires_at,
        may_request=may_request,
    )
    actor.record(require_segment("--tenant", tenant), TokenCreated(token=token.id, may_request=may_request))
    secret = ApiTokens(accounts_of(actor.store)).add(token)
    close_baselines(actor.store)
    return token, secret


def revoke_token(actor: Actor, token_id: str, tenant: str | None = None) -> None:
    tokens = ApiTokens(accounts_of(actor.store))
    if not (token := next((token for token in tokens.all(tenant) if token.id == token_id), None)):
        raise NotFound(say("There is no such API token."), say("See them with: digline token list"))
    actor.record(token.tenant, TokenRevoked(token=token.id))
    tokens.remove(token.id)


def tokens_made_by(accounts: Accounts, name: str, tenant: str | None) -> list[ApiToken]:
    return [token for token in ApiTokens(accounts).all(tenant) if token.created_by == name]


def valid_token(accounts: Accounts, secret: str) -> ApiToken | None:
    """The unexpired token that has this secret, if any. Its use is noted."""
    tokens, now = ApiTokens(accounts), datetime.now(UTC)
    token = tokens.with_secret(secret)
    if token is None or token.expired(timestamp(now)):
        return None
    if (token.last_used_at or "") < timestamp(now - _USE_NOTED_EVERY):
        with suppress(Refusal):  # a note that cannot be written keeps no pipeline out
            tokens.note_use(token.id, timestamp(now))
    return token
