"""Who did what in one tenant, in a chain of hashes that shows any later edit.

An entry names a case only by its token. What a person typed is kept apart, and the chain holds only a
salted digest of it, so that the text can be erased and the chain still verifies.
"""

import hashlib
import hmac
import json
import secrets
import sqlite3
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from digline.core.refusals import Refusal
from digline.store.database import compact, database, storable
from digline.store.files import unreadable
from digline.store.layout import activity_file

Action = Literal[
    "signed_in", "sign_in_failed", "signed_out",
    "read", "downloaded", "resolved", "searched", "projected",
    "promoted", "decided",
    "erased", "deleted", "pruned",
    "role_set", "role_removed", "password_set", "sessions_ended", "token_created", "token_revoked",
    "failed",
]  # fmt: skip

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


@dataclass(frozen=True, slots=True)
class Event:
    """Only `text` may hold the owner's words."""

    at: str
    actor: str
    action: Action
    suite: str = ""
    run: str = ""
    details: Mapping[str, Any] = field(default_factory=dict)
    text: str = ""


@dataclass(frozen=True, slots=True)
class Entry:
    number: int
    event: Event
    text_erased: bool
    hash: str


@dataclass(frozen=True, slots=True)
class Audit:
    """`head` is the hash of the last sound entry. `broken_at` is the number of the first that is not."""

    entries: int
    head: str
    broken_at: int | None = None


class ActivityLog:
    def __init__(self, root: Path, tenant: str) -> None:
        self._path = activity_file(root, tenant)

    def add(self, event: Event) -> int:
        with self._open() as db:
            db.execute("BEGIN IMMEDIATE")
            return _append(db, event, event.details)

    @contextmanager
    def entering(self, event: Event) -> Iterator[None]:
        """Around an act. A kill can leave an entry without its act, and never an act without its entry."""
        number = self.add(event)
        try:
            yield
        except Exception:
            with suppress(Refusal):
                self.add(replace(event, action="failed", details={"entry": number}, text=""))
            raise

    def add_erasure(self, event: Event, doomed: Callable[[str], bool]) -> None:
        """Also erases the suite's `doomed` texts. An erasure that is finished twice is entered once."""
        with self._open() as db:
            db.execute("BEGIN IMMEDIATE")
            same = "SELECT 1 FROM entries WHERE action = 'erased' AND suite = ? AND at = ?"
            if not db.execute(same, (event.suite, event.at)).fetchone():
                texts = [number for number, text in db.execute(_TEXTS, (event.suite,)) if doomed(text)]
                db.executemany("DELETE FROM texts WHERE number = ?", [(number,) for number in texts])
                _append(db, event, {**event.details, "texts": texts})
            compact(db)

    def texts(self, suite: str) -> list[str]:
        return [text for _, text in self._select(_TEXTS, suite)]

    def count(self, actions: Collection[Action] = ()) -> int:
        where, values = _filter(actions, {})
        return sum(row[0] for row in self._select(f"SELECT count(*) FROM entries {where}", *values))

    def entries(
        self, actions: Collection[Action] = (), *, start: int = 0, count: int = -1, **equal: str
    ) -> list[Entry]:
        """Newest first. `equal` narrows by `suite` or `run`."""
        where, values = _filter(actions, equal)
        query = f"{_ROWS} {where} ORDER BY number DESC LIMIT ? OFFSET ?"
        try:
            return [_entry(row) for row in self._select(query, *values, count, start)]
        except (ValueError, TypeError) as error:
            raise unreadable(self._path, str(error)) from None

    def holds(self, entry_hash: str) -> bool:
        return any(self._select("SELECT 1 FROM entries WHERE hash = ?", storable(entry_hash)))

    def audit(self) -> Audit:
        count, head, textless = 0, "", set[int]()
        for *fields, stored_hash, salt, text in self._select(f"{_ROWS} ORDER BY number"):
            number, _, _, action, _, _, details, text_digest = fields
            forged_text = text is not None and _digest(str(salt), str(text)) != text_digest
            if number != count + 1 or forged_text or _link(head, fields) != stored_hash:
                return Audit(count, head, count + 1)
            if text is None and text_digest:
                textless.add(number)
            if action == "erased":
                textless -= set(json.loads(details)["texts"])
            count, head = number, stored_hash
        return Audit(count, head, min(textless, default=None))

    def _select(self, query: str, *values: object) -> Iterator[Any]:
        if self._path.exists():
            with self._open() as db:
                yield from db.execute(query, values)

    def _open(self) -> AbstractContextManager[sqlite3.Connection]:
        return database(self._path, _MIGRATIONS)


def _append(db: sqlite3.Connection, event: Event, details: Mapping[str, Any]) -> int:
    last, head = db.execute("SELECT number, hash FROM entries ORDER BY number DESC").fetchone() or (0, "")
    salt, text = secrets.token_hex(16), storable(event.text)
    fields = [
        last + 1,
        *map(storable, (event.at, event.actor, event.action, event.suite, event.run)),
        json.dumps(details, sort_keys=True),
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


def _filter(actions: Collection[Action], equal: Mapping[str, str]) -> tuple[str, list[str]]:
    tests = [f"action IN ({', '.join('?' * len(actions))})"] if actions else []
    tests += [f"{column} = ?" for column in equal]
    return f"WHERE {' AND '.join(tests)}" if tests else "", [*actions, *map(storable, equal.values())]


def _entry(row: Any) -> Entry:
    number, at, actor, action, suite, run, details, text_digest, entry_hash, _, text = row
    event = Event(at, actor, action, suite, run, json.loads(details), text or "")
    return Entry(number, event, bool(text_digest) and text is None, entry_hash)
