"""Bearer tokens for the projected API. They live beside the accounts, and only as hashes."""

import secrets
from dataclasses import astuple, dataclass

from digline.store.accounts import Accounts, Role, hashed
from digline.store.database import storable

# Lets a secret scanner know one when it sees it.
_PREFIX = "dgl_"
_COLUMNS = "id, tenant, role, label, created_by, created_at, expires_at"


@dataclass(frozen=True, slots=True)
class ApiToken:
    id: str
    tenant: str
    role: Role
    label: str
    created_by: str
    created_at: str
    expires_at: str | None

    def expired(self, now: str) -> bool:
        return self.expires_at is not None and self.expires_at <= now


class ApiTokens:
    def __init__(self, accounts: Accounts) -> None:
        self._accounts = accounts

    def add(self, token: ApiToken) -> str:
        """Returns the secret, which is never seen again."""
        secret = f"{_PREFIX}{token.id}_{secrets.token_urlsafe(32)}"
        values = [value and storable(value) for value in astuple(token)]
        with self._accounts.open() as db:
            db.execute(
                f"INSERT INTO api_tokens ({_COLUMNS}, secret_hash) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                (*values, hashed(secret)),
            )
        return secret

    def all(self, tenant: str | None = None) -> list[ApiToken]:
        return [token for token in self._select("ORDER BY created_at") if tenant in (None, token.tenant)]

    def with_secret(self, secret: str) -> ApiToken | None:
        return next(iter(self._select("WHERE secret_hash = ?", hashed(secret))), None)

    def remove(self, token_id: str) -> None:
        with self._accounts.open() as db:
            db.execute("DELETE FROM api_tokens WHERE id = ?", (token_id,))

    def _select(self, clause: str, *values: str) -> list[ApiToken]:
        if not self._accounts.exists():
            return []
        with self._accounts.open() as db:
            return [
                ApiToken(*row) for row in db.execute(f"SELECT {_COLUMNS} FROM api_tokens {clause}", values)
            ]
