"""A suite's requests, open and ended."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import msgspec
from msgspec.structs import replace

from digline.core.phrases import say
from digline.core.refusals import NotFound
from digline.core.requests import MOVES, Origin, Request
from digline.core.validation import storable
from digline.store.base.database import compact, database, database_or_empty
from digline.store.base.files import unreadable
from digline.store.base.layout import PersonalArea, StoredSuite
from digline.store.base.personal_data import Erasure, PersonalData, TextData
from digline.store.runs.documents import run_file

_MIGRATIONS = [
    [
        """CREATE TABLE requests (
            number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, state TEXT NOT NULL, origin TEXT NOT NULL,
            commit_id TEXT NOT NULL, tree TEXT NOT NULL, run TEXT NOT NULL, record BLOB NOT NULL
        )""",
        "CREATE INDEX requests_by_state ON requests (state)",
        "CREATE INDEX requests_by_origin ON requests (origin)",
        "CREATE INDEX requests_by_commit ON requests (commit_id)",
        "CREATE INDEX requests_by_tree ON requests (tree)",
        "CREATE INDEX requests_by_run ON requests (run)",
    ],
    [],  # a record may say what was settled
]
_RECENT = 300
_OPEN = f"state IN {tuple(map(str, MOVES))}"


class Queue:
    """Whatever gives several requests gives the newest first, except `open`."""

    def __init__(self, suite: StoredSuite, db: sqlite3.Connection) -> None:
        self._suite, self._db = suite, db

    def get(self, request_id: str) -> Request:
        if found := next(self._where("id = ?", request_id), None):
            return found
        raise no_such_request(request_id)

    def open(self) -> list[Request]:
        return list(self._where(_OPEN))[::-1]

    def ended(self, start: int = 0, most: int = -1) -> Iterator[Request]:
        return self._where(f"NOT {_OPEN}", start=start, most=most)

    def count_ended(self) -> int:
        return int(self._db.execute(f"SELECT count(*) FROM requests WHERE NOT {_OPEN}").fetchone()[0])

    def all(self) -> Iterator[Request]:
        return self._where("1")

    def recent(self) -> list[Request]:
        """As many as are worth searching for those of a change."""
        return list(self._where("1", most=_RECENT))

    def of_origin(self, origin: Origin, most: int = -1) -> Iterator[Request]:
        return self._where("origin = ?", origin, most=most)

    def of_commit(self, commit: str) -> Iterator[Request]:
        return self._where("commit_id = ?", commit)

    def of_tree(self, tree: str) -> Iterator[Request]:
        return self._where("tree = ?", tree)

    def of_run(self, key: str) -> Iterator[Request]:
        return self._where("run = ?", key)

    def put(self, request: Request) -> Request:
        sought_by = (request.id, request.state, request.origin, request.commit, request.tree, request.run)
        self._db.execute(
            "REPLACE INTO requests VALUES ((SELECT number FROM requests WHERE id = ?), ?, ?, ?, ?, ?, ?, ?)",
            (request.id, *sought_by, msgspec.json.encode(request)),
        )
        return request

    def remove(self, request: Request) -> None:
        self._db.execute("DELETE FROM requests WHERE id = ?", (request.id,))

    def compact(self) -> None:
        compact(self._db)

    def _where(self, condition: str, *values: str, start: int = 0, most: int = -1) -> Iterator[Request]:
        """The rows are fetched at once, so that no half-read cursor holds a lock."""
        query = f"SELECT record FROM requests WHERE {condition} ORDER BY number DESC LIMIT ? OFFSET ?"
        for (record,) in self._db.execute(query, (*map(storable, values), most, start)).fetchall():
            try:
                yield msgspec.json.decode(record, type=Request)
            except (ValueError, TypeError) as error:
                raise unreadable(REQUESTS.file(self._suite), str(error)) from None


class _Requests(PersonalArea):
    """A label is typed, and a commit's subject may name a customer."""

    def personal_data(self, suite: StoredSuite) -> Iterator[PersonalData]:
        with reading_queue(suite) as queue:
            for request in queue.all():
                facts = request.facts
                texts = [request.label, request.change]
                if facts:
                    texts += [
                        facts.subject,
                        facts.author,
                        facts.ref,
                        facts.difference,
                        *facts.files,
                        *facts.subjects,
                    ]
                yield from (TextData("reason", text) for text in texts if text)

    def erase(self, suite: StoredSuite, erasure: Erasure) -> None:
        """Every label is hidden from the house, which would otherwise learn the name from what was struck."""
        if not self.file(suite).exists():
            return
        strike = erasure.mentions.strike
        with changing_queue(suite) as queue:
            for request in queue.all():
                if facts := request.facts:
                    files = tuple(map(strike, facts.files))
                    facts = replace(
                        facts, subject=strike(facts.subject), author=strike(facts.author), files=files
                    )
                    facts = replace(facts, ref=strike(facts.ref), difference=strike(facts.difference))
                    facts = replace(facts, subjects=tuple(map(strike, facts.subjects)))
                label, change = strike(request.label), strike(request.change)
                queue.put(replace(request, label=label, label_hidden=True, change=change, facts=facts))
            queue.compact()

    def prune(self, suite: StoredSuite, before: str) -> None:
        """One stays as long as its run does, so that asking again still finds the result."""
        if not self.file(suite).exists():
            return
        with changing_queue(suite) as queue:
            for request in queue.ended():
                if request.finished_at < before and not (
                    request.run and run_file(suite, request.run).exists()
                ):
                    queue.remove(request)


REQUESTS = _Requests("{tenant}/requests/{suite}.sqlite", version=len(_MIGRATIONS))


@contextmanager
def reading_queue(suite: StoredSuite) -> Iterator[Queue]:
    with database_or_empty(REQUESTS.file(suite), _MIGRATIONS) as db:
        yield Queue(suite, db)


@contextmanager
def changing_queue(suite: StoredSuite) -> Iterator[Queue]:
    """One transaction, in which nobody else writes."""
    with database(REQUESTS.file(suite), _MIGRATIONS) as db:
        db.execute("BEGIN IMMEDIATE")
        yield Queue(suite, db)


def change_if_open(suite: StoredSuite, request_id: str, **changes: Any) -> Request | None:
    """Note facts about a request. None if it has ended meanwhile, as when an owner cancelled it."""
    assert "state" not in changes
    with changing_queue(suite) as queue:
        request = queue.get(request_id)
        return queue.put(replace(request, **changes)) if request.is_open else None


def no_such_request(request_id: str) -> NotFound:
    return NotFound(
        say("There is no request {id}.", id=request_id), say("See the requests with: digline queue list")
    )
