"""The table on disk: opening it, noticing when it is not the one that was in use, and removing from it."""

import secrets
import sqlite3
from collections.abc import Iterator, Mapping, Set
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from digline.core.document.json_text import to_json
from digline.core.document.parts import Record
from digline.core.phrases import say
from digline.core.refusals import Unreadable
from digline.store.base.database import compact, database
from digline.store.base.layout import PersonalArea, PlainArea, StoredSuite
from digline.store.base.personal_data import CaseData, Erasure, Name, PersonalData, record
from digline.store.name_table.erased_ids import ErasedCases, erased_in, forget_cases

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
    [],  # release 0.1 opens this table before it erases or backs up, and would pass over a run's details
]


class _NameTable(PersonalArea):
    def personal_data(self, suite: StoredSuite) -> Iterator[PersonalData]:
        names = stored_names(suite)
        yield from (CaseData(text) for kind, text in names if kind == "case")
        yield from (record(text) for kind, text in names if kind == "search")  # every erasure removes these

    def erase(self, suite: StoredSuite, erasure: Erasure) -> None:
        with open_table(suite) as (db, _):
            db.execute("BEGIN IMMEDIATE")
            forget_cases(db, erasure.tokens)
            relabel = "UPDATE OR REPLACE names SET text = ?2 WHERE kind = 'group' AND text = ?1"
            db.executemany(relabel, erasure.groups.items())
            compact(db)


# A new token changes nothing that was made before it, and one goes only with the files that have its name.
NAME_TABLE = _NameTable("{tenant}/name-table/{suite}.sqlite", version=len(_MIGRATIONS), watched=False)
# In another folder, so that a lost table is noticed and not replaced by a new one.
NAME_TABLE_ID = PlainArea("{tenant}/name-table-id/{suite}.json", version=1)


class _TableId(Record, frozen=True):
    witness_version: Literal[1]
    name_table: str


@contextmanager
def open_table(suite: StoredSuite) -> Iterator[tuple[sqlite3.Connection, str]]:
    path, id_file = NAME_TABLE.file(suite), NAME_TABLE_ID.file(suite)
    known = NAME_TABLE_ID.read(suite, _TableId)
    if known and not path.exists():
        raise _lost(path, id_file)
    with database(path, _MIGRATIONS) as db:
        if not known:
            db.execute(
                "INSERT INTO identity SELECT ? WHERE NOT EXISTS (SELECT * FROM identity)", (new_token(),)
            )
        table_id = next((row[0] for row in db.execute("SELECT id FROM identity")), "")
        if not known:
            NAME_TABLE_ID.write(suite, to_json(_TableId(1, table_id)))
        elif table_id != known.name_table:
            raise _lost(path, id_file)
        yield db, table_id


def has_table(suite: StoredSuite) -> bool:
    """Or had one: a table that was lost is refused when it is opened."""
    return NAME_TABLE.file(suite).exists() or NAME_TABLE_ID.file(suite).exists()


def new_token() -> str:
    return secrets.token_urlsafe(16)


def erased_cases(suite: StoredSuite) -> ErasedCases:
    if not has_table(suite):
        return ErasedCases()
    with open_table(suite) as (db, _):
        return erased_in(db)


def keyed_table(suite: StoredSuite) -> tuple[str, ErasedCases]:
    """The table's id, and the digests of its key. Either is made if it is not there yet."""
    with open_table(suite) as (db, table_id):
        forget_cases(db, {})
        return table_id, erased_in(db)


def block(suite: StoredSuite, tokens: Mapping[str, str]) -> None:
    """`tokens` is by digest."""
    with open_table(suite) as (db, _):
        db.executemany("INSERT OR IGNORE INTO erased VALUES (?, ?)", tokens.items())


def unblock(suite: StoredSuite, case_id: str) -> None:
    """The token stays an erased case's, under a digest of nothing."""
    with open_table(suite) as (db, _):
        unknown = "UPDATE erased SET digest = lower(hex(randomblob(32))) WHERE digest IN (?, ?)"
        db.execute(unknown, erased_in(db).digests(case_id))


def stored_names(suite: StoredSuite) -> set[Name]:
    if not has_table(suite):
        return set()
    with open_table(suite) as (db, _):
        return set(db.execute("SELECT kind, text FROM names"))


def remove_names(suite: StoredSuite, unused: Set[Name]) -> None:
    if unused:
        with open_table(suite) as (db, _):
            db.execute("BEGIN IMMEDIATE")
            db.executemany("DELETE FROM names WHERE kind = ? AND text = ?", unused)
            compact(db)


def _lost(path: Path, id_file: Path) -> Unreadable:
    return Unreadable(
        say("The name table {path} is missing, or is not the one that was in use.", path=path.name),
        say(
            "Restore it from a backup. "
            "To start a new one, which no earlier projection will match, delete {path}.",
            path=f"{id_file.parent.name}/{id_file.name}",
        ),
    )
