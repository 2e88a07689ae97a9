"""From a name to its token, and back."""

import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

from digline.core.perimeter.erased_cases import marker_for
from digline.core.perimeter.projection import TokenKind
from digline.core.validation import storable
from digline.store.base.layout import StoredSuite
from digline.store.name_table.erased_ids import erased_in
from digline.store.name_table.table import new_token, open_table
from digline.store.receipts.intent import require_undisturbed


class Mint:
    """Gives a name its token, making one on first use. An erased case keeps its token, and gets no row."""

    def __init__(self, db: sqlite3.Connection, table_id: str) -> None:
        self.table_id = table_id
        self._db = db
        self._known: dict[tuple[str, str], str] = {}
        self._erased = erased_in(db)

    def __call__(self, kind: TokenKind, text: str, /) -> str:
        if (token := self._known.get((kind, text))) is None:
            token = self._known[kind, text] = self._find(kind, text) or self._make(kind, text)
        return token

    def _find(self, kind: TokenKind, text: str) -> str | None:
        query = "SELECT token FROM names WHERE kind = ? AND text = ?"
        if row := self._db.execute(query, (kind, storable(text))).fetchone():
            return str(row[0])
        return self._erased.token_of(text) if kind == "case" else None

    def _make(self, kind: TokenKind, text: str) -> str:
        if not self._db.in_transaction:
            self._db.execute("BEGIN IMMEDIATE")
            self._erased = erased_in(self._db)
            if raced := self._find(kind, text):
                return raced
        token = secrets.token_hex(8) if kind == "group_id" else new_token()
        self._db.execute("INSERT INTO names VALUES (?, ?, ?)", (kind, token, storable(text)))
        return token


class Names:
    """Gives a token's name back."""

    def __init__(self, db: sqlite3.Connection, table_id: str) -> None:
        self.table_id = table_id
        self._db = db
        self._known: dict[str, tuple[TokenKind, str] | None] = {}

    def __call__(self, kind: TokenKind, token: str, /) -> str | None:
        found = self.of_any_kind(token)
        return found[1] if found and found[0] == kind else None

    def of_any_kind(self, token: str) -> tuple[TokenKind, str] | None:
        if token not in self._known:
            query = "SELECT kind, text FROM names WHERE token = ?"
            self._known[token] = self._db.execute(query, (storable(token),)).fetchone()
        return self._known[token]

    def starting_with(self, beginning: str) -> list[str]:
        """At most two tokens, which is enough to tell whether there is just one."""
        query = "SELECT token FROM names WHERE token >= ? AND token < ? LIMIT 2"
        return [token for (token,) in self._db.execute(query, (beginning, f"{beginning}~"))]

    def was_erased(self, token: str) -> bool:
        return bool(self._db.execute("SELECT 1 FROM erased WHERE token = ?", (storable(token),)).fetchone())


class NamesAndMarkers(Names):
    """For showing a projection, in which an erased case is to read as erased."""

    def __call__(self, kind: TokenKind, token: str, /) -> str | None:
        return super().__call__(kind, token) or (marker_for(token) if self.was_erased(token) else None)


@contextmanager
def minting(suite: StoredSuite) -> Iterator[Mint]:
    """New tokens are committed on leaving the block. Hand none of them out before that."""
    with open_table(suite) as (db, table_id):
        yield Mint(db, table_id)
        if db.in_transaction:  # or a name that was read just before its erasure would come back
            require_undisturbed(suite)


@contextmanager
def resolving(suite: StoredSuite, *, markers: bool = False) -> Iterator[Names]:
    with open_table(suite) as (db, table_id):
        yield (NamesAndMarkers if markers else Names)(db, table_id)


def table_in_use(suite: StoredSuite) -> str:
    with open_table(suite) as (_, found):
        return found
