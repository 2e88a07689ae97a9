"""Reading the stored cases: one, a page, a version, or what changed."""

import re
import sqlite3
from collections.abc import Container, Iterator
from contextlib import contextmanager
from typing import Any, Literal, NamedTuple, cast

from digline.cases.stored_form import case_from_text, is_same
from digline.core.cases import Case
from digline.core.phrases import say
from digline.core.refusals import NotFound
from digline.core.spelling import plain
from digline.core.validation import storable
from digline.store.base.layout import StoredSuite
from digline.store.cases.database import State, case_database, column_key

Kind = Literal["import", "edit", "review", "restore", "undo"]

MOST_COUNTED = 1000  # of the cases that match a search
_SHORTEST_INDEXED = 3

_BODY_AT = (
    "(SELECT body FROM revisions WHERE place = cases.place AND version <= ? ORDER BY version DESC LIMIT 1)"
)
# A removed case is shown as it last was.
_ENTRIES = """SELECT version, state,
    (SELECT body FROM revisions WHERE place = cases.place AND body IS NOT NULL ORDER BY version DESC LIMIT 1)
    FROM cases"""


class Version(NamedTuple):
    number: int
    at: str
    by: str
    kind: Kind
    reason: str
    added: int
    changed: int
    removed: int


class StoredCase(NamedTuple):
    """`version` is the last that changed it."""

    case: Case
    version: int
    state: State

    @property
    def present(self) -> Case | None:
        return None if self.state == "removed" else self.case


class Change(NamedTuple):
    """None is a case that is not there."""

    before: Case | None
    after: Case | None

    @property
    def case(self) -> Case:
        case = self.after or self.before
        assert case is not None
        return case


class Size(NamedTuple):
    """All that the house is told. Version 0 is a suite with no stored cases."""

    cases: int
    version: int


class Wanted(NamedTuple):
    """What is empty narrows nothing. Removed cases are found only by their state."""

    text: str = ""
    state: str = ""
    group: str = ""
    ids: Container[str] | None = None


