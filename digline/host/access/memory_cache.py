"""What was made from stored files, kept while they stay the very same files."""

import threading
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, cast

from cachetools import LRUCache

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
_making = threading.RLock()  # one at a time: fifty readers must not parse fifty copies


def cached_for(name: Hashable, files: Sequence[Path], make: Callable[[], T], *, share: float = 1) -> T:
    """The value must never be changed. One that is larger than the room takes all of it.

    `share` is how much of the files it keeps.
    """
    stamps = [stamp(file) for file in files]  # taken before reading, so a race is only a miss
    if (kept := _recall(name, stamps)) is None:
        with _making:
            if (kept := _recall(name, stamps)) is None:
                weight = min(_ROOM, max(_LEAST_WEIGHT, int(share * sum(map(_size, files)))))
                kept = _Kept(stamps, weight, make())
                with _looking:
                    _kept[name] = kept
    return cast(T, kept.value)


def _recall(name: Hashable, stamps: list[str]) -> _Kept | None:
    with _looking:
        if (kept := _kept.get(name)) and kept.stamps != stamps:
            del _kept[name]  # it may hold what was erased since
            return None
        return kept


def _size(file: Path) -> int:
    with suppress(OSError):
        return file.stat().st_size
    return 0
