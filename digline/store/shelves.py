"""What pages need of a run, cut into small values, so that a page reads only those that it shows.

The values of a small run are held in memory. Those of a large one are in a file, which is made again
whenever it is missing or damaged.
"""

import hashlib
import os
import shutil
import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from itertools import accumulate, chain
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from digline.core.ceilings import MEGABYTE
from digline.core.phrases import say
from digline.core.refusals import Conflict, NotFound, Unreadable
from digline.core.validation import storable
from digline.store.aside import is_large, reading_aside
from digline.store.database import database, database_or_empty
from digline.store.files import Unwritable, make_private, remove_file, size_of, unreadable
from digline.store.index.cache import stamp
from digline.store.layout import CacheArea, StoredSuite
from digline.version import VERSION

T = TypeVar("T")
Values = Iterable[tuple[str, bytes]]  # each one's name, and its JSON

_MIGRATIONS = [["CREATE TABLE shelf (name TEXT NOT NULL UNIQUE, seal INTEGER NOT NULL, value BLOB NOT NULL)"]]
_WHOLE = ""  # the name of a value that is written with all the others
_ROOM, _ALWAYS_KEPT = 1024 * MEGABYTE, 4  # for each suite
_SPARE_ROOM = 500 * MEGABYTE  # runs need the disk more


class _Shelves(CacheArea):
    personal = True


SHELVES = _Shelves("{tenant}/shelves/{suite}/{name}.sqlite", version=len(_MIGRATIONS))


class Shelf(ABC):
    in_memory = 0  # bytes

    @abstractmethod
    def each(self, names: Sequence[str], shape: type[T]) -> Iterator[T | None]:
        """None for a name that it does not have."""

    def get(self, name: str, shape: type[T]) -> T | None:
        [value] = self.each([name], shape)
        return value


def shelf_of(suite: StoredSuite, subject: object, files: Sequence[Path], make: Callable[[], Values]) -> Shelf:
    """`make` reads only `files`, and must be fit for pickle. `subject` tells one use from another."""
    if not is_large(files):
        return _InMemory(dict(make()))
    (shelf := _OnDisk(suite, subject, files, make)).get(_WHOLE, bool)
    return shelf


class _InMemory(Shelf):
    def __init__(self, values: Mapping[str, bytes]) -> None:
        self._values = values
        self.in_memory = sum(map(len, values.values()))

    def each(self, names: Sequence[str], shape: type[T]) -> Iterator[T | None]:
        decode = _decoder(shape).decode
        return (decode(value) if (value := self._values.get(name)) else None for name in names)


class _OnDisk(Shelf):
    def __init__(
        self, suite: StoredSuite, subject: object, files: Sequence[Path], make: Callable[[], Values]
    ) -> None:
        self._suite, self._files, self._make = suite, files, make
        self._stamps = list(map(stamp, files))
        name = hashlib.sha256(ascii((VERSION, subject, self._stamps)).encode()).hexdigest()[:32]
        self._path = SHELVES.file(suite, name)
        self._held: _InMemory | None = None  # where the disk has no room

    def each(self, names: Sequence[str], shape: type[T]) -> Iterator[T | None]:
        if self._held:
            yield from self._held.each(names, shape)
            return
        done = 0
        try:
            for value in self._read(names, shape):
                yield value
                done += 1
            return
        except NotFound:
            pass
        except Unreadable:
            remove_file(self._path)
        if names != [_WHOLE] and self._stamps != list(map(stamp, self._files)):
            raise Conflict(say("This run changed while it was read."), say("Try again."))
        if not self._make_file():
            self._held = _InMemory(dict(self._make()))
            self.in_memory = self._held.in_memory
        yield from (self._held.each if self._held else self._read)(names[done:], shape)

    def _make_file(self) -> bool:
        if shutil.disk_usage(self._suite.root).free > _SPARE_ROOM + 2 * sum(map(size_of, self._files)):
            with suppress(Unwritable):
                reading_aside(self._files, self._fill)
                return True
        return False

    def _read(self, names: Sequence[str], shape: type[T]) -> Iterator[T | None]:
        query, decode = "SELECT seal, CAST(value AS BLOB) FROM shelf WHERE name = ?", _decoder(shape).decode
        with database_or_empty(self._path, _MIGRATIONS) as db:
            if not db.execute(query, (_WHOLE,)).fetchone():
                raise NotFound(say("This run changed while it was read."), say("Try again."))
            for name in names:
                seal, value = db.execute(query, (storable(name),)).fetchone() or (None, b"null")
                try:
                    if seal not in (None, _seal(name, value or b"")):
                        raise ValueError("a value does not match its seal")
                    yield None if seal is None else decode(value)
                except ValueError as error:
                    raise unreadable(self._path, str(error)) from None

    def _fill(self) -> None:
        """The file is opened before any run is read, so an erasure that comes meanwhile removes it."""
        make_private(SHELVES.top(self._suite))
        with database(self._path, _MIGRATIONS) as db:
            db.execute("BEGIN IMMEDIATE")
            if not db.execute("SELECT 1 FROM shelf").fetchone():  # or another process got here first
                values = chain(self._make(), [(_WHOLE, b"true")])
                rows = ((storable(name), _seal(name, value), value) for name, value in values)
                db.executemany("INSERT INTO shelf VALUES (?, ?, ?)", rows)
        _make_room(self._suite)


def _make_room(suite: StoredSuite) -> None:
    """The oldest go first."""
    with suppress(FileNotFoundError):  # someone else is at it
        files = sorted(SHELVES.files(suite), key=os.path.getmtime, reverse=True)
        for file, total in list(zip(files, accumulate(map(size_of, files)), strict=True))[_ALWAYS_KEPT:]:
            if total > _ROOM:
                remove_file(file)


def _seal(name: str, value: bytes) -> int:
    return zlib.crc32(value, zlib.crc32(storable(name).encode()))


_decoder: Callable[[Any], msgspec.json.Decoder[Any]] = cache(msgspec.json.Decoder)
