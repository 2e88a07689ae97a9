"""What was made from the store, kept for a short while if nothing that it read has changed."""

import threading
from collections.abc import Callable, Hashable
from contextlib import suppress
from typing import Generic, TypeVar

from cachetools import TTLCache

from digline.host.access.turns import Turns
from digline.store.watching import Watch, adopt, watching

T = TypeVar("T")

_SECONDS = 30  # a page also tells how long ago things were


class WhileUnchanged(Generic[T]):
    def __init__(self, room: int, weigh: Callable[[T], int]) -> None:
        self._kept: TTLCache[Hashable, tuple[Watch, T]] = TTLCache(
            room, _SECONDS, getsizeof=lambda kept: weigh(kept[1]) + 300 * len(kept[0].files)
        )
        self._looking = threading.Lock()
        self._turns = Turns()

    def get(self, name: Hashable, make: Callable[[], T]) -> T:
        """`name` must hold all else that the value depends on."""
        watch, value = self._get(name, make)
        adopt(watch)
        return value

    def _get(self, name: Hashable, make: Callable[[], T]) -> tuple[Watch, T]:
        if (seen := self._find(name)) and seen[0].still_holds():
            return seen
        with self._turns.at(name):  # the others wait, and then mostly find it made
            if (kept := self._find(name)) and kept is not seen and kept[0].still_holds():
                return kept
            with watching() as watch:
                value = make()
            with self._looking, suppress(ValueError):  # it is larger than the room
                self._kept[name] = watch, value
            return watch, value

    def _find(self, name: Hashable) -> tuple[Watch, T] | None:
        with self._looking:
            return self._kept.get(name)
