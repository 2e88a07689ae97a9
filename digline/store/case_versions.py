"""Changing the stored cases. A version is one transaction, so a kill leaves the old one or the new."""

import os
import sqlite3
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from digline.cases.cells import as_read
from digline.cases.columns import Column
from digline.cases.derived_ids import derived_id
from digline.cases.stored_form import case_to_text
from digline.core.ceilings import CASES
from digline.core.events import CasesChanged
from digline.core.phrases import say
from digline.core.refusals import Refusal
from digline.core.validation import storable
from digline.store.activity_log import ActivityLog
from digline.store.base.layout import StoredSuite
from digline.store.cases.database import (
    add_to_tallies,
    case_database,
    column_key,
    search_words_of,
    state_of,
    tallies_of,
)
from digline.store.cases.queries import Change, Kind, StoredCases, Version
from digline.store.erasure.guards import writing_run
from digline.store.name_table.erased_ids import ErasedCases
from digline.store.name_table.tokens import minting

LONGEST_REASON = 2000

# Says what to change, from the cases as they are at that moment. It may refuse.
Planner = Callable[[StoredCases, ErasedCases], Sequence[Change]]


class Counts(NamedTuple):
    added: int
    changed: int
    removed: int


def counts_of(changes: Sequence[Change]) -> Counts:
    added, removed = sum(each.before is None for each in changes), sum(each.after is None for each in changes)
    return Counts(added, len(changes) - added - removed, removed)


def add_version(
    suite: StoredSuite,
    plan: Planner,
    *,
    kind: Kind,
    reason: str,
    by: str,
    at: str,
    columns: Sequence[Column] = (),
) -> Version | None:
    """None if there was nothing to change. `columns` are those of an imported file."""
    reason = typed_reason(reason)
    with writing_run(suite) as erased, case_database(suite, create=True) as db:
        db.execute("BEGIN IMMEDIATE")
        if not (changes := plan(present := StoredCases(db), erased)):
            return None
        size, counts = present.size(), counts_of(changes)
        CASES.require(size.cases + counts.added - counts.removed, say("The number of cases"), os.environ)
        version = Version(size.version + 1, at, storable(by), kind, reason, *counts)
        db.execute("INSERT INTO versions VALUES (?, ?, ?, ?, ?, ?, ?, ?)", version)
        _apply(db, version.number, changes)
        db.executemany(
            "REPLACE INTO columns VALUES (?, ?)", [(column_key(c.name), c.choice) for c in columns]
        )
        with minting(suite) as mint:
            tokens = (mint("case", changes[0].case.id),) if len(changes) == 1 else ()
        event = CasesChanged(
            suite=suite.name, reason=reason, cases=tokens, version=version.number, **counts._asdict()
        )
        with ActivityLog(suite.root, suite.tenant).recording(event, by=by, at=at):
            db.commit()
    return version


def typed_reason(text: str) -> str:
    if len(text) > LONGEST_REASON:
        raise Refusal(
            say(
                "{what} is over the limit of {most}.",
                what=say("The length of the reason"),
                most=LONGEST_REASON,
            ),
            say("Shorten the text, and send it again."),
        )
    return storable(as_read(text).strip())


def _apply(db: sqlite3.Connection, number: int, changes: Sequence[Change]) -> None:
    tallies = Counter[tuple[str, str]]()
    for change in changes:
        case = change.case
        db.execute(
            """INSERT INTO cases (id, version, state, group_name, inputs) VALUES (?, ?, ?, ?, ?)
               ON CONFLICT (id) DO UPDATE SET version = excluded.version, state = excluded.state,
               group_name = excluded.group_name, inputs = excluded.inputs""",
            (case.id, number, state_of(change.after), case.group, derived_id(case)),
        )
        (place,) = db.execute("SELECT place FROM cases WHERE id = ?", (case.id,)).fetchone()
        body = change.after and case_to_text(change.after)
        db.execute("INSERT INTO revisions VALUES (?, ?, ?)", (place, number, body))
        db.execute("REPLACE INTO search (rowid, words) VALUES (?, ?)", (place, search_words_of(case)))
        tallies.update(tallies_of(change.after))
        tallies.subtract(tallies_of(change.before))
    add_to_tallies(db, tallies)
