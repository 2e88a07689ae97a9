"""A run's details: all that its document has no place for, in one SQLite file that can be read by case.

The file is never changed in place. It is written whole and then swapped in, like the document.
"""

import os
import sqlite3
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any, TypeVar

import msgspec
from msgspec import structs

from digline.core.comparison.edits import Fingerprints, RuleFingerprints
from digline.core.document.json_text import json_line
from digline.core.document.parts import CaseNote
from digline.core.phrases import say
from digline.core.refusals import Refusal, Unreadable
from digline.core.run_details import CaseDetails, Details, RunInfo
from digline.core.scores import Passages
from digline.core.validation import storable
from digline.store.base.database import fixed_database, in_memory, new_database
from digline.store.base.files import make_private, unreadable
from digline.store.base.layout import PersonalArea, StoredSuite
from digline.store.base.locks import exclusive_lock, refuse_to_wait, suite_lock
from digline.store.base.personal_data import CaseData, Erasure, Name, PersonalData, TextData, record, words_in
from digline.store.cache.memory import remembered
from digline.store.name_table.tokens import table_in_use
from digline.store.runs import earlier_details
from digline.store.runs.erased_details import erased_details, new_digests

T = TypeVar("T")

# The blobs are JSON. A large one comes last, so that it need not be read with the others.
_TABLES = [
    [
        "CREATE TABLE run (info BLOB, overlapped_by BLOB, rules BLOB, ancestors BLOB)",
        """CREATE TABLE cases (
            id TEXT NOT NULL UNIQUE, group_name TEXT, expected TEXT, digests BLOB, fields BLOB, passages BLOB
        )""",
    ]
]


class RunDetails:
    """Reads the details of one run. A run that another program stored has none, and all is then empty."""

    def __init__(self, suite: StoredSuite, key: str) -> None:
        self._suite, self._key = suite, key

    def info(self) -> RunInfo | None:
        """No verdict depends on it, so in a damaged file it counts as none."""
        with suppress(Unreadable):
            name = ("info", self._suite, self._key)
            return remembered(name, lambda: self._of_run("info", RunInfo), lambda info: 0)
        return None

    def rules(self) -> RuleFingerprints | None:
        return self._of_run("rules", RuleFingerprints)

    def ancestors(self) -> tuple[str, ...] | None:
        return self._of_run("ancestors", tuple[str, ...])

    def overlapped_by(self) -> tuple[str, ...]:
        return self._of_run("overlapped_by", tuple[str, ...]) or ()

    def fingerprints(self) -> Fingerprints | None:
        if (rules := self.rules()) is None:
            return None
        return Fingerprints(rules, dict(self._of_cases("digests", dict[str, str])))

    def notes(self) -> dict[str, CaseNote]:
        with self._open() as db:
            noted = "SELECT id, group_name, expected FROM cases WHERE coalesce(group_name, expected) NOT NULL"
            return {id: CaseNote(group, expected) for id, group, expected in db.execute(noted)}

    def digests(self, case_ids: Collection[str]) -> dict[str, dict[str, str]]:
        return dict(self._of_cases("digests", dict[str, str], case_ids))

    def fields(self, case_ids: Collection[str] | None = None) -> dict[str, dict[str, Any]]:
        return dict(self._of_cases("fields", dict[str, Any], case_ids))

    def passages(self, case_ids: Collection[str] | None = None) -> dict[str, Passages]:
        return dict(self._of_cases("passages", list[list[str]], case_ids))

    def whole(self) -> Details:
        with self._open() as db:
            cases = [CaseDetails(*row) for row in db.execute("SELECT * FROM cases")]
        info = self._of_run("info", RunInfo)
        return Details(info, self.rules(), cases, self.ancestors(), self.overlapped_by())

    def _of_run(self, column: str, shape: type[T]) -> T | None:
        if not (
            os.path.lexists(DETAILS.file(self._suite, self._key))
            or earlier_details.exist(self._suite, self._key)
        ):
            return None
        with self._open() as db:
            rows = db.execute(f"SELECT {column} FROM run WHERE {column} NOT NULL")
            return next((msgspec.json.decode(value, type=shape) for (value,) in rows), None)

    def _of_cases(
        self, column: str, shape: type[T], case_ids: Collection[str] | None = None
    ) -> list[tuple[str, T]]:
        query, decode = (
            f"SELECT id, {column} FROM cases WHERE {column} NOT NULL",
            msgspec.json.Decoder(shape).decode,
        )
        with self._open() as db:
            if case_ids is None:
                return [(id, decode(value)) for id, value in db.execute(query)]
            rows = (row for id in case_ids for row in db.execute(f"{query} AND id = ?", (storable(id),)))
            return [(id, decode(value)) for id, value in rows]

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        suite, key = self._suite, self._key
        path = DETAILS.file(suite, key)
        if not os.path.lexists(path) and earlier_details.exist(suite, key):
            with suppress(Refusal), exclusive_lock([suite], refuse_to_wait, seconds=0):
                migrate_details(suite, [key])
        if not os.path.lexists(path):
            # While the store is busy, or if it cannot be written, the earlier files are read as they are.
            earlier = earlier_details.read(suite, key)
            if not os.path.lexists(path):  # or a migration took some of them away meanwhile
                with in_memory(_TABLES) as db:
                    _fill(db, earlier)
                    yield db
                return
        try:
            with fixed_database(path, _TABLES) as db:
                yield db
        except (Unreadable, ValueError, TypeError) as error:
            raise _damaged(error if isinstance(error, Unreadable) else unreadable(path, str(error))) from None


