"""The table that gives each name its token. It is the key to every projection, and never leaves."""

import hmac
import secrets
import sqlite3
from collections.abc import Iterator, Mapping, Set
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from digline.core.document.codec import to_json
from digline.core.document.parts import Record
from digline.core.outputs import nfc
from digline.core.perimeter.markers import erased_token, marker_for
from digline.core.perimeter.projection import TokenKind
from digline.core.refusals import Unreadable
from digline.core.wording import say
from digline.store.database import compact, database, storable
from digline.store.files import make_private, read_record, write_file
from digline.store.layout import StoredSuite

_MIGRATIONS = [
    [
        "CREATE TABLE identity (id TEXT NOT NULL)",
        """CREATE TABLE names (
            kind TEXT NOT NULL, token TEXT NOT NULL, text TEXT NOT NULL,
            PRIMARY KEY (kind, token), UNIQUE (kind, text)
        )""",
    ],
    [
        "CREATE TABLE erased (digest TEXT PRIMARY KEY, token TEXT NOT NULL)",
        "CREATE INDEX erased_by_token ON erased (token)",
        "CREATE INDEX names_by_token ON names (token)",
        "CREATE TABLE erasure_key (key BLOB NOT NULL)",
    ],
]


class _Witness(Record, frozen=True):
    """Kept in another folder, so that a lost table is noticed and not replaced by a new one."""

    witness_version: Literal[1]
    name_table: str


class ErasedCases:
    """Knows an erased case by a keyed digest of its id, which is all that is left of it."""

    def __init__(self, key: bytes = b"", tokens: Mapping[str, str] | None = None) -> None:
        self._key = key
        self._tokens = tokens or {}
        self.tokens = frozenset(self._tokens.values())

    def digests(self, case_id: str) -> list[str]:
        """As it was spelt, and as another program might spell its accents."""
        spellings = (storable(case_id), nfc(storable(case_id)))
        return [hmac.new(self._key, spelling.encode(), "sha256").hexdigest() for spelling in spellings]

    def token_of(self, case_id: str) -> str | None:
        """For the id that it had, or for its marker."""
        if not self._tokens:
            return None
        if (token := erased_token(case_id)) in self.tokens:
            return token
        return next(filter(None, map(self._tokens.get, self.digests(case_id))), None)


class Mint:
    """Gives a name its token, making one on first use. An erased case keeps its token, and gets no row."""

    def __init__(self, db: sqlite3.Connection, table_id: str) -> None:
        self.table_id = table_id
        self._db = db
        self._known: dict[tuple[str, str], str] = {}
        self._erased = _erased_in(db)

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
            self._erased = _erased_in(self._db)
            if raced := self._find(kind, text):
                return raced
        token = secrets.token_hex(8) if kind == "group_id" else _new_token()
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

    def was_erased(self, token: str) -> bool:
        return bool(self._db.execute("SELECT 1 FROM erased WHERE token = ?", (storable(token),)).fetchone())


class NamesAndMarkers(Names):
    """For showing a projection, in which an erased case is to read as erased."""

    def __call__(self, kind: TokenKind, token: str, /) -> str | None:
        return super().__call__(kind, token) or (marker_for(token) if self.was_erased(token) else None)


@contextmanager
def minting(suite: StoredSuite) -> Iterator[Mint]:
    """New tokens are committed on leaving the block. Hand none of them out before that."""
    with _table(suite) as (db, table_id):
        yield Mint(db, table_id)


@contextmanager
def resolving(suite: StoredSuite, *, markers: bool = False) -> Iterator[Names]:
    with _table(suite) as (db, table_id):
        yield (NamesAndMarkers if markers else Names)(db, table_id)


def erased_cases(suite: StoredSuite) -> ErasedCases:
    if not _has_table(suite):
        return ErasedCases()
    with _table(suite) as (db, _):
        return _erased_in(db)


def known_cases(suite: StoredSuite) -> list[str]:
    return [text for kind, text in _rows(suite) if kind == "case"]


def forget_cases(suite: StoredSuite, tokens: Mapping[str, str]) -> None:
    """`tokens` is by case id."""
    with _table(suite) as (db, _):
        db.execute("BEGIN IMMEDIATE")
        first_key = "INSERT INTO erasure_key SELECT ? WHERE NOT EXISTS (SELECT * FROM erasure_key)"
        db.execute(first_key, (secrets.token_bytes(32),))
        erased = _erased_in(db)
        for case_id, token in tokens.items():
            exact, normalised = erased.digests(case_id)
            db.execute("REPLACE INTO erased VALUES (?, ?)", (exact, token))
            db.execute("INSERT OR IGNORE INTO erased VALUES (?, ?)", (normalised, token))
            db.execute("DELETE FROM names WHERE kind = 'case' AND text = ?", (case_id,))
        compact(db)


def unused_names(suite: StoredSuite, used: Set[tuple[TokenKind, str]]) -> int:
    return len(_rows(suite) - used)


def keep_only(suite: StoredSuite, used: Set[tuple[TokenKind, str]]) -> None:
    if unused := _rows(suite) - used:
        with _table(suite) as (db, _):
            db.execute("BEGIN IMMEDIATE")
            db.executemany("DELETE FROM names WHERE kind = ? AND text = ?", unused)
            compact(db)


def _rows(suite: StoredSuite) -> set[tuple[TokenKind, str]]:
    if not _has_table(suite):
        return set()
    with _table(suite) as (db, _):
        return set(db.execute("SELECT kind, text FROM names"))


def _erased_in(db: sqlite3.Connection) -> ErasedCases:
    tokens = dict(db.execute("SELECT digest, token FROM erased"))
    return ErasedCases(next((row[0] for row in db.execute("SELECT key FROM erasure_key")), b""), tokens)


def _has_table(suite: StoredSuite) -> bool:
    """Or had one: a table that was lost is refused when it is opened."""
    return any(path.exists() for path in _files(suite))


def _files(suite: StoredSuite) -> tuple[Path, Path]:
    return suite.file("name-table", ".sqlite"), suite.file("name-table-id", ".json")


@contextmanager
def _table(suite: StoredSuite) -> Iterator[tuple[sqlite3.Connection, str]]:
    path, witness_file = _files(suite)
    witness = read_record(witness_file, _Witness)
    if witness and not path.exists():
        raise _lost(path, witness_file)
    with database(path, _MIGRATIONS) as db:
        if not witness:
            db.execute(
                "INSERT INTO identity SELECT ? WHERE NOT EXISTS (SELECT * FROM identity)", (_new_token(),)
            )
        table_id = next((row[0] for row in db.execute("SELECT id FROM identity")), "")
        if not witness:
            make_private(witness_file.parent)
            write_file(witness_file, to_json(_Witness(1, table_id)))
        elif table_id != witness.name_table:
            raise _lost(path, witness_file)
        yield db, table_id


def _lost(path: Path, witness_file: Path) -> Unreadable:
    return Unreadable(
        say("The name table {path} is missing, or is not the one that was in use.", path=path.name),
        say(
            "Restore it from a backup. "
            "To start a new one, which no earlier projection will match, delete {path}.",
            path=f"{witness_file.parent.name}/{witness_file.name}",
        ),
    )


def _new_token() -> str:
    return secrets.token_urlsafe(16)
