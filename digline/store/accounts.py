"""People, their roles in each tenant, and their sessions. Secrets are kept only as hashes."""

import hashlib
import secrets
import sqlite3
import time
from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from digline.core.refusals import Conflict
from digline.core.wording import say
from digline.store.database import database

Role = Literal["reader", "house", "owner"]

SESSION_SECONDS = 8 * 3600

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
    ]
]


@dataclass(frozen=True, slots=True)
class Account:
    name: str
    locale: str | None
    roles: Mapping[str, Role]  # by tenant


class Accounts:
    def __init__(self, path: Path) -> None:
        self._path = path

    def any(self) -> bool:
        if not self._path.exists():
            return False
        with self._open() as db:
            return db.execute("SELECT 1 FROM accounts").fetchone() is not None

    def find(self, name: str) -> Account | None:
        if not self._path.exists():
            return None
        with self._open() as db:
            return _account(db, name)

    def create(
        self, name: str, password_hash: str | None, locale: str | None, roles: Mapping[str, Role]
    ) -> None:
        with self._open() as db:
            db.execute("BEGIN IMMEDIATE")
            if _account(db, name):
                raise Conflict(say("{path} exists already.", path=name))
            db.execute("INSERT INTO accounts VALUES (?, ?, ?)", (name, password_hash, locale))
            db.executemany("INSERT INTO roles VALUES (?, ?, ?)", [(name, *held) for held in roles.items()])

    def grant(self, name: str, tenant: str, role: Role, locale: str | None) -> None:
        with self._open() as db:
            db.execute("BEGIN IMMEDIATE")
            # Were this to replace a role, adding a second person under a taken name would change the first.
            if not db.execute("INSERT OR IGNORE INTO roles VALUES (?, ?, ?)", (name, tenant, role)).rowcount:
                raise Conflict(
                    say("{name} has a role in {tenant} already.", name=name, tenant=tenant),
                    say("Choose another name."),
                )
            db.execute("UPDATE accounts SET locale = coalesce(?, locale) WHERE name = ?", (locale, name))

    def password_hash(self, name: str) -> str | None:
        with self._open() as db:
            row = db.execute("SELECT password_hash FROM accounts WHERE name = ?", (name,)).fetchone()
        return row[0] if row else None

    def open_session(self, name: str) -> str:
        secret, now = secrets.token_urlsafe(32), time.time()
        with self._open() as db:
            db.execute("DELETE FROM sessions WHERE expires_at <= ?", (now,))
            db.execute(
                "INSERT INTO sessions VALUES (?, ?, ?)", (_hashed(secret), name, now + SESSION_SECONDS)
            )
        return secret

    def in_session(self, secret: str) -> Account | None:
        with self._open() as db:
            query = "SELECT account FROM sessions WHERE secret_hash = ? AND expires_at > ?"
            row = db.execute(query, (_hashed(secret), time.time())).fetchone()
            return _account(db, row[0]) if row else None

    def close_session(self, secret: str) -> None:
        with self._open() as db:
            db.execute("DELETE FROM sessions WHERE secret_hash = ?", (_hashed(secret),))

    def _open(self) -> AbstractContextManager[sqlite3.Connection]:
        return database(self._path, _MIGRATIONS)


def _account(db: sqlite3.Connection, name: str) -> Account | None:
    row = db.execute("SELECT name, locale FROM accounts WHERE name = ?", (name,)).fetchone()
    if row is None:
        return None
    return Account(
        row[0], row[1], dict(db.execute("SELECT tenant, role FROM roles WHERE account = ?", (name,)))
    )


def _hashed(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
