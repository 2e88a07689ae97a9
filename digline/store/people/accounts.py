"""People, their roles in each tenant, their sessions, and API tokens.

Whatever lets someone in is kept only as a hash.
"""

import hashlib
import secrets
import sqlite3
import time
from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import astuple, dataclass, field
from pathlib import Path

from digline.core.phrases import say
from digline.core.refusals import Conflict
from digline.core.roles import Role, TokenRight
from digline.core.validation import storable
from digline.store.base.database import database
from digline.store.base.layout import PlainArea

SESSION_SECONDS = 8 * 3600

_NEW_CONSENT_CODE = "lower(hex(randomblob(10)))"

_MIGRATIONS = [
    [
        "CREATE TABLE accounts (name TEXT PRIMARY KEY COLLATE NOCASE, password_hash TEXT, locale TEXT)",
        """CREATE TABLE roles (
            account TEXT NOT NULL COLLATE NOCASE REFERENCES accounts ON DELETE CASCADE,
            tenant TEXT NOT NULL, role TEXT NOT NULL, PRIMARY KEY (account, tenant)
        )""",
        """CREATE TABLE sessions (
            secret_hash TEXT PRIMARY KEY,
            account TEXT NOT NULL COLLATE NOCASE REFERENCES accounts ON DELETE CASCADE,
            expires_at REAL NOT NULL
        )""",
    ],
    [
        "ALTER TABLE accounts ADD COLUMN subject TEXT",
        "CREATE UNIQUE INDEX accounts_by_subject ON accounts (subject)",
        """CREATE TABLE api_tokens (
            id TEXT PRIMARY KEY, secret_hash TEXT NOT NULL UNIQUE, tenant TEXT NOT NULL, role TEXT NOT NULL,
            label TEXT NOT NULL, created_by TEXT NOT NULL, created_at TEXT NOT NULL, expires_at TEXT
        )""",
    ],
    [
        "ALTER TABLE accounts ADD COLUMN must_choose_password INTEGER NOT NULL DEFAULT 0",
        "ALTER TABLE accounts ADD COLUMN consent_code TEXT",
        "UPDATE accounts SET consent_code = lower(hex(randomblob(10)))",
        "ALTER TABLE api_tokens ADD COLUMN last_used_at TEXT",
        "CREATE TABLE token_forms (key_hash TEXT PRIMARY KEY)",
    ],
    ["ALTER TABLE api_tokens ADD COLUMN may_request INTEGER NOT NULL DEFAULT 0"],
    [
        """CREATE TABLE subscriptions (
            account TEXT NOT NULL COLLATE NOCASE REFERENCES accounts ON DELETE CASCADE, tenant TEXT NOT NULL,
            address TEXT NOT NULL, locale TEXT NOT NULL, interests TEXT NOT NULL,
            PRIMARY KEY (account, tenant)
        )"""
    ],
]
# For all tenants, none of whose names starts with a dot. It knows staff, and no case.
ACCOUNTS = PlainArea(".accounts/accounts.sqlite", version=len(_MIGRATIONS))

# Lets a secret scanner know one when it sees it.
_TOKEN_PREFIX = "dgl_"
_TOKEN_COLUMNS = "id, tenant, role, label, created_by, created_at, expires_at, last_used_at, may_request"


@dataclass(frozen=True, slots=True)
class Account:
    name: str
    locale: str | None
    roles: Mapping[str, Role]  # by tenant
    subject: str | None = None  # who it is to the identity provider, if it signs in there
    must_choose_password: bool = False  # someone else set the present one
    # The person gives it to another tenant's owner, to be added there. It lets nobody in.
    consent_code: str = field(default="", repr=False)

    @property
    def has_password(self) -> bool:
        return self.subject is None


