"""Notifications on their way, and how far each tenant's activity log has been read for them."""

import sqlite3
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any, Literal, NamedTuple

import msgspec

from digline.core.notices import Notice
from digline.store.base.database import database, database_or_empty
from digline.store.base.files import locked, unreadable
from digline.store.base.layout import PlainArea, StoredSuite

_MIGRATIONS = [
    [
        "CREATE TABLE read_up_to (tenant TEXT PRIMARY KEY, entry INTEGER NOT NULL)",
        "CREATE TABLE troubled (tenant TEXT, suite TEXT, PRIMARY KEY (tenant, suite))",
        """CREATE TABLE deliveries (
            number INTEGER PRIMARY KEY, tenant TEXT NOT NULL, route TEXT NOT NULL, account TEXT NOT NULL,
            notice TEXT NOT NULL, made_at TEXT NOT NULL, state TEXT NOT NULL, attempts INTEGER NOT NULL,
            at TEXT NOT NULL
        )""",
        "CREATE INDEX deliveries_by_state ON deliveries (state, route, at)",
    ]
]
# For all tenants. A notice has counts, tokens and opaque ids.
OUTBOX = PlainArea(
    ".notifications/outbox.sqlite", version=len(_MIGRATIONS), also=(".notifications/sending.lock",)
)
_BEGUN = ""  # in place of a tenant
_FAILING = "attempts AND state != 'sent'"

DeliveryState = Literal["waiting", "sent", "given_up"]


class Recipient(NamedTuple):
    """`route` names the mail server or a channel, without its address. Mail is to an `account`."""

    route: str
    account: str = ""


class Delivery(NamedTuple):
    """`attempts` counts those that failed. `at` is when the next is due, or when the last was made."""

    number: int
    recipient: Recipient
    notice: Notice
    made_at: str
    state: DeliveryState
    attempts: int
    at: str


class Outbox:
    def __init__(self, root: Path) -> None:
        self._path = OUTBOX.at(root)

    def only_sender(self) -> AbstractContextManager[None]:
        """Refused while another server sends for this store."""
        return locked(self._path.with_name("sending.lock"), seconds=0)

    def begin(self, last_entries: Mapping[str, int], routes: Collection[str]) -> None:
        """The first time, all that is in the logs counts as read. What was for another route is dropped."""
        with self._changing() as db:
            if db.execute("INSERT OR IGNORE INTO read_up_to VALUES (?, 0)", (_BEGUN,)).rowcount:
                db.executemany("INSERT INTO read_up_to VALUES (?, ?)", last_entries.items())
            # A log that was restored from a backup is shorter.
            shorter = "UPDATE read_up_to SET entry = min(entry, ?2) WHERE tenant = ?1"
            db.executemany(shorter, last_entries.items())
            db.execute(
                f"DELETE FROM deliveries WHERE route NOT IN ({', '.join('?' * len(routes))})", [*routes]
            )

    def read_up_to(self, tenant: str) -> int:
        return sum(row[0] for row in self._select("SELECT entry FROM read_up_to WHERE tenant = ?", tenant))

    def is_troubled(self, suite: StoredSuite) -> bool:
        """Whether the last that was said of its runs was bad news."""
        query = "SELECT 1 FROM troubled WHERE tenant = ? AND suite = ?"
        return bool(self._select(query, suite.tenant, suite.name))

    def take(
        self, tenant: str, entry: int, notice: Notice | None, recipients: Iterable[Recipient], at: str
    ) -> None:
        """All at once, so that no kill loses an entry or takes it twice. The same notice waits only once."""
        with self._changing() as db:
            db.execute("REPLACE INTO read_up_to VALUES (?, ?)", (tenant, entry))
            if notice is None:
                return
            if notice.kind in ("bad_run", "attempt_failed"):
                db.execute("REPLACE INTO troubled VALUES (?, ?)", (tenant, notice.suite))
            elif notice.kind in ("good_again", "baseline"):
                db.execute("DELETE FROM troubled WHERE tenant = ? AND suite = ?", (tenant, notice.suite))
            elif notice.kind == "test":  # someone has probably mended something
                db.execute(
                    "UPDATE deliveries SET at = ? WHERE tenant = ? AND state = 'waiting'", (at, tenant)
                )
            db.executemany(
                """INSERT INTO deliveries SELECT NULL, ?1, ?2, ?3, ?4, ?5, 'waiting', 0, ?5 WHERE NOT EXISTS (
                    SELECT * FROM deliveries
                    WHERE state = 'waiting' AND (route, account, notice) = (?2, ?3, ?4)
                )""",
                [(tenant, *each, msgspec.json.encode(notice).decode(), at) for each in recipients],
            )

    def next_due(self, route: str, now: str) -> Delivery | None:
        due = self._deliveries(
            "state = 'waiting' AND route = ? AND at <= ? ORDER BY number LIMIT 1", route, now
        )
        return next(iter(due), None)

    def sent(self, delivery: Delivery, at: str) -> None:
        """What else waits for the same recipient is due at once."""
        with self._changing() as db:
            db.execute("UPDATE deliveries SET state = 'sent', at = ? WHERE number = ?", (at, delivery.number))
            others = "UPDATE deliveries SET at = ? WHERE state = 'waiting' AND route = ? AND account = ?"
            db.execute(others, (at, *delivery.recipient))

    def failed(self, delivery: Delivery, state: DeliveryState, at: str) -> None:
        with self._changing() as db:
            update = "UPDATE deliveries SET state = ?, attempts = attempts + 1, at = ? WHERE number = ?"
            db.execute(update, (state, at, delivery.number))

    def drop(self, delivery: Delivery) -> None:
        with self._changing() as db:
            db.execute("DELETE FROM deliveries WHERE number = ?", (delivery.number,))

    def forget(self, before: str) -> None:
        with self._changing() as db:
            db.execute("DELETE FROM deliveries WHERE state != 'waiting' AND at < ?", (before,))

    def recent(self, tenant: str, count: int) -> list[Delivery]:
        """Those that fail come first, and then the newest."""
        return self._deliveries(f"tenant = ? ORDER BY ({_FAILING}) DESC, number DESC LIMIT ?", tenant, count)

    def count_failing(self, tenant: str) -> int:
        return int(
            self._select(f"SELECT count(*) FROM deliveries WHERE tenant = ? AND {_FAILING}", tenant)[0][0]
        )

    def _deliveries(self, condition: str, *values: object) -> list[Delivery]:
        rows = self._select(f"SELECT * FROM deliveries WHERE {condition}", *values)
        try:
            return [
                Delivery(number, Recipient(route, account), msgspec.json.decode(notice, type=Notice), *rest)
                for number, _, route, account, notice, *rest in rows
            ]
        except (ValueError, TypeError) as error:
            raise unreadable(self._path, str(error)) from None

    def _select(self, query: str, *values: object) -> list[Any]:
        with database_or_empty(self._path, _MIGRATIONS) as db:
            return db.execute(query, values).fetchall()

    @contextmanager
    def _changing(self) -> Iterator[sqlite3.Connection]:
        with database(self._path, _MIGRATIONS) as db:
            db.execute("BEGIN IMMEDIATE")
            yield db
