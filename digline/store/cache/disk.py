"""The cache on disk. An entry is a file of named parts, so a page reads only the parts that it shows.

An entry lists the files that it was made from, and is used only while none has changed. It can be deleted or
damaged at any time, and is then made again.
"""

import hashlib
import os
import shutil
import sqlite3
import time
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import accumulate
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar, cast

import msgspec

from digline.core.ceilings import MEGABYTE
from digline.core.phrases import say
from digline.core.refusals import Conflict, NotFound, Refusal, Unreadable
from digline.core.validation import storable
from digline.store.base.database import fixed_database, new_database
from digline.store.base.files import Unwritable, make_private, remove_file, size_of
from digline.store.base.layout import CacheArea, StoredSuite
from digline.store.base.watching import Watch, adopt, never_remember, watching
from digline.store.cache.memory import remembered, turn_at
from digline.store.cache.subprocesses import in_a_subprocess, is_large
from digline.version import VERSION

T = TypeVar("T")
Parts = Iterable[tuple[str, object]]  # each one's name, and its value

_TABLES = [["CREATE TABLE parts (name TEXT NOT NULL UNIQUE, checksum INTEGER NOT NULL, value BLOB NOT NULL)"]]
_SOURCES, _CONTENTS = "", "*"  # the parts that list the files, and the other parts
_ROOM, _ALWAYS_KEPT = 1024 * MEGABYTE, 4  # for each suite
_SPARE_ROOM = 500 * MEGABYTE  # runs need the disk more

CACHE = CacheArea("{tenant}/cache/{suite}/{name}.sqlite", version=len(_TABLES), watched=False)
# Where earlier releases kept theirs. They are only ever emptied.
EARLIER_CACHES = tuple(
    CacheArea(f"{{tenant}}/{path}.sqlite", version=1)
    for path in ("shelves/{suite}/{name}", "index/{suite}/{name}", "index/{suite}")
)


class _Missing(Conflict):
    """There is no sound entry, or not the one that was opened."""

    def __init__(self) -> None:
        super().__init__(say("This run changed while it was read."), say("Try again."))


class CacheEntry:
    """`subject` tells one entry from another. `make` must be fit for pickle, and mostly reads `source`."""

    def __init__(self, suite: StoredSuite, subject: object, source: Path, make: Callable[[], Parts]) -> None:
        self._suite, self._source, self._make = suite, source, make
        # With the store's place, since a copy of the store must not go by the files of the original.
        named = ascii((VERSION, _installed_at(), suite, subject))
        self._name = hashlib.sha256(named.encode()).hexdigest()[:32]
        self._sources = b""  # of the file that was opened
        self._held: dict[str, bytes] | None = None  # where no file can be written

    @property
    def size_in_memory(self) -> int:
        return sum(map(len, (self._held or {}).values()))

    def value(self, part: str, shape: type[T], *, may_make: bool = True) -> T | None:
        """One part, which is then kept in memory too."""

        def read() -> tuple[T | None, int]:
            [data] = self.open(may_make=may_make)._some([part])
            return data and _decoder(shape).decode(data), 4 * len(data or b"")

        return remembered((self._name, part), read, lambda kept: kept[1])[0]

    def required(self, part: str, shape: type[T], *, may_make: bool = True) -> T:
        value = self.value(part, shape, may_make=may_make)
        assert value is not None
        return value

    def open(self, *, may_make: bool = True) -> "CacheEntry":
        """Make it, unless it is there. All that is read afterwards is of the same moment."""
        if not self._find():
            if not may_make:
                raise _Missing
            with turn_at(self._name):
                if not self._find():
                    self._fill()
        return self

    def get(self, part: str, shape: type[T]) -> T | None:
        [value] = self.each([part], shape)
        return value

    def each(self, parts: Sequence[str], shape: type[T]) -> Iterator[T | None]:
        """None for a part that it does not have."""
        decode = _decoder(shape).decode
        for start in range(0, len(parts), 500):
            yield from (value and decode(value) for value in self._some(parts[start : start + 500]))

    def _some(self, parts: Sequence[str]) -> list[Any]:
        for remade in (False, True):
            if self._held is not None:
                return [self._held.get(part) for part in parts]
            with suppress(_Missing):
                sources, *values = self._read(parts)
                if sources == self._sources:
                    return values
            if remade or not Watch.from_bytes(self._sources).is_unchanged():
                break
            self._fill()
        raise _Missing

    def _find(self) -> bool:
        with suppress(_Missing):
            [sources] = self._read([])
            if sources and (watch := Watch.from_bytes(sources)).still_holds():
                self._sources = sources
                adopt(watch)
                return True
        return False

    def _read(self, parts: Sequence[str]) -> list[bytes | None]:
        if not os.path.exists(path := CACHE.file(self._suite, self._name)):  # noqa: PTH110 - it never raises
            raise _Missing
        try:
            with fixed_database(path, _TABLES) as db:
                names = [_SOURCES, *map(storable, parts)]
                found = [_part(db, name) for name in names]
                # Damage can hide a part, so one is absent only if the list of contents says so.
                absent = {name for name, value in zip(names, found, strict=True) if value is None}
                if absent and not absent.isdisjoint(msgspec.json.decode(_part(db, _CONTENTS) or b"")):
                    raise _Missing
        except (Refusal, ValueError):
            raise _Missing from None
        return found

    def _fill(self) -> None:
        if not is_large(self._source) or self._has_room():
            with suppress(Unwritable):
                self._sources = in_a_subprocess(self._write) if is_large(self._source) else self._write()
                adopt(Watch.from_bytes(self._sources))
                return
        self._held = self._in_memory()

    def _write(self) -> bytes:
        """The file is opened before anything is read, so an erasure that comes meanwhile removes it."""
        make_private(CACHE.top(self._suite))
        path = CACHE.file(self._suite, self._name)
        with new_database(path, _TABLES, sync=False) as db:  # the checksums tell what a power cut tore
            with watching(patiently=True) as watch:
                _insert(db, ((storable(name), msgspec.json.encode(value)) for name, value in self._make()))
            sources, contents = watch.to_bytes(), [name for (name,) in db.execute("SELECT name FROM parts")]
            _insert(db, [(_SOURCES, sources), (_CONTENTS, msgspec.json.encode(contents))])
        if size_of(path) > MEGABYTE:
            _make_room(self._suite)
        return sources

    def _in_memory(self) -> dict[str, bytes]:
        return {name: msgspec.json.encode(value) for name, value in self._make()}

    def _has_room(self) -> bool:
        return shutil.disk_usage(self._suite.root).free > _SPARE_ROOM + 4 * size_of(self._source)


