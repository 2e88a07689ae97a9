"""Who did what in one tenant, in a chain of hashes that shows any later edit.

An entry names a case only by its token. What a person typed is kept apart, and the chain holds only a
salted digest of it, so that the text can be erased and the chain still verifies.
"""

import hashlib
import hmac
import json
import secrets
import sqlite3
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

from msgspec import structs

from digline.core.document.parts import Record
from digline.core.events import Erased, Event, Failed, stored_event
from digline.core.refusals import Refusal
from digline.core.validation import require_segment, storable
from digline.store.base.database import compact, database
from digline.store.base.files import unreadable
from digline.store.base.layout import PersonalArea, StoredSuite
from digline.store.base.personal_data import Erasure, PersonalData, TextData

_MIGRATIONS = [
    [
        """CREATE TABLE entries (
            number INTEGER PRIMARY KEY, at TEXT NOT NULL, actor TEXT NOT NULL, action TEXT NOT NULL,
            suite TEXT NOT NULL, run TEXT NOT NULL, details TEXT NOT NULL, text_digest TEXT NOT NULL,
            hash TEXT NOT NULL
        )""",
        "CREATE INDEX entries_by_action ON entries (action, suite, run)",
        "CREATE TABLE texts (number INTEGER PRIMARY KEY, salt TEXT NOT NULL, text TEXT NOT NULL)",
        "CREATE TRIGGER no_edit BEFORE UPDATE ON entries BEGIN SELECT RAISE(ABORT, 'append-only'); END",
        "CREATE TRIGGER no_removal BEFORE DELETE ON entries BEGIN SELECT RAISE(ABORT, 'append-only'); END",
    ]
]
_TEXTS = "SELECT number, text FROM texts JOIN entries USING (number) WHERE suite = ?"
_ROWS = "SELECT entries.*, salt, text FROM entries LEFT JOIN texts USING (number)"


class _Activity(PersonalArea):
    def personal_data(self, suite: StoredSuite) -> Iterator[PersonalData]:
        return (
            TextData("reason", text) for text in ActivityLog(suite.root, suite.tenant).reasons(suite.name)
        )

    def erase(self, suite: StoredSuite, erasure: Erasure) -> None:
        ActivityLog(suite.root, suite.tenant).record_erasure(suite.name, erasure)


ACTIVITY = _Activity("{tenant}/activity/activity.sqlite", version=len(_MIGRATIONS))


@dataclass(frozen=True, slots=True)
class Entry:
    """`action` and `details` are as they were stored, whether or not this release knows the event."""

    number: int
    at: str
    actor: str
    event: Event
    reason_erased: bool
    hash: str
    action: str
    details: Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class ChainCheck:
    """`head` is the hash of the last sound entry. `broken_at` is the number of the first that is not."""

    entries: int
    head: str
    broken_at: int | None = None


class Sought(NamedTuple):
    """What is empty narrows nothing. `until` is the first moment that is left out.

    A `case` keeps the entries that have that token, and the readings of `runs` and of pages without a run.
    """

    kinds: Collection[type[Event]] = ()
    actor: str = ""
    suite: str = ""
    since: str = ""
    until: str = ""
    case: str = ""
    runs: Collection[str] = ()

    def as_sql(self) -> tuple[str, list[str]]:
        tests = {
            "action IN (SELECT value FROM json_each(?))": self.kinds
            and json.dumps([k.action for k in self.kinds]),
            "actor = ? COLLATE NOCASE": self.actor,
            "suite = ?": self.suite,
            "at >= ?": self.since,
            "at < ?": self.until,
        }
        given = {test: [storable(str(value))] for test, value in tests.items() if value}
        if self.case:
            shown = """action IN ('read', 'downloaded') AND json_array_length(details, '$.cases') = 0
                AND run IN (SELECT value FROM json_each(?))"""
            given[f"(instr(details, ?) OR action = 'searched' OR {shown})"] = [
                self.case,
                json.dumps(["", *self.runs]),
            ]
        return f"WHERE {' AND '.join(given) or 1}", [value for each in given.values() for value in each]


class Link(Record, frozen=True):
    """An entry as the chain has it, for checking it away from the store."""

    number: int
    at: str
    actor: str
    action: str
    suite: str
    run: str
    details: str
    text_digest: str
    hash: str


