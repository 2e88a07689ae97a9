"""The database of a suite's cases, as an area of the store.

A version stores only the cases that it changed, as their `revisions`. `cases` and `search` index the present.
"""

import json
import sqlite3
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial
from typing import Literal

from digline.cases.cells import mirrors
from digline.cases.derived_ids import asked_texts, derived_id
from digline.cases.stored_form import case_from_text, case_to_json, case_to_text
from digline.core.cases import Case, folded_name
from digline.core.identity import digest
from digline.core.perimeter.person import Person
from digline.core.spelling import plain
from digline.core.validation import storable
from digline.store.base.database import compact, database, database_or_empty
from digline.store.base.layout import PersonalArea, StoredSuite
from digline.store.base.personal_data import CaseData, Erasure, Name, PersonalData, TextData, words_in
from digline.store.name_table.erased_ids import forget_cases
from digline.store.name_table.table import open_table

State = Literal["in-use", "suspended", "removed"]

_MIGRATIONS = [
    [
        """CREATE TABLE versions (
            number INTEGER PRIMARY KEY, at TEXT NOT NULL, author TEXT NOT NULL, kind TEXT NOT NULL,
            reason TEXT NOT NULL, added INTEGER NOT NULL, changed INTEGER NOT NULL, removed INTEGER NOT NULL
        )""",
        """CREATE TABLE cases (
            place INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, version INTEGER NOT NULL,
            state TEXT NOT NULL, group_name TEXT, inputs TEXT
        )""",
        "CREATE INDEX cases_by_inputs ON cases (inputs)",
        "CREATE INDEX cases_by_group ON cases (group_name)",
        "CREATE INDEX cases_by_state ON cases (state)",
        # A null body is a removal.
        """CREATE TABLE revisions (
            place INTEGER NOT NULL REFERENCES cases ON DELETE CASCADE, version INTEGER NOT NULL, body TEXT,
            PRIMARY KEY (place, version)
        )""",
        "CREATE INDEX revisions_by_version ON revisions (version, place)",
        # How many present cases have each state, group and variable, so that no page has to count.
        """CREATE TABLE tallies (
            kind TEXT NOT NULL, name TEXT NOT NULL, n INTEGER NOT NULL, UNIQUE (kind, name)
        )""",
        # What a column was last imported as, by a digest of its name.
        "CREATE TABLE columns (name TEXT PRIMARY KEY, role TEXT NOT NULL)",
        "CREATE VIRTUAL TABLE search USING fts5(words, tokenize = 'trigram case_sensitive 1')",
    ]
]
_NO_TEXTS = ("id", "group", "label", "canary")
_REVISIONS = "SELECT id, body FROM revisions JOIN cases USING (place) WHERE body IS NOT NULL"
_EVER_IN_A_GROUP = (
    "SELECT DISTINCT id FROM revisions JOIN cases USING (place) WHERE json_extract(body, '$.group') = ?"
)
# The newest version that was made before a time: it was in force then, and so is kept.
_FLOOR = "SELECT coalesce(max(number), 0) FROM versions WHERE at < ?"


class _StoredCases(PersonalArea):
    def personal_data(self, suite: StoredSuite) -> Iterator[PersonalData]:
        with case_database(suite) as db:
            for case_id, body in db.execute(_REVISIONS):
                case = case_from_text(body)
                yield CaseData(
                    case_id,
                    [texts_of(case)],
                    [dict(case.vars), case.metadata, case.column_notes],
                    case.group,
                    asked=True,
                )
            yield from (TextData("reason", reason) for (reason,) in db.execute("SELECT reason FROM versions"))

    def erase(self, suite: StoredSuite, erasure: Erasure) -> None:
        with case_database(suite) as db:
            db.execute("BEGIN IMMEDIATE")
            for case_id, token in erasure.tokens.items():
                bodies = db.execute(f"{_REVISIONS} AND id = ?", (storable(case_id),)).fetchall()
                _forget_inputs(suite, [case_from_text(body) for _, body in bodies], token)
                _delete(db, case_id)
            for case_id in erasure.struck:
                _rewrite(db, case_id, partial(_struck, erasure.person))
            for label in erasure.groups:
                for (case_id,) in db.execute(_EVER_IN_A_GROUP, (label,)).fetchall():
                    _rewrite(db, case_id, partial(_regrouped, erasure.groups))
            for number, reason in db.execute("SELECT number, reason FROM versions").fetchall():
                if erasure.mentions(reason):
                    struck = erasure.mentions.strike(reason)
                    db.execute("UPDATE versions SET reason = ? WHERE number = ?", (struck, number))
            _leave_no_trace(db)

    def names(self, suite: StoredSuite, leaving_out: Collection[str]) -> set[Name]:
        with case_database(suite) as db:
            groups = db.execute("SELECT 'group', name FROM tallies WHERE kind = 'group'")
            return {*db.execute("SELECT 'case', id FROM cases"), *groups}

    def prune_versions(self, suite: StoredSuite, before: str, *, dry_run: bool) -> int:
        with case_database(suite) as db:
            db.execute("BEGIN IMMEDIATE")
            (floor,) = db.execute(_FLOOR, (before,)).fetchone()
            (older,) = db.execute("SELECT count(*) FROM versions WHERE number < ?", (floor,)).fetchone()
            if older and not dry_run:
                db.execute("DELETE FROM versions WHERE number < ?", (floor,))
                db.execute(
                    """DELETE FROM revisions AS old WHERE version < :floor AND EXISTS (SELECT * FROM revisions
                       WHERE place = old.place AND version > old.version AND version <= :floor)""",
                    {"floor": floor},
                )
                gone = "SELECT id FROM cases WHERE state = 'removed' AND version <= ?"
                for (case_id,) in db.execute(gone, (floor,)).fetchall():
                    _delete(db, case_id)
                _leave_no_trace(db)
        return int(older)