class Accounts:
    def __init__(self, path: Path) -> None:
        self._path = path

    def exists(self) -> bool:
        return self._path.exists()

    def all(self, tenant: str | None = None) -> list[Account]:
        return [account for account in self._where("1 ORDER BY name") if tenant in (None, *account.roles)]

    def find(self, name: str) -> Account | None:
        return next(iter(self._where("name = ?", name)), None)

    def with_subject(self, subject: str) -> Account | None:
        return next(iter(self._where("subject = ?", subject)), None)

    def create(
        self,
        name: str,
        password_hash: str | None,
        locale: str | None,
        roles: Mapping[str, Role],
        subject: str | None = None,
        *,
        must_choose: bool = False,
    ) -> None:
        with self.open() as db:
            db.execute("BEGIN IMMEDIATE")
            insert = f"INSERT OR IGNORE INTO accounts VALUES (?, ?, ?, ?, ?, {_NEW_CONSENT_CODE})"
            if not db.execute(insert, (name, password_hash, locale, subject, must_choose)).rowcount:
                raise Conflict(say("The name {name} is taken.", name=name), say("Choose another name."))
            db.executemany("INSERT INTO roles VALUES (?, ?, ?)", [(name, *held) for held in roles.items()])

    def set_role(self, name: str, tenant: str, role: Role, locale: str | None = None) -> None:
        with self.open() as db:
            db.execute("BEGIN IMMEDIATE")
            db.execute("REPLACE INTO roles VALUES (?, ?, ?)", (name, tenant, role))
            db.execute("UPDATE accounts SET locale = coalesce(?, locale) WHERE name = ?", (locale, name))

    def remove_role(self, name: str, tenant: str) -> None:
        """An account goes with its last role, and its sessions with it."""
        with self.open() as db:
            db.execute("BEGIN IMMEDIATE")
            for table in ("roles", "subscriptions"):
                db.execute(f"DELETE FROM {table} WHERE account = ? AND tenant = ?", (name, tenant))
            db.execute(
                "DELETE FROM accounts WHERE name = ? AND name NOT IN (SELECT account FROM roles)", (name,)
            )

    def use_consent(self, name: str, code: str) -> bool:
        """Whether that is the account's code. It works once."""
        with self.open() as db:
            renew = (
                f"UPDATE accounts SET consent_code = {_NEW_CONSENT_CODE} WHERE name = ? AND consent_code = ?"
            )
            return bool(db.execute(renew, (storable(name), storable(code))).rowcount)

    def set_password(self, name: str, password_hash: str, *, must_choose: bool = False) -> None:
        """The sessions and the consent code go too: whoever knew the old password may hold them."""
        with self.open() as db:
            db.execute("BEGIN IMMEDIATE")
            db.execute(
                "UPDATE accounts SET password_hash = ?, must_choose_password = ?, "
                f"consent_code = {_NEW_CONSENT_CODE} WHERE name = ?",
                (password_hash, must_choose, name),
            )
            db.execute("DELETE FROM sessions WHERE account = ?", (name,))

    def password_hash(self, name: str) -> str | None:
        with self.open() as db:
            row = db.execute("SELECT password_hash FROM accounts WHERE name = ?", (name,)).fetchone()
        return row[0] if row else None

    def open_session(self, name: str) -> str:
        secret, now = secrets.token_urlsafe(32), time.time()
        with self.open() as db:
            db.execute("DELETE FROM sessions WHERE expires_at <= ?", (now,))
            db.execute(
                "INSERT INTO sessions VALUES (?, ?, ?)", (_hashed(secret), name, now + SESSION_SECONDS)
            )
        return secret

    def in_session(self, secret: str) -> Account | None:
        signed_in = "name = (SELECT account FROM sessions WHERE secret_hash = ? AND expires_at > ?)"
        return next(iter(self._where(signed_in, _hashed(secret), time.time())), None)

    def open_sessions(self, name: str) -> int:
        with self.open() as db:
            query = "SELECT count(*) FROM sessions WHERE account = ? AND expires_at > ?"
            return int(db.execute(query, (name, time.time())).fetchone()[0])

    def close_session(self, secret: str) -> None:
        with self.open() as db:
            db.execute("DELETE FROM sessions WHERE secret_hash = ?", (_hashed(secret),))

    def close_sessions(self, name: str) -> None:
        with self.open() as db:
            db.execute("DELETE FROM sessions WHERE account = ?", (name,))

    def open(self) -> AbstractContextManager[sqlite3.Connection]:
        return database(self._path, _MIGRATIONS)

    def _where(self, condition: str, *values: str | float) -> list[Account]:
        if not self.exists():
            return []
        with self.open() as db:
            columns = "name, locale, subject, must_choose_password, consent_code"
            query = f"SELECT {columns} FROM accounts WHERE {condition}"
            rows = db.execute(query, [storable(v) if isinstance(v, str) else v for v in values]).fetchall()
            roles = "SELECT tenant, role FROM roles WHERE account = ?"
            return [
                Account(name, locale, dict(db.execute(roles, (name,))), subject, bool(must_choose), code)
                for name, locale, subject, must_choose, code in rows
            ]


def _hashed(secret: str) -> str:
    """These secrets are long and random, so a quick hash keeps them as well as a slow one."""
    return hashlib.sha256(storable(secret).encode()).hexdigest()


@dataclass(frozen=True, slots=True)
class ApiToken:
    id: str
    tenant: str
    role: Role
    label: str
    created_by: str
    created_at: str
    expires_at: str | None
    last_used_at: str | None = None
    may_request: bool = False

    @property
    def rights(self) -> frozenset[TokenRight]:
        return frozenset({"read", "request"} if self.may_request else {"read"})

    def expired(self, now: str) -> bool:
        return self.expires_at is not None and self.expires_at <= now


class ApiTokens:
    def __init__(self, accounts: Accounts) -> None:
        self._accounts = accounts

    def add(self, token: ApiToken) -> str:
        """Returns the secret, which is never seen again."""
        secret = f"{_TOKEN_PREFIX}{token.id}_{secrets.token_urlsafe(32)}"
        values = [storable(value) if isinstance(value, str) else value for value in astuple(token)]
        with self._accounts.open() as db:
            db.execute(
                f"INSERT INTO api_tokens ({_TOKEN_COLUMNS}, secret_hash) VALUES ({'?, ' * len(values)}?)",
                (*values, _hashed(secret)),
            )
        return secret

    def all(self, tenant: str | None = None) -> list[ApiToken]:
        return [token for token in self._select("ORDER BY created_at") if tenant in (None, token.tenant)]

    def with_secret(self, secret: str) -> ApiToken | None:
        return next(iter(self._select("WHERE secret_hash = ?", _hashed(secret))), None)

    def note_use(self, token_id: str, at: str) -> None:
        with self._accounts.open() as db:
            db.execute("UPDATE api_tokens SET last_used_at = ? WHERE id = ?", (at, token_id))

    def claim_form(self, key: str) -> bool:
        """Whether this is the first time that the form with that key asks for a token."""
        with self._accounts.open() as db:
            return bool(db.execute("INSERT OR IGNORE INTO token_forms VALUES (?)", (_hashed(key),)).rowcount)

    def remove(self, token_id: str) -> None:
        with self._accounts.open() as db:
            db.execute("DELETE FROM api_tokens WHERE id = ?", (token_id,))

    def _select(self, clause: str, *values: str) -> list[ApiToken]:
        if not self._accounts.exists():
            return []
        with self._accounts.open() as db:
            return [
                ApiToken(*row)
                for row in db.execute(f"SELECT {_TOKEN_COLUMNS} FROM api_tokens {clause}", values)
            ]