class StoredCases:
    """All that is read through one of these is of the same moment."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def size(self) -> Size:
        version = self._one("SELECT coalesce(max(number), 0) FROM versions")
        return Size(sum(self.tally("state").values()), version)

    def tally(self, kind: Literal["state", "group", "variable", "mirror"]) -> dict[str, int]:
        """In the order in which they first came. A mirror is the variable that a field was read from."""
        return dict(self._db.execute("SELECT name, n FROM tallies WHERE kind = ? ORDER BY rowid", (kind,)))

    def role_of(self, column: str) -> str | None:
        """What a column of this name was last imported as."""
        return cast(str | None, self._one("SELECT role FROM columns WHERE name = ?", column_key(column)))

    def find(self, case_id: str) -> StoredCase | None:
        return next(iter(self._entries("WHERE id = ?", storable(case_id))), None)

    def asking(self, derived: str) -> list[StoredCase]:
        """Those whose inputs would give this id today."""
        return self._entries("WHERE inputs = ? ORDER BY place", derived)

    def ids(self) -> list[str]:
        return [
            id for (id,) in self._db.execute("SELECT id FROM cases WHERE state != 'removed' ORDER BY place")
        ]

    def at(self, number: int) -> list[Case]:
        self.version(number)
        bodies = self._db.execute(f"SELECT {_BODY_AT} FROM cases ORDER BY place", (number,))
        return [case_from_text(body) for (body,) in bodies if body]

    def as_seen(self, stored: StoredCase, number: int) -> Case:
        """What a form that was opened at that version showed, even of a removed case."""
        query = """SELECT body FROM revisions JOIN cases USING (place)
            WHERE id = ? AND revisions.version <= ? AND body IS NOT NULL ORDER BY revisions.version DESC"""
        return _case(self._one(query, stored.case.id, number)) or stored.case

    def history(self, case_id: str) -> list[tuple[int, Case | None]]:
        """Each version that changed it, oldest first, and what that made of it."""
        query = """SELECT revisions.version, body FROM revisions JOIN cases USING (place)
            WHERE id = ? ORDER BY revisions.version"""
        return [(number, _case(body)) for number, body in self._db.execute(query, (storable(case_id),))]

    def matching(self, wanted: Wanted, start: int, count: int) -> tuple[list[StoredCase], int]:
        """And how many there are. Those of a search are counted only some way past this page."""
        source, order, values = self._source(wanted)
        most = max(MOST_COUNTED, start + count) + 1
        counting = f"SELECT count(*) FROM (SELECT 1 {source} LIMIT ?)"
        total = self.size().cases if wanted == Wanted() else self._one(counting, *values, most)
        if text := " ".join(plain(storable(wanted.text)).replace("\0", " ").split()):
            # The exact ones first: by the id, and among few, by whole words.
            whole = "*[^a-z0-9]" + re.sub(r"[*?[]", r"[\g<0>]", text) + "[^a-z0-9]*"
            order = (
                f"id = ? COLLATE NOCASE DESC, CASE WHEN ? THEN ' ' || words || ' ' GLOB ? END DESC, {order}"
            )
            values = [*values, storable(wanted.text), total <= MOST_COUNTED, whole]
        query = f"SELECT place {source} ORDER BY {order} LIMIT ? OFFSET ?"
        places = self._db.execute(query, (*values, count, start)).fetchall()
        return [self._entries("WHERE place = ?", place)[0] for (place,) in places], total

    def version(self, number: int) -> Version:
        if row := self._db.execute("SELECT * FROM versions WHERE number = ?", (number,)).fetchone():
            return Version(*row)
        raise NotFound(
            say("The stored cases have no version {number}.", number=str(number)),
            say("See those that are kept with: digline cases history"),
        )

    def versions(self, start: int = 0, count: int = -1) -> list[Version]:
        """Newest first."""
        query = "SELECT * FROM versions ORDER BY number DESC LIMIT ? OFFSET ?"
        return [Version(*row) for row in self._db.execute(query, (count, start))]

    def oldest_version(self) -> int:
        """Those before it were pruned."""
        return int(self._one("SELECT coalesce(min(number), 1) FROM versions"))

    def versions_of(self, case_id: str, count: int) -> list[Version]:
        query = """SELECT versions.* FROM cases JOIN revisions USING (place)
            JOIN versions ON number = revisions.version WHERE id = ? ORDER BY number DESC LIMIT ?"""
        return [Version(*row) for row in self._db.execute(query, (storable(case_id), count))]

    def changes_in(self, number: int, start: int, count: int) -> tuple[list[Change], int]:
        """And how many there still are: an erasure takes its cases out of every version."""
        query = f"""SELECT {_BODY_AT}, body FROM revisions AS own JOIN cases USING (place)
            WHERE own.version = ? ORDER BY place LIMIT ? OFFSET ?"""
        rows = self._db.execute(query, (number - 1, number, count, start))
        changes = [Change(_case(before), _case(after)) for before, after in rows if before or after]
        return changes, self._one("SELECT count(*) FROM revisions WHERE version = ?", number)

    def back_to(self, number: int) -> list[Change]:
        """What would make the present equal to that version."""
        self.version(number)
        query = f"""SELECT body, {_BODY_AT} FROM cases JOIN revisions USING (place, version)
            WHERE cases.version > ? ORDER BY place"""
        changes = (Change(*map(_case, row)) for row in self._db.execute(query, (number, number)))
        return [change for change in changes if not is_same(*change)]

    def _source(self, wanted: Wanted) -> tuple[str, str, list[object]]:
        words = plain(storable(wanted.text)).replace("\0", " ").split()
        indexed = ['"{}"'.format(word.replace('"', '""')) for word in words if len(word) >= _SHORTEST_INDEXED]
        conditions = [("state = ?", wanted.state) if wanted.state else ("state != ?", "removed")]
        conditions += [("group_name = ?", storable(wanted.group))] if wanted.group else []
        conditions += [("search MATCH ?", " ".join(indexed))] if indexed else []
        conditions += [("instr(words, ?)", word) for word in words if len(word) < _SHORTEST_INDEXED]
        where = " AND ".join(condition for condition, _ in conditions)
        if wanted.ids is not None:
            self._db.create_function("is_wanted", 1, wanted.ids.__contains__)
            where += " AND is_wanted(id)"
        tables, order = (
            ("search CROSS JOIN cases ON place = search.rowid", "search.rowid")
            if words
            else ("cases", "place")
        )
        return f"FROM {tables} WHERE {where}", order, [value for _, value in conditions]

    def _entries(self, where: str, value: object) -> list[StoredCase]:
        rows = self._db.execute(f"{_ENTRIES} {where}", (value,))
        return [StoredCase(case_from_text(body), version, state) for version, state, body in rows]

    def _one(self, query: str, *values: object) -> Any:
        return next((row[0] for row in self._db.execute(query, values)), None)


@contextmanager
def reading_cases(suite: StoredSuite) -> Iterator[StoredCases]:
    with case_database(suite) as db:
        db.execute("BEGIN")
        yield StoredCases(db)


def none_stored(suite: StoredSuite) -> NotFound:
    return NotFound(
        say("The store holds no cases of {tenant}/{name}.", tenant=suite.tenant, name=suite.name),
        say("Upload them in the dashboard, or use: digline cases import FILE"),
    )


def _case(body: str | None) -> Case | None:
    return case_from_text(body) if body else None
