"""Opening the table, and noticing when it is not the one that was in use."""

import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from digline.core.document.codec import to_json
from digline.core.document.parts import Record
from digline.core.phrases import say
from digline.core.refusals import Unreadable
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
    ],
    [
        "CREATE TABLE erased (digest TEXT PRIMARY KEY, token TEXT NOT NULL)",
        "CREATE INDEX erased_by_token ON erased (token)",
        "CREATE INDEX names_by_token ON names (token)",
        "CREATE TABLE erasure_key (key BLOB NOT NULL)",
    ],
]


class _Witness(Record, frozen=True):
    """Kept in another folder, so that a lost table is noticed and not replaced by a new one."""

    witness_version: Literal[1]
    name_table: str


@contextmanager
def open_table(suite: StoredSuite) -> Iterator[tuple[sqlite3.Connection, str]]:
    path, witness_file = _files(suite)
    witness = read_record(witness_file, _Witness)
    if witness and not path.exists():
        raise _lost(path, witness_file)
    with database(path, _MIGRATIONS) as db:
        if not witness:
            db.execute(
                "INSERT INTO identity SELECT ? WHERE NOT EXISTS (SELECT * FROM identity)", (new_token(),)
            )
        table_id = next((row[0] for row in db.execute("SELECT id FROM identity")), "")
        if not witness:
            make_private(witness_file.parent)
            write_file(witness_file, to_json(_Witness(1, table_id)))
        elif table_id != witness.name_table:
            raise _lost(path, witness_file)
        yield db, table_id


def has_table(suite: StoredSuite) -> bool:
    """Or had one: a table that was lost is refused when it is opened."""
    return any(path.exists() for path in _files(suite))


def new_token() -> str:
    return secrets.token_urlsafe(16)


def _files(suite: StoredSuite) -> tuple[Path, Path]:
    return suite.file("name-table", ".sqlite"), suite.file("name-table-id", ".json")


def _lost(path: Path, witness_file: Path) -> Unreadable:
    return Unreadable(
        say("The name table {path} is missing, or is not the one that was in use.", path=path.name),
        say(
            "Restore it from a backup. "
            "To start a new one, which no earlier projection will match, delete {path}.",
            path=f"{witness_file.parent.name}/{witness_file.name}",
        ),
    )
