"""What was made from stored files, kept while they stay the very same files."""

import threading
from collections.abc import Callable, Hashable, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, cast

from cachetools import LRUCache

from digline.host.access.turns import Turns
from digline.store.aside import is_large
from digline.store.files import size_of
from digline.store.index import stamp

T = TypeVar("T")

# Counted in bytes on disk, which is about what a parsed document takes.
_ROOM, _LEAST_WEIGHT = 40 * 2**20, 2**18


class _Kept(NamedTuple):
    stamps: list[str]
    weight: int
    value: Any


_kept: LRUCache[Hashable, _Kept] = LRUCache(_ROOM, getsizeof=lambda kept: kept.weight)
_looking = threading.Lock()
_turns = Turns()
_whole_runs = threading.RLock()  # one large one at a time


def cached_for(name: Hashable, files: Sequence[Path], make: Callable[[], T]) -> T:
    """For a value that holds the whole of these files."""

    def weighed() -> tuple[T, int]:
        with _whole_runs if is_large(files) else nullcontext():
            return make(), sum(map(size_of, files))

    return cached_with_weight(name, files, weighed)


def cached_with_weight(name: Hashable, files: Sequence[Path], make: Callable[[], tuple[T, int]]) -> T:
    """The value must never be changed. One that is larger than the room takes all of it."""
    stamps = [stamp(file) for file in files]  # taken before reading, so a race is only a miss
    if (kept := _recall(name, stamps)) is None:
        with _turns.at(name):
            if (kept := _recall(name, stamps)) is None:
                value, weight = make()
                kept = _Kept(stamps, min(_ROOM, max(_LEAST_WEIGHT, weight)), value)
                with _looking:
                    _kept[name] = kept
    return cast(T, kept.value)


def _recall(name: Hashable, stamps: list[str]) -> _Kept | None:
    with _looking:
        if (kept := _kept.get(name)) and kept.stamps != stamps:
            del _kept[name]  # it may hold what was erased since
            return None
        return kept
