"""The one error that digline raises on purpose. Anything else is a bug."""

from collections.abc import Callable
from typing import TypeVar

from digline.core.phrases import Phrase

T = TypeVar("T")


class Refusal(ValueError):
    """The `ValueError` that digline raises when it refuses something, such as a suite that could not work.

    Its text joins three attributes. `message` says what is wrong, and `fix`, if there is one, what to do.
    `cause` holds the words of whatever failed underneath. It is not translated, and may quote your data.

    >>> try:
    ...     Contains("")
    ... except Refusal as refusal:
    ...     print(refusal)
    Contains.needle cannot be ''. Give it some text.
    """

    def __init__(self, message: Phrase, fix: Phrase | None = None, *, cause: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.fix = fix
        self.cause = cause

    def __str__(self) -> str:
        return " ".join(str(part) for part in (self.message, self.cause, self.fix) if part)


class NotFound(Refusal):
    """What was asked for does not exist."""


class Forbidden(Refusal):
    """Whoever asked may not do this."""


class Conflict(Refusal):
    """The store changed since the request was prepared."""


class Unreadable(Refusal):
    """Something stored cannot be read, or cannot be trusted."""


def describe(error: BaseException) -> str:
    """An exception from someone else's code, on one line."""
    text = str(error)
    if isinstance(error, Refusal):
        return text
    return f"{type(error).__name__}: {text}" if text else type(error).__name__


def unless_refused(read: Callable[[], T], faults: list[Refusal]) -> T | None:
    """For what a page can do without: a refusal is added to `faults`."""
    try:
        return read()
    except Refusal as refusal:
        faults.append(refusal)
        return None
