"""The cases of a run often share one verdict object, so work on it need not be repeated."""

from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")


def once_each(function: Callable[[T], R]) -> Callable[[T], R]:
    """Like `functools.cache`, but by identity, for values that hold a dict."""
    known: dict[int, tuple[T, R]] = {}  # the value is kept, so that no other gets its id

    def remembering(value: T) -> R:
        if (found := known.get(id(value))) is None:
            found = known[id(value)] = value, function(value)
        return found[1]

    return remembering