class ActivityLog:
    def __init__(self, root: Path, tenant: str) -> None:
        self._path = ACTIVITY.at(root, require_segment("tenant", tenant))

    def record(self, event: Event, *, by: str, at: str) -> int:
        """Returns the entry's number."""
        with self._open() as db:
            db.execute("BEGIN IMMEDIATE")
            return _append(db, event, by, at)

    @contextmanager
    def recording(self, event: Event, *, by: str, at: str) -> Iterator[None]:
        """Around an act. A kill can leave an entry without its act, and never an act without its entry."""
        number = self.record(event, by=by, at=at)
        try:
            yield
        except Exception:
            with suppress(Refusal):
                self.record(Failed(suite=event.suite, run=event.run, entry=number), by=by, at=at)
            raise

    def record_erasure(self, suite: str, erasure: Erasure) -> None:
        """Also erases the reasons that mention them. An erasure that is finished twice is entered once."""
        with self._open() as db:
            db.execute("BEGIN IMMEDIATE")
            same = "SELECT 1 FROM entries WHERE action = ? AND suite = ? AND at = ?"
            if not db.execute(same, (Erased.action, suite, erasure.at)).fetchone():
                texts = tuple(
                    number for number, text in db.execute(_TEXTS, (suite,)) if erasure.mentions(text)
                )
                db.executemany("DELETE FROM texts WHERE number = ?", [(number,) for number in texts])
                event = Erased(
                    suite=suite,
                    cases=tuple(sorted(erasure.tokens.values())),
                    texts=texts,
                    receipt=erasure.receipt,
                )
                _append(db, event, erasure.by, erasure.at)
            compact(db)

    def reasons(self, suite: str) -> list[str]:
        return [text for _, text in self._select(_TEXTS, suite)]

    def count(self, kinds: Collection[type[Event]] = ()) -> int:
        return self.count_found(Sought(kinds))

    def entries(
        self, kinds: Collection[type[Event]] = (), *, start: int = 0, count: int = -1, **equal: str
    ) -> list[Entry]:
        """Newest first. No `kinds` means all, and `equal` narrows by `suite` or `run`."""
        where, values = _filter(kinds, equal)
        return self._entries(f"{_ROWS} {where} ORDER BY number DESC LIMIT ? OFFSET ?", *values, count, start)

    def found(self, sought: Sought, start: int = 0, count: int = -1) -> list[Entry]:
        """Newest first."""
        where, values = sought.as_sql()
        return self._entries(f"{_ROWS} {where} ORDER BY number DESC LIMIT ? OFFSET ?", *values, count, start)

    def count_found(self, sought: Sought) -> int:
        where, values = sought.as_sql()
        return sum(row[0] for row in self._select(f"SELECT count(*) FROM entries {where}", *values))

    def distinct(self, column: Literal["actor", "run"], sought: Sought) -> list[str]:
        where, values = sought.as_sql()
        return sorted(
            v for (v,) in self._select(f"SELECT DISTINCT {column} FROM entries {where}", *values) if v
        )

    def links(self, first: int, last: int) -> tuple[str, list[Link]]:
        """With the hash that comes before them."""
        rows = self._select(
            "SELECT * FROM entries WHERE number BETWEEN ? AND ? ORDER BY number", first - 1, last
        )
        links = [Link(*row) for row in rows]
        return (links[0].hash, links[1:]) if links and links[0].number < first else ("", links)

    def last_number(self) -> int:
        return sum(row[0] or 0 for row in self._select("SELECT max(number) FROM entries"))

    def after(self, number: int, count: int) -> list[Entry]:
        """Oldest first."""
        return self._entries(f"{_ROWS} WHERE number > ? ORDER BY number LIMIT ?", number, count)

    def holds(self, entry_hash: str) -> bool:
        return any(self._select("SELECT 1 FROM entries WHERE hash = ?", storable(entry_hash)))

    def check_chain(self) -> ChainCheck:
        count, head, textless = 0, "", set[int]()
        for *fields, stored_hash, salt, text in self._select(f"{_ROWS} ORDER BY number"):
            number, _, _, action, _, _, details, text_digest = fields
            forged_text = text is not None and _digest(str(salt), str(text)) != text_digest
            if number != count + 1 or forged_text or _link(head, fields) != stored_hash:
                return ChainCheck(count, head, count + 1)
            if text is None and text_digest:
                textless.add(number)
            if action == Erased.action:
                textless -= set(json.loads(details)["texts"])
            count, head = number, stored_hash
        return ChainCheck(count, head, min(textless, default=None))

    def _entries(self, query: str, *values: object) -> list[Entry]:
        try:
            return [_entry(row) for row in self._select(query, *values)]
        except (ValueError, TypeError) as error:
            raise unreadable(self._path, str(error)) from None

    def _select(self, query: str, *values: object) -> Iterator[Any]:
        if self._path.exists():
            with self._open() as db:
                yield from db.execute(query, values)

    def _open(self) -> AbstractContextManager[sqlite3.Connection]:
        return database(self._path, _MIGRATIONS)


def first_broken(previous: str, links: Iterable[Link]) -> int | None:
    for link in links:
        if (previous := _link(previous, list(structs.astuple(link)[:-1]))) != link.hash:
            return link.number
    return None


def _append(db: sqlite3.Connection, event: Event, by: str, at: str) -> int:
    last, head = db.execute("SELECT number, hash FROM entries ORDER BY number DESC").fetchone() or (0, "")
    salt, text = secrets.token_hex(16), storable(event.reason)
    fields = [
        last + 1,
        *map(storable, (at, by, event.action, event.suite, event.run)),
        json.dumps(event.details, sort_keys=True),
        _digest(salt, text) if text else "",
    ]
    db.execute("INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", (*fields, _link(head, fields)))
    if text:
        db.execute("INSERT INTO texts VALUES (?, ?, ?)", (last + 1, salt, text))
    return int(last + 1)


def _link(previous: str, fields: list[Any]) -> str:
    return hashlib.sha256(json.dumps([previous, *fields], default=repr).encode()).hexdigest()


def _digest(salt: str, text: str) -> str:
    return hmac.new(salt.encode(), text.encode(), "sha256").hexdigest()


def _filter(kinds: Collection[type[Event]], equal: Mapping[str, str]) -> tuple[str, list[str]]:
    tests = [f"action IN ({', '.join('?' * len(kinds))})"] if kinds else []
    tests += [f"{column} = ?" for column in equal]
    values = [*(kind.action for kind in kinds), *map(storable, equal.values())]
    return f"WHERE {' AND '.join(tests)}" if tests else "", values


def _entry(row: Any) -> Entry:
    number, at, actor, action, suite, run, stored, text_digest, entry_hash, _, text = row
    details = json.loads(stored)
    event = stored_event(action, suite, run, text or "", details)
    return Entry(number, at, actor, event, bool(text_digest) and text is None, entry_hash, action, details)
