"""Opening a SQLite file at its present version."""

import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from digline.core.phrases import say
from digline.core.refusals import Conflict, Unreadable
from digline.store.base.files import (
    LOCK_SECONDS,
    create_file,
    make_private,
    replacing,
    unreadable,
    unwritable,
)

# One list of statements for each version, oldest first. A released entry never changes.
Migrations = Sequence[Sequence[str]]

_NOT_WRITTEN = ("SQLITE_FULL", "SQLITE_READONLY", "SQLITE_IOERR_WRITE", "SQLITE_IOERR_FSYNC")


@contextmanager
def database(path: Path, migrations: Migrations) -> Iterator[sqlite3.Connection]:
    """A connection in autocommit mode. An open transaction is committed, or rolled back on an error."""
    make_private(path.parent)
    with (
        refusing(path),
        closing(sqlite3.connect(create_file(path), timeout=LOCK_SECONDS, isolation_level=None)) as db,
    ):
        db.execute("PRAGMA foreign_keys = ON")
        db.execute("PRAGMA secure_delete = ON")
        if _version(db) != len(migrations):
            _migrate(db, path, migrations)
        with db:
            yield db


@contextmanager
def refusing(path: Path) -> Iterator[None]:
    """Turn SQLite's complaint about this file into a refusal."""
    try:
        yield
    except sqlite3.DatabaseError as error:
        # Neither a wait nor a full disk must send anyone to restore a backup over a sound file.
        name = getattr(error, "sqlite_errorname", "")
        if name.startswith("SQLITE_BUSY"):
            raise Conflict(
                say("{path} is busy: another process is using it.", path=path.name),
                say("Try again when it has finished."),
            ) from None
        if name.startswith(_NOT_WRITTEN):
            raise unwritable(path, str(error), full=not name.startswith("SQLITE_READONLY")) from None
        raise unreadable(path, str(error)) from None


@contextmanager
def database_or_empty(path: Path, migrations: Migrations) -> Iterator[sqlite3.Connection]:
    """For reading, which makes no file: where there is none, the tables are empty."""
    with database(path, migrations) if os.path.lexists(path) else in_memory(migrations) as db:
        yield db


@contextmanager
def in_memory(migrations: Migrations) -> Iterator[sqlite3.Connection]:
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as db:
        _migrate(db, Path(), migrations)
        yield db


@contextmanager
def new_database(path: Path, migrations: Migrations, *, sync: bool = True) -> Iterator[sqlite3.Connection]:
    """For a file that is written whole, takes the place of any other, and is never changed."""
    with (
        replacing(path, sync=sync) as temporary,
        refusing(path),
        closing(
            sqlite3.connect(f"{temporary.absolute().as_uri()}?mode=rw", uri=True, isolation_level=None)
        ) as db,
    ):
        db.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
        _migrate(db, path, migrations)
        db.execute("BEGIN")
        yield db
        db.commit()


@contextmanager
def fixed_database(path: Path, migrations: Migrations) -> Iterator[sqlite3.Connection]:
    """Read what `new_database` wrote, which needs no lock."""
    address = f"{path.absolute().as_uri()}?mode=ro&immutable=1"
    with refusing(path), closing(sqlite3.connect(address, uri=True)) as db:
        if (version := _version(db)) != len(migrations):
            raise _newer(path) if version > len(migrations) else unreadable(path, "it has no version")
        yield db


def compact(db: sqlite3.Connection) -> None:
    """Commit, and write the file anew, so that no page holds anything of the rows that were removed."""
    db.commit()
    db.execute("VACUUM")


def _version(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def _migrate(db: sqlite3.Connection, path: Path, migrations: Migrations) -> None:
    with db:
        db.execute("BEGIN IMMEDIATE")
        version = _version(db)  # another process may have got here first
        if version > len(migrations):
            raise _newer(path)
        for statement in (statement for step in migrations[version:] for statement in step):
            db.execute(statement)
        db.execute(f"PRAGMA user_version = {len(migrations)}")


def _newer(path: Path) -> Unreadable:
    return Unreadable(say("{path} was written by a newer digline.", path=path.name), say("Upgrade digline."))
