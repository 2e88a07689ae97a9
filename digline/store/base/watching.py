"""Noting all that was asked of the store, to tell later whether it would give the same answers."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self, TypeVar

import msgspec

from digline.store.base.files import FileState, state_of

T = TypeVar("T")

# Two changes within one tick of a file system's clock look like one. Some tick only every two seconds.
_TICK_NS, _SLOW_TICK_NS = 20_000_000, 2_000_000_000


@dataclass
class Watch:
    """The files and other answers that a value was made from. It is reused only if it `is_settled`."""

    files: dict[str, FileState | None] = field(default_factory=dict)
    answers: list[tuple[Callable[[], object], object]] = field(default_factory=list)
    is_settled: bool = True
    is_patient: bool = False  # it waits for a file that has just changed to settle

    @property
    def size(self) -> int:
        return sum(state.size for state in self.files.values() if state)

    def is_unchanged(self) -> bool:
        return all(state_of(path) == state for path, state in self.files.items())

    def still_holds(self) -> bool:
        return (
            self.is_settled and self.is_unchanged() and all(ask() == answer for ask, answer in self.answers)
        )

    def to_bytes(self) -> bytes:
        files = {os.fsencode(path): state for path, state in self.files.items()}
        return msgspec.msgpack.encode((files, self.is_settled and not self.answers))

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        files, is_settled = msgspec.msgpack.decode(data, type=tuple[dict[bytes, FileState | None], bool])
        return cls({os.fsdecode(path): state for path, state in files.items()}, is_settled=is_settled)


_watch: ContextVar[Watch | None] = ContextVar("watch", default=None)


@contextmanager
def watching(*, patiently: bool = False) -> Iterator[Watch]:
    """What is being made around it depends on all the same, even if this fails."""
    outer = _watch.get()
    token = _watch.set(watch := Watch(is_patient=patiently or bool(outer and outer.is_patient)))
    try:
        yield watch
    finally:
        _watch.reset(token)
        adopt(watch)


def watched(path: Path) -> Path:
    """Every file and folder of the store is named through this, and so before it is read."""
    if (watch := _watch.get()) and (name := str(path)) not in watch.files:
        state = state_of(name)
        if watch.is_patient and 0 < (left := _until_settled(state)) <= _TICK_NS:
            time.sleep(left / 10**9)
            state = state_of(name)
        watch.files[name] = state
        watch.is_settled &= _until_settled(state) <= 0
    return path


def never_remember() -> None:
    """What is being made now is incomplete."""
    if watch := _watch.get():
        watch.is_settled = False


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


def _until_settled(state: FileState | None) -> int:
    if state is None:
        return 0
    return state.changed_ns + (_TICK_NS if state.changed_ns % 10**9 else _SLOW_TICK_NS) - time.time_ns()
