"""The names that the table holds, and removing those that nothing uses."""

from collections.abc import Set

from digline.core.perimeter.projection import TokenKind
from digline.store.database import compact
from digline.store.layout import StoredSuite
from digline.store.name_table.table import has_table, open_table


def known_cases(suite: StoredSuite) -> list[str]:
    return [text for kind, text in _rows(suite) if kind == "case"]


def unused_names(suite: StoredSuite, used: Set[tuple[TokenKind, str]]) -> set[tuple[TokenKind, str]]:
    return _rows(suite) - used


def remove_names(suite: StoredSuite, unused: Set[tuple[TokenKind, str]]) -> None:
    if unused:
        with open_table(suite) as (db, _):
            db.execute("BEGIN IMMEDIATE")
            db.executemany("DELETE FROM names WHERE kind = ? AND text = ?", unused)
            compact(db)


def _rows(suite: StoredSuite) -> set[tuple[TokenKind, str]]:
    if not has_table(suite):
        return set()
    with open_table(suite) as (db, _):
        return set(db.execute("SELECT kind, text FROM names"))
