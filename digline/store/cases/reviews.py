"""What people found of a run's answers: right or wrong. A review is added to, and never rewritten."""

import sqlite3
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager
from typing import NamedTuple

from digline.core.validation import storable
from digline.store.base.database import compact, database, database_or_empty
from digline.store.base.layout import PersonalArea, StoredSuite
from digline.store.base.personal_data import CaseData, Erasure, Name, PersonalData, TextData

_MIGRATIONS = [
    [
        """CREATE TABLE reviews (
            number INTEGER PRIMARY KEY, run TEXT NOT NULL, case_id TEXT NOT NULL, answer TEXT NOT NULL,
            is_right INTEGER NOT NULL, remark TEXT NOT NULL, author TEXT NOT NULL, at TEXT NOT NULL
        )""",
        "CREATE INDEX reviews_by_case ON reviews (case_id)",
        """CREATE TABLE checks (
            review INTEGER NOT NULL REFERENCES reviews ON DELETE CASCADE,
            identity TEXT NOT NULL, name TEXT NOT NULL, passed INTEGER NOT NULL
        )""",
        "CREATE INDEX checks_by_review ON checks (review)",
    ]
]
_FIELDS = "run, case_id, answer, is_right, remark, author, at"
# One answer to one case counts once, however many runs gave it: as it was last reviewed, and as the check
# judged it at first, before it may have been told to accept it.
_AGREEMENT = """
    SELECT name, sum(is_right), sum(NOT is_right), sum(is_right AND NOT passed), sum(passed AND NOT is_right)
    FROM (SELECT min(number), case_id, answer, identity, name, passed
          FROM reviews JOIN checks ON review = number GROUP BY case_id, answer, identity)
    JOIN (SELECT max(number), case_id, answer, is_right FROM reviews GROUP BY case_id, answer)
    USING (case_id, answer)
    GROUP BY identity, name"""


class Review(NamedTuple):
    """`answer` is a digest of the one that was read, and of what was asked."""

    run: str
    case_id: str
    answer: str
    is_right: bool
    remark: str
    by: str
    at: str


class CheckOnAnswer(NamedTuple):
    identity: str
    name: str
    passed: bool


class Agreement(NamedTuple):
    """How one check judged the answers that were reviewed as right, and as wrong."""

    name: str
    right: int
    wrong: int
    right_failed: int
    wrong_passed: int

    @property
    def reviewed(self) -> int:
        return self.right + self.wrong

    @property
    def agreed(self) -> int:
        return self.reviewed - self.right_failed - self.wrong_passed


class _Reviews(PersonalArea):
    def personal_data(self, suite: StoredSuite) -> Iterator[PersonalData]:
        with _if_any(suite) as db:
            for case_id, remark in db.execute("SELECT case_id, remark FROM reviews"):
                yield from (CaseData(case_id), TextData("reason", remark))

    def erase(self, suite: StoredSuite, erasure: Erasure) -> None:
        with _if_any(suite) as db:
            db.execute("BEGIN IMMEDIATE")
            db.executemany(
                "DELETE FROM reviews WHERE case_id = ?", [(storable(id),) for id in erasure.tokens]
            )
            for number, remark in db.execute("SELECT number, remark FROM reviews").fetchall():
                if erasure.mentions(remark):
                    struck = erasure.mentions.strike(remark)
                    db.execute("UPDATE reviews SET remark = ? WHERE number = ?", (struck, number))
            compact(db)

    def names(self, suite: StoredSuite, leaving_out: Collection[str]) -> set[Name]:
        """The house is shown each check by its token."""
        with _if_any(suite) as db:
            rows = db.execute("SELECT DISTINCT run, name FROM reviews JOIN checks ON review = number")
            return {("check", name) for run, name in rows if run not in leaving_out}

    def remove_run(self, suite: StoredSuite, key: str) -> None:
        with _if_any(suite) as db:
            db.execute("DELETE FROM reviews WHERE run = ?", (storable(key),))


REVIEWS = _Reviews("{tenant}/reviews/{suite}.sqlite", version=len(_MIGRATIONS))


def add_review(suite: StoredSuite, review: Review, checks: Collection[CheckOnAnswer]) -> None:
    with database(REVIEWS.file(suite), _MIGRATIONS) as db:
        db.execute("BEGIN IMMEDIATE")
        values = [storable(value) if isinstance(value, str) else value for value in review]
        number = db.execute(f"INSERT INTO reviews ({_FIELDS}) VALUES (?, ?, ?, ?, ?, ?, ?)", values).lastrowid
        rows = [(number, storable(each.identity), storable(each.name), each.passed) for each in checks]
        db.executemany("INSERT INTO checks VALUES (?, ?, ?, ?)", rows)


def all_reviews(suite: StoredSuite) -> list[Review]:
    """Oldest first."""
    with _if_any(suite) as db:
        return [Review(*row) for row in db.execute(f"SELECT {_FIELDS} FROM reviews ORDER BY number")]


def reviews_of(suite: StoredSuite, case_id: str) -> list[Review]:
    """Newest first."""
    with _if_any(suite) as db:
        query = f"SELECT {_FIELDS} FROM reviews WHERE case_id = ? ORDER BY number DESC"
        return [Review(*row) for row in db.execute(query, (storable(case_id),))]


def agreement(suite: StoredSuite) -> list[Agreement]:
    with _if_any(suite) as db:
        return [Agreement(*row) for row in db.execute(_AGREEMENT)]


def _if_any(suite: StoredSuite) -> AbstractContextManager[sqlite3.Connection]:
    return database_or_empty(REVIEWS.file(suite), _MIGRATIONS)
