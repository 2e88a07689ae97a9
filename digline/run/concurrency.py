"""Doing work side by side, in threads that never keep an interrupted process alive."""

from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from contextvars import copy_context
from queue import Empty, SimpleQueue
from threading import Thread
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

_Outcomes = SimpleQueue[R | BaseException]


def side_by_side(work: Callable[[T], R], items: Sequence[T], jobs: int) -> Generator[R, None, None]:
    """Results as they come. The next item starts only when the caller has dealt with one.

    So at any moment, at most `jobs` results are not in the caller's hands: a kill loses no more.
    """
    if jobs == 1:  # in the caller's thread: a plain function need not be safe in any other
        yield from map(work, items)
        return
    waiting: SimpleQueue[T | None] = SimpleQueue()
    finished: _Outcomes[R] = SimpleQueue()
    first = items[:jobs]

    def serve() -> None:
        while (item := waiting.get()) is not None:
            _report(work, item, finished)

    try:
        for item in first:
            waiting.put(item)
            Thread(target=serve, daemon=True).start()
        for following in range(jobs, jobs + len(items)):
            yield _unpacked(_next(finished))
            if following < len(items):
                waiting.put(items[following])
    finally:
        for _ in first:
            waiting.put(None)


def with_timeout(seconds: float, work: Callable[[T], R], item: T) -> R:
    """A thread cannot be stopped, so late work is left to itself."""
    finished: _Outcomes[R] = SimpleQueue()
    Thread(target=copy_context().run, args=(_report, work, item, finished), daemon=True).start()
    try:
        outcome = finished.get(timeout=seconds)
    except Empty:
        raise late(seconds) from None
    return _unpacked(outcome)


def late(seconds: float) -> TimeoutError:
    return TimeoutError(f"no answer within {seconds:g} seconds")


def _next(finished: _Outcomes[R]) -> R | BaseException:
    """In short waits: a Ctrl-C that reaches another thread does not end one that has no time-out."""
    while True:
        with suppress(Empty):
            return finished.get(timeout=0.2)


def _report(work: Callable[[T], R], item: T, finished: _Outcomes[R]) -> None:
    try:
        finished.put(work(item))
    except BaseException as error:
        finished.put(error)


def _unpacked(outcome: R | BaseException) -> R:
    if isinstance(outcome, BaseException):
        raise outcome
    return outcome
