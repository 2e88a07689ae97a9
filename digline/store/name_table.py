"""The table that gives each name its token. It is the key to every projection, and never leaves."""

import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Literal

from digline.core.document.codec import to_json
from digline.core.document.parts import Record
from digline.core.perimeter.projection import TokenKind
from digline.core.refusals import Unreadable
from digline.core.wording import say
from digline.store.database import database
from digline.store.files import make_private, read_record, write_file
from digline.store.layout import StoredSuite

_MIGRATIONS = [
    [
        "CREATE TABLE identity (id TEXT NOT NULL)",
        """CREATE TABLE names (
            kind TEXT NOT NULL, token TEXT NOT NULL, text TEXT NOT NULL,
            PRIMARY KEY (kind, token), UNIQUE (kind, text)
        )""",
    ]
]


class _Witness(Record, frozen=True):
    """Kept in another folder, so that a lost table is noticed and not replaced by a new one."""

    witness_version: Literal[1]
    name_table: str


class Mint:
    """Gives a name its token, making one on first use."""

    def __init__(self, db: sqlite3.Connection, table_id: str) -> None:
        self.table_id = table_id
        self._db = db
        self._known: dict[tuple[str, str], str] = {}

    def __call__(self, kind: TokenKind, text: str, /) -> str:
        if (kind, text) not in self._known:
            self._known[kind, text] = self._find(kind, text) or self._make(kind, text)
        return self._known[kind, text]

    def _find(self, kind: TokenKind, text: str) -> str | None:
        row = self._db.execute("SELECT token FROM names WHERE kind = ? AND text = ?", (kind, text)).fetchone()
        return row[0] if row else None

    def _make(self, kind: TokenKind, text: str) -> str:
        if not self._db.in_transaction:
            self._db.execute("BEGIN IMMEDIATE")
            if raced := self._find(kind, text):
                return raced
        token = secrets.token_hex(8) if kind == "group_id" else _new_token()
        self._db.execute("INSERT INTO names VALUES (?, ?, ?)", (kind, token, text))
        return token


class Names:
    """Gives a token's name back."""

    def __init__(self, db: sqlite3.Connection, table_id: str) -> None:
        self.table_id = table_id
        self._db = db

    def __call__(self, kind: TokenKind, token: str, /) -> str | None:
        return self._texts.get((kind, token))

    @cached_property
    def _texts(self) -> dict[tuple[str, str], str]:
        return {(kind, token): text for kind, token, text in self._db.execute("SELECT * FROM names")}


@contextmanager
def minting(suite: StoredSuite) -> Iterator[Mint]:
    """New tokens are committed on leaving the block. Hand none of them out before that."""
    with _table(suite) as (db, table_id):
        yield Mint(db, table_id)


@contextmanager
def resolving(suite: StoredSuite) -> Iterator[Names]:
    with _table(suite) as (db, table_id):
        yield Names(db, table_id)


@contextmanager
def _table(suite: StoredSuite) -> Iterator[tuple[sqlite3.Connection, str]]:
    path, witness_file = suite.file("name-table", ".sqlite"), suite.file("name-table-id", ".json")
    witness = read_record(witness_file, _Witness)
    if witness and not path.exists():
        raise _lost(path, witness_file)
    with database(path, _MIGRATIONS) as db:
        if not witness:
            db.execute(
                "INSERT INTO identity SELECT ? WHERE NOT EXISTS (SELECT * FROM identity)", (_new_token(),)
            )
        table_id = next((row[0] for row in db.execute("SELECT id FROM identity")), "")
        if not witness:
            make_private(witness_file.parent)
            write_file(witness_file, to_json(_Witness(1, table_id)))
        elif table_id != witness.name_table:
            raise _lost(path, witness_file)
        yield db, table_id


def _lost(path: Path, witness_file: Path) -> Unreadable:
    return Unreadable(
        say("The name table {path} is missing, or is not the one that was in use.", path=path.name),
        say(
            "Restore it from a backup. "
            "To start a new one, which no earlier projection will match, delete {path}.",
            path=f"{witness_file.parent.name}/{witness_file.name}",
        ),
    )


def _new_token() -> str:
    return secrets.token_urlsafe(16)