def write_details(suite: StoredSuite, key: str, details: Details) -> None:
    table_in_use(suite)  # whose version keeps an earlier release away, before there is anything it would miss
    make_private(DETAILS.top(suite))
    with new_database(DETAILS.file(suite, key), _TABLES) as db:
        _fill(db, details)


def change_info(suite: StoredSuite, key: str, **changes: object) -> None:
    with suite_lock(suite):
        if (details := RunDetails(suite, key).whole()).info:
            write_details(suite, key, replace(details, info=structs.replace(details.info, **changes)))


def migrate_details(suite: StoredSuite, keys: Collection[str] | None = None) -> None:
    """Merge the files that earlier releases kept beside these runs. The caller has the suite alone.

    They go only once the details are on disk, and count for nothing from then on. So a kill loses nothing.
    """
    for key in earlier_details.keys(suite) if keys is None else keys:
        if not os.path.lexists(DETAILS.file(suite, key)):
            write_details(suite, key, earlier_details.read(suite, key))
        earlier_details.remove(suite, key)


class _DetailsArea(PersonalArea):
    def personal_data(self, suite: StoredSuite) -> Iterator[PersonalData]:
        for key in self._keys(suite):
            details = RunDetails(suite, key)
            whole, fields, passages = details.whole(), details.fields(), details.passages()
            if whole.info and whole.info.label:
                yield TextData("reason", whole.info.label)
            yield from (record(rule.settings) for rule in (whole.rules.rules if whole.rules else ()))
            yield from [record(whole.info.files)] if whole.info else ()
            for case in whole.cases:
                own = {
                    n: v for n, v in fields.get(case.id, {}).items() if n not in ("group", "label", "canary")
                }
                texts = [words_in(own.pop("expected", case.expected), keys=False)]
                texts += [words_in(each, keys=False) for each in (*own.values(), passages.get(case.id))]
                yield CaseData(case.id, texts, [own], case.group, asked="vars" in own or "turns" in own)

    def erase(self, suite: StoredSuite, erasure: Erasure) -> None:
        """A case's digests go too, as a guess at a field could be confirmed by them."""
        migrate_details(suite)
        keys = self.keys(suite)
        renewed = {
            key: new_digests(RunDetails(suite, key).whole(), erasure) for key in keys if erasure.struck
        }
        known = {old: new for each in renewed.values() for old, new in each.items()}
        # Those that show the most go last, so that after a kill they still show it.
        for key in sorted(keys, key=lambda key: len(renewed.get(key, ()))):
            before = RunDetails(suite, key).whole()
            if (after := erased_details(before, erasure, known)) != before:
                write_details(suite, key, after)

    def names(self, suite: StoredSuite, leaving_out: Collection[str]) -> set[Name]:
        """Pages give a token to each group."""
        notes = (RunDetails(suite, key).notes() for key in self._keys(suite) if key not in leaving_out)
        return {("group", note.group) for each in notes for note in each.values() if note.group}

    def remove_answers(self, suite: StoredSuite, key: str) -> None:
        if key in self._keys(suite):
            migrate_details(suite, [key])
            details = RunDetails(suite, key).whole()
            write_details(
                suite, key, replace(details, cases=[each.without_inputs() for each in details.cases])
            )

    def _keys(self, suite: StoredSuite) -> list[str]:
        return sorted({*self.keys(suite), *earlier_details.keys(suite)})


DETAILS = _DetailsArea("{tenant}/details/{suite}/{run}.sqlite", version=len(_TABLES))


def _fill(db: sqlite3.Connection, details: Details) -> None:
    of_run = (details.info, details.overlapped_by, details.rules, details.ancestors)
    db.execute("INSERT INTO run VALUES (?, ?, ?, ?)", [None if v is None else json_line(v) for v in of_run])
    db.executemany("INSERT INTO cases VALUES (?, ?, ?, ?, ?, ?)", details.cases)


def _damaged(refusal: Unreadable) -> Unreadable:
    if not refusal.cause:  # it is sound, and of a newer release
        return refusal
    fix = say(
        "Restore it from a backup. Or delete it, and then no edit to that run's cases or code will show."
    )
    return Unreadable(refusal.message, fix, cause=refusal.cause)
