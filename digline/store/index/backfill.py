"""Making the rows that a page lacks, a little at a time, so that no request waits for a whole store."""

import threading
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

from digline.core.refusals import NotFound, Refusal, Unreadable
from digline.store.aside import reading_aside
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
    sources: Callable[[str], Iterable[Path]],
    *,
    part: str = "",
    timeout_s: float | None = None,
) -> Rows[T]:
    """One part of what `make(key)` returns for each key. It is called for `timeout_s` seconds at most.

    The first key is always waited for: no page may take an older run for the newest.
    `sources` gives the runs that `make` reads. If one is large, another process calls it.
    """
    found: dict[str, T | Damaged | None] = {**_cached(cache, shape, stamps, part)}
    if missing := {key: stamp for key, stamp in stamps.items() if key not in found}:
        began, turn = time.monotonic(), _turns.setdefault(cache.path, threading.Lock())
        must = timeout_s is None or next(iter(stamps)) in missing
        if turn.acquire(timeout=-1 if timeout_s is None or must else timeout_s):
            try:
                found |= (meanwhile := _cached(cache, shape, missing, part))  # by whoever had the turn
                missing = {key: stamp for key, stamp in missing.items() if key not in found}
                left = None if timeout_s is None else timeout_s - (time.monotonic() - began)
                if missing and (left is None or left > 0 or not meanwhile or next(iter(stamps)) in missing):
                    files = (file for key in missing for file in sources(key))
                    found |= reading_aside(files, partial(_make, cache, missing, make, part, left))
            finally:
                turn.release()
    ready = list(takewhile(found.__contains__, stamps))
    return Rows({key: row for key in ready if (row := found[key]) is not None}, len(stamps) - len(ready))


def _cached(cache: Cache, shape: type[T], stamps: Mapping[str, str], part: str) -> dict[str, T]:
    cached = cache.get({f"{key}/{part}": stamp for key, stamp in stamps.items()}, shape)
    return {key: cached[name] for key in stamps if (name := f"{key}/{part}") in cached}


def _make(
    cache: Cache,
    stamps: Mapping[str, str],
    make: Callable[[str], Mapping[str, Any]],
    part: str,
    seconds: float | None,
) -> dict[str, Any]:
    """At least one. A run that was deleted since it was listed is None."""
    began, found = time.monotonic(), dict[str, Any]()
    for key, stamp in stamps.items():
        try:
            made = make(key)
        except NotFound:
            found[key] = None
        except Unreadable as refusal:
            found[key] = Damaged(key, refusal.with_traceback(None))
        else:
            cache.put(stamp, {f"{key}/{each}": value for each, value in made.items()})
            found[key] = made[part]
            # What cannot be kept would be no further along the next time.
            if seconds is not None and cache.writable and time.monotonic() - began >= seconds:
                break
    return found
