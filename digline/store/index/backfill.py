"""Making the rows that a page lacks, a little at a time, so that no request waits for a whole store."""

import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

from digline.core.refusals import NotFound, Refusal, Unreadable
from digline.store.index.cache import Cache

T = TypeVar("T")

# Readers of one page would all parse the same runs, and hold them in memory together.
_turns: dict[Path, threading.Lock] = {}


@dataclass(frozen=True, slots=True)
class Damaged:
    damaged: ClassVar[bool] = True

    key: str
    refusal: Refusal


@dataclass(frozen=True, slots=True)
class Rows(Generic[T]):
    """By key, in the order asked for. `pending` counts those at the end that there was no time for."""

    found: dict[str, T | Damaged]
    pending: int


def fill(
    cache: Cache,
    shape: type[T],
    stamps: Mapping[str, str],
    make: Callable[[str], Mapping[str, Any]],
    *,
    part: str = "",
    timeout_s: float | None = None,
) -> Rows[T]:
    """One part of what `make(key)` returns for each key. It is called for `timeout_s` seconds at most.

    The first key is always waited for: no page may take an older run for the newest.
    """
    deadline = None if timeout_s is None else time.monotonic() + timeout_s
    turn = _turns.setdefault(cache.path, threading.Lock())
    cached = cache.get({f"{key}/{part}": stamp for key, stamp in stamps.items()}, shape)
    found: dict[str, T | Damaged] = {}
    advanced = False
    for position, (key, stamp) in enumerate(stamps.items()):
        if (name := f"{key}/{part}") in cached:
            found[key] = cached[name]
            continue
        # What cannot be kept would be no further along the next time.
        left = deadline - time.monotonic() if deadline and position and cache.writable else None
        if (advanced and left is not None and left <= 0) or not _take(turn, left):
            return Rows(found, len(stamps) - position)
        try:
            if not (made := cache.get({name: stamp}, shape)):  # whoever had the turn may have made it
                made = {f"{key}/{each}": value for each, value in make(key).items()}
                cache.put(stamp, made)
            found[key], advanced = made[name], True
        except NotFound:
            pass  # deleted since it was listed
        except Unreadable as refusal:
            found[key] = Damaged(key, refusal.with_traceback(None))
        finally:
            turn.release()
    return Rows(found, 0)


def _take(turn: threading.Lock, seconds: float | None) -> bool:
    return turn.acquire(timeout=-1 if seconds is None else max(0, seconds))
