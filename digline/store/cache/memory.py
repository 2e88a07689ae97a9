"""The cache in memory. A value is kept for as long as no file that it was made from has changed."""

import threading
import time
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple, TypeVar, cast
from weakref import WeakValueDictionary

from cachetools import LRUCache

from digline.core.ceilings import MEGABYTE
from digline.store.base.watching import Watch, adopt, watching

T = TypeVar("T")

_ROOM, _LARGEST = 56 * MEGABYTE, 40 * MEGABYTE  # a larger value is kept too, and leaves room for small ones


class _Kept(NamedTuple):
    watch: Watch
    weight: int
    value: Any


_kept: LRUCache[Hashable, _Kept] = LRUCache(_ROOM, getsizeof=lambda kept: kept.weight)
_turns: WeakValueDictionary[Hashable, threading.Lock] = WeakValueDictionary()
_looking = threading.Lock()


def remembered(name: Hashable, make: Callable[[], T], weigh: Callable[[T], int] | None = None) -> T:
    """`name` must hold all that the value depends on besides the store. Nobody may change the value.

    `weigh` gives its size in bytes. By default that is the size of the files that it read.
    """
    if (kept := _recall(name)) is None:
        with turn_at(name):  # the others wait, and then mostly find it made
            if (kept := _recall(name)) is None:
                with watching() as watch:
                    value = make()
                weight = 300 * len(watch.files) + (weigh(value) if weigh else watch.size)
                kept = _Kept(watch, min(weight + 1000, _LARGEST), value)
                with _looking:
                    _kept[name] = kept
                return value
    adopt(kept.watch)
    return cast(T, kept.value)


def half_minute() -> int:
    """A part of the name of a value that also goes by the clock."""
    return int(time.time() // 30)


def turn_at(name: Hashable) -> threading.Lock:
    """One lock for each name, so that nobody waits for what another reader is making."""
    with _looking:
        return _turns.setdefault(name, threading.Lock())


def _recall(name: Hashable) -> _Kept | None:
    with _looking:
        kept = _kept.get(name)
    if kept is None or kept.watch.still_holds():
        return kept
    with _looking:
        _kept.pop(name, None)  # it may hold what was erased since
    return None