STORED_CASES = _StoredCases("{tenant}/cases/{suite}.sqlite", version=len(_MIGRATIONS))


def case_database(suite: StoredSuite, *, create: bool = False) -> AbstractContextManager[sqlite3.Connection]:
    path = STORED_CASES.file(suite)
    return database(path, _MIGRATIONS) if create else database_or_empty(path, _MIGRATIONS)


def texts_of(case: Case) -> str:
    """All that it says, apart from its id and its group."""
    own = {name: value for name, value in case_to_json(case).items() if name not in _NO_TEXTS}
    return words_in(own, keys=False)


def inputs_key(texts: Sequence[str]) -> str:
    """What the name table keeps a digest of, to know an erased case that comes back without its id."""
    return f"\x1finputs {digest(texts)}"


def column_key(name: str) -> str:
    """A file with no header has a person's words there."""
    return digest(folded_name(name))


def tallies_of(case: Case | None) -> list[tuple[str, str]]:
    if case is None:
        return []
    variables = (("mirror" if mirrors(case, name) else "variable", storable(name)) for name in case.vars)
    named = [("state", state_of(case)), *variables]
    return [*named, ("group", case.group)] if case.group else named


def state_of(case: Case | None) -> State:
    return "removed" if case is None else "suspended" if case.suspended else "in-use"


def add_to_tallies(db: sqlite3.Connection, amounts: Mapping[tuple[str, str], int]) -> None:
    db.executemany(
        "INSERT INTO tallies VALUES (?, ?, ?) ON CONFLICT (kind, name) DO UPDATE SET n = n + excluded.n",
        [(*key, amount) for key, amount in amounts.items() if amount],
    )
    db.execute("DELETE FROM tallies WHERE n = 0")


def _delete(db: sqlite3.Connection, case_id: str) -> None:
    present = "SELECT place, body FROM cases JOIN revisions USING (place, version) WHERE id = ?"
    for place, body in db.execute(present, (storable(case_id),)).fetchall():
        add_to_tallies(db, dict.fromkeys(tallies_of(body and case_from_text(body)), -1))
        db.execute("DELETE FROM search WHERE rowid = ?", (place,))
        db.execute("DELETE FROM cases WHERE place = ?", (place,))


def search_words_of(case: Case) -> str:
    return plain(storable(f"{case.id}\n{case.group or ''}\n{texts_of(case)}")).replace("\0", " ")


def _rewrite(db: sqlite3.Connection, case_id: str, change: Callable[[Case], Case]) -> None:
    """In every version, and without making one."""
    revisions = """SELECT place, revisions.version, body, revisions.version = cases.version
        FROM revisions JOIN cases USING (place) WHERE id = ? AND body IS NOT NULL
        ORDER BY revisions.version"""
    for place, version, body, is_present in db.execute(revisions, (storable(case_id),)).fetchall():
        case = change(before := case_from_text(body))
        revise = "UPDATE revisions SET body = ? WHERE place = ? AND version = ?"
        db.execute(revise, (case_to_text(case), place, version))
        db.execute("UPDATE search SET words = ? WHERE rowid = ?", (search_words_of(case), place))
        index = "UPDATE cases SET group_name = ?, inputs = ? WHERE place = ?"
        db.execute(index, (case.group, derived_id(case), place))
        if is_present:
            tallies = Counter(tallies_of(case))
            tallies.subtract(tallies_of(before))
            add_to_tallies(db, tallies)


def _struck(person: Person, case: Case) -> Case:
    fields = case_to_json(case)
    texts = {name: person.struck(value) for name, value in fields.items() if name not in _NO_TEXTS}
    return case_from_text(json.dumps(fields | texts))


def _regrouped(labels: Mapping[str, str], case: Case) -> Case:
    return replace(case, group=labels.get(case.group or "", case.group))


def _forget_inputs(suite: StoredSuite, revisions: list[Case], token: str) -> None:
    if keys := {inputs_key(texts): token for case in revisions if (texts := asked_texts(case))}:
        with open_table(suite) as (names, _):
            names.execute("BEGIN IMMEDIATE")
            forget_cases(names, keys)


def _leave_no_trace(db: sqlite3.Connection) -> None:
    """The index keeps the letters of a deleted row until it is built again."""
    db.execute("INSERT INTO search (search) VALUES ('rebuild')")
    compact(db)
