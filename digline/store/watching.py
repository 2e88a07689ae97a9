"""Noting all that was asked of the store, to tell later whether it would give the same answers."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from digline.store.files import state_of

T = TypeVar("T")

# Two changes within one tick of a file system's clock look like one. Some tick only every two seconds.
_TICK_NS, _SLOW_TICK_NS = 20_000_000, 2_000_000_000


@dataclass
class Watch:
    files: dict[str, object] = field(default_factory=dict)
    answers: list[tuple[Callable[[], object], object]] = field(default_factory=list)
    is_settled: bool = True

    def still_holds(self) -> bool:
        return (
            self.is_settled
            and all(state_of(path) == state for path, state in self.files.items())
            and all(ask() == answer for ask, answer in self.answers)
        )


_watch: ContextVar[Watch | None] = ContextVar("watch", default=None)


@contextmanager
def watching() -> Iterator[Watch]:
    token = _watch.set(watch := Watch())
    try:
        yield watch
    finally:
        _watch.reset(token)


def watched(path: Path) -> Path:
    """Every file and folder of the store is named through this, and so before it is read."""
    if (watch := _watch.get()) and (name := str(path)) not in watch.files:
        watch.files[name] = state = state_of(name)
        if state and time.time_ns() - (at := state.changed_ns) < (_TICK_NS if at % 10**9 else _SLOW_TICK_NS):
            watch.is_settled = False
    return path


def asked(ask: Callable[[], T]) -> T:
    """For what no file shows, such as whether a lock is held. The files that it names are not watched."""
    token = _watch.set(None)
    try:
        answer = ask()
    finally:
        _watch.reset(token)
    if watch := _watch.get():
        watch.answers.append((ask, answer))
    return answer


def adopt(inner: Watch) -> None:
    """What is being made now depends on all that this other value did."""
    if watch := _watch.get():
        watch.is_settled &= inner.is_settled and all(
            watch.files.get(path, state) == state for path, state in inner.files.items()
        )
        watch.files |= inner.files
        watch.answers += inner.answers
