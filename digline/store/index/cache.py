"""Values kept on disk, each tied to the files that it was made from.

A row is used only while its stamp and its content match its seal, so a cache can be deleted,
damaged or left behind by another writer at any time.
"""

import hashlib
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import msgspec

from digline.core.refusals import Conflict, Refusal
from digline.store.database import database
from digline.store.files import make_private, remove_file, state_of
from digline.store.layout import CacheArea, StoredSuite
from digline.version import VERSION

T = TypeVar("T")

_MIGRATIONS = [["CREATE TABLE rows (name BLOB PRIMARY KEY, seal BLOB NOT NULL, value BLOB NOT NULL)"]]


class _Index(CacheArea):
    def drop(self, suite: StoredSuite) -> None:
        super().drop(suite)
        if (earlier := self.top(suite) / f"{suite.name}.sqlite").is_file():
            remove_file(earlier)


INDEX = _Index(
    "{tenant}/index/{suite}/{name}.sqlite",
    version=len(_MIGRATIONS),
    also=("{tenant}/index/{suite}.sqlite",),  # where earlier releases kept it
)


class Cache:
    """It never refuses: a damaged cache starts again, and one that cannot be written is only slower."""

    def __init__(self, suite: StoredSuite, name: str) -> None:
        self._suite = suite
        self.path = INDEX.file(suite, name)
        self.writable = True

    def get(self, stamps: Mapping[str, str], shape: type[T]) -> dict[str, T]:
        """Of these names, those whose value was put with the same stamp."""
        found: dict[str, T] = {}
        if not os.path.exists(self.path):  # noqa: PTH110 - Path.exists raises in a closed folder
            return found
        # As blobs, whatever damage has made of them: text that is not UTF-8 could not be fetched.
        query = "SELECT CAST(seal AS BLOB), CAST(value AS BLOB) FROM rows WHERE name = ?"
        try:
            with database(self.path, _MIGRATIONS) as db:
                for name, stamp in stamps.items():
                    for seal, value in db.execute(query, (os.fsencode(name),)):
                        if value and seal == _seal(name, stamp, value):
                            found[name] = msgspec.msgpack.decode(value, type=shape)
        except Conflict:  # it is busy, and not damaged
            pass
        except (Refusal, OSError, ValueError):
            self._discard()
        return found

    def put(self, stamp: str, values: Mapping[str, object]) -> None:
        encoded = {name: msgspec.msgpack.encode(value) for name, value in values.items()}
        rows = [(os.fsencode(name), _seal(name, stamp, value), value) for name, value in encoded.items()]
        try:
            make_private(INDEX.top(self._suite))
            with database(self.path, _MIGRATIONS) as db:
                db.execute("PRAGMA synchronous = OFF")  # the seals tell what a power cut tore
                db.execute("BEGIN IMMEDIATE")
                db.executemany("REPLACE INTO rows VALUES (?, ?, ?)", rows)
        except (Refusal, OSError, ValueError) as error:
            self.writable = False
            if not isinstance(error, Conflict):
                self._discard()

    def _discard(self) -> None:
        with suppress(Refusal):
            remove_file(self.path)


def stamp(path: Path) -> str:
    """Changes whenever the file does. Take it before reading, so that a race is only a miss."""
    return ":".join(map(str, state)) if (state := state_of(path)) else "absent"


def _seal(name: str, stamp: str, value: bytes) -> bytes:
    return hashlib.blake2b(os.fsencode(f"{VERSION} {name} {stamp} ") + value, digest_size=8).digest()