@dataclass(frozen=True, slots=True)
class Damaged:
    """A run that cannot be read, in the place of its row."""

    damaged: ClassVar[bool] = True

    key: str
    refusal: Refusal


@dataclass(frozen=True, slots=True)
class Rows(Generic[T]):
    """By key, in the order asked for. `pending` counts those at the end that there was no time for."""

    found: dict[str, T | Damaged]
    pending: int


def read_rows(keys: Sequence[str], row: Callable[[str, bool], T], timeout_s: float | None = None) -> Rows[T]:
    """`row(key, may_make)` for each key. Missing entries are made for about `timeout_s`, and at least one."""
    found: dict[str, T | Damaged] = {}
    began, made = time.monotonic(), False
    for done, key in enumerate(keys):
        try:
            try:
                found[key] = row(key, False)
            except _Missing:
                if made and timeout_s is not None and time.monotonic() - began >= timeout_s:
                    never_remember()
                    return Rows(found, len(keys) - done)
                found[key], made = row(key, True), True
        except NotFound:  # it was deleted since it was listed
            pass
        except Unreadable as refusal:
            found[key] = Damaged(key, refusal.with_traceback(None))
    return Rows(found, 0)


def _make_room(suite: StoredSuite) -> None:
    """The oldest go first."""
    with suppress(FileNotFoundError):  # someone else is at it
        files = sorted(CACHE.files(suite), key=os.path.getmtime, reverse=True)
        for file, total in list(zip(files, accumulate(map(size_of, files)), strict=True))[_ALWAYS_KEPT:]:
            if total > _ROOM:
                remove_file(file)


def _insert(db: sqlite3.Connection, parts: Iterable[tuple[str, bytes]]) -> None:
    db.executemany(
        "INSERT INTO parts VALUES (?, ?, ?)", ((n, _checksum(n, value), value) for n, value in parts)
    )


def _part(db: sqlite3.Connection, name: str) -> bytes | None:
    query = "SELECT checksum, CAST(value AS BLOB) FROM parts WHERE name = ?"  # whatever damage made of it
    checksum, value = db.execute(query, (name,)).fetchone() or (None, None)
    if checksum != (value and _checksum(name, value)):
        raise _Missing
    return cast(bytes | None, value)


def _checksum(name: str, value: bytes) -> int:
    return zlib.crc32(value, zlib.crc32(name.encode()))


_decoder: Callable[[Any], msgspec.json.Decoder[Any]] = cache(msgspec.json.Decoder)


@cache
def _installed_at() -> int:
    """An install from git changes the code and not the version, and other code may make other parts."""
    package = Path(__file__).parents[2]
    return max(
        path.stat().st_mtime_ns
        for folder in ("core", "report", "store")
        for path in (package / folder).rglob("*.py")
    )
