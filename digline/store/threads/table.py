"""What both files of threads have in common: records by subject, and when each thread was closed."""

import sqlite3
from abc import abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Generic, Literal, NamedTuple, Protocol, TypeVar

import msgspec

from digline.cases.stand_in_texts import texts_of, with_texts
from digline.core.perimeter.mentions import STRUCK, Mentions
from digline.core.threads import Subject
from digline.core.validation import storable
from digline.store.base.database import compact, database, database_or_empty
from digline.store.base.files import unreadable
from digline.store.base.layout import PersonalArea, StoredSuite
from digline.store.base.personal_data import Erasure, PersonalData, TextData

MIGRATIONS = [
    [
        """CREATE TABLE entries (
            number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, run TEXT NOT NULL, case_token TEXT NOT NULL,
            kind TEXT NOT NULL, at TEXT NOT NULL, record TEXT NOT NULL
        )""",
        "CREATE INDEX entries_by_subject ON entries (run, case_token, at, kind)",
        "CREATE INDEX entries_by_kind ON entries (kind, at)",
        "CREATE TABLE closed (run TEXT, case_token TEXT, at TEXT NOT NULL, PRIMARY KEY (run, case_token))",
    ]
]
_HEADS = """SELECT run, case_token, max(entries.at), kind, coalesce(closed.at, '')
    FROM entries LEFT JOIN closed USING (run, case_token)"""


class _Entry(Protocol):
    @property
    def id(self) -> str: ...
    @property
    def kind(self) -> str: ...
    @property
    def at(self) -> str: ...


T = TypeVar("T", bound=_Entry)


class Head(NamedTuple):
    """The time and the kind of a thread's last entry. One that came after its closing has opened it again."""

    at: str
    kind: str
    closed_at: str

    @property
    def closed(self) -> bool:
        return self.closed_at >= self.at


class Table(Generic[T]):
    """Whatever gives several entries gives the oldest first."""

    def __init__(self, db: sqlite3.Connection, shape: type[T], path: Path) -> None:
        self._db, self._shape, self._path = db, shape, path

    def find(self, entry_id: str) -> tuple[Subject, T] | None:
        return next(self.where("id = ?", entry_id), None)

    def about(self, subject: Subject) -> list[T]:
        return [entry for _, entry in self.where("run = ? AND case_token = ?", *subject)]

    def where(self, condition: str = "1", *values: str) -> Iterator[tuple[Subject, T]]:
        """The rows are fetched at once, so that no half-read cursor holds a lock."""
        query = f"SELECT run, case_token, record FROM entries WHERE {condition} ORDER BY number"
        for run, case, record in self._db.execute(query, list(map(storable, values))).fetchall():
            try:
                yield Subject(run, case), msgspec.json.decode(record, type=self._shape)
            except (ValueError, TypeError) as error:
                raise unreadable(self._path, str(error)) from None

    def heads(self, run: str | None = None) -> dict[Subject, Head]:
        where, values = ("WHERE run = ?", [storable(run)]) if run else ("", [])
        rows = self._db.execute(f"{_HEADS} {where} GROUP BY run, case_token", values)
        return {Subject(run, case): Head(*head) for run, case, *head in rows}

    def put(self, subject: Subject, entry: T) -> None:
        self._db.execute(
            "REPLACE INTO entries VALUES ((SELECT number FROM entries WHERE id = ?), ?, ?, ?, ?, ?, ?)",
            (entry.id, entry.id, *subject, entry.kind, entry.at, msgspec.json.encode(entry).decode()),
        )

    def remove(self, entry_id: str) -> None:
        self._db.execute("DELETE FROM entries WHERE id = ?", (entry_id,))

    def close(self, subject: Subject, at: str) -> None:
        self._db.execute("REPLACE INTO closed VALUES (?, ?, ?)", (*subject, at))

    def remove_threads(self, column: Literal["run", "case_token"], values: Iterable[str]) -> None:
        rows = [(storable(value),) for value in values]
        for table in ("entries", "closed"):
            self._db.executemany(f"DELETE FROM {table} WHERE {column} = ?", rows)

    def compact(self) -> None:
        compact(self._db)


class ThreadArea(PersonalArea, Generic[T]):
    """A thread goes with its run, and with its case. Any other entry goes if it names who is erased."""

    shape: type[T]

    @abstractmethod
    def texts_in(self, entry: T) -> Iterable[str]: ...

    @abstractmethod
    def struck(self, entry: T, mentions: Mentions) -> T: ...

    @contextmanager
    def reading(self, suite: StoredSuite) -> Iterator[Table[T]]:
        with database_or_empty(self.file(suite), MIGRATIONS) as db:
            yield Table(db, self.shape, self.file(suite))

    @contextmanager
    def changing(self, suite: StoredSuite) -> Iterator[Table[T]]:
        """One transaction. The caller holds the suite's lock, or is inside `writing_run`."""
        with database(self.file(suite), MIGRATIONS) as db:
            db.execute("BEGIN IMMEDIATE")
            yield Table(db, self.shape, self.file(suite))

    def personal_data(self, suite: StoredSuite) -> Iterator[PersonalData]:
        with self.reading(suite) as table:
            for _, entry in table.where():
                yield from (TextData("reason", text) for text in self.texts_in(entry) if text)

    def erase(self, suite: StoredSuite, erasure: Erasure) -> None:
        if self.file(suite).exists():
            with self.changing(suite) as table:
                table.remove_threads("case_token", erasure.tokens.values())
                for subject, entry in table.where():
                    table.put(subject, self.struck(entry, erasure.mentions))
                table.compact()

    def remove_run(self, suite: StoredSuite, key: str) -> None:
        if self.file(suite).exists():
            with self.changing(suite) as table:
                table.remove_threads("run", [key])


def texts_in(kind: str, text: str) -> list[str]:
    return texts_of(text) if kind == "stand_in" and text else [text]


def strike(kind: str, text: str, mentions: Mentions) -> str:
    """A message that names a person goes whole, since the rest of it is about them too."""
    if not any(map(mentions, texts := texts_in(kind, text))):
        return text
    return with_texts(text, map(mentions.strike, texts)) if kind == "stand_in" else STRUCK
