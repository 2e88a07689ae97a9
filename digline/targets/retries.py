"""Trying a call again: a bounded number of times, and after the wait that the server asks for."""

import math
import random
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import count
from typing import TypeVar

from digline.core.refusals import describe
from digline.core.usage import Call, note_call

T = TypeVar("T")

LONGEST_WAIT = 60.0
FIRST_BACKOFF, LONGEST_BACKOFF = 0.5, 8.0


class CallFailed(Exception):
    """A failure that is final: no outer loop tries it again."""


class Rejected(Exception):
    """A reply that is not a success."""

    def __init__(self, status: int, headers: Mapping[str, str], detail: str = "") -> None:
        super().__init__(f"the service answered {status}" + (f": {detail}" if detail else ""))
        self.status_code = status
        self.headers = headers


class Denied(CallFailed):
    """No call will work until someone renews the credentials or the quota."""

    def __init__(self, why: str, detail: str) -> None:
        super().__init__(f"{why}: {detail}")
        self.why = why


class Denials:
    """Counts the calls in a row that were turned away for their credentials or their quota."""

    def __init__(self) -> None:
        self.in_a_row, self.why = 0, ""

    @contextmanager
    def counting(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if isinstance(error, Denied) or _status(error) == 401:
                self.why = error.why if isinstance(error, Denied) else "the service answered 401"
                self.in_a_row += 1
            raise
        self.in_a_row = 0


def is_busy(error: Exception) -> bool:
    """The request was turned away and not acted on, so that it is safe to repeat whatever it does."""
    return isinstance(error, ConnectionRefusedError) or _status(error) in (429, 503)


def may_clear(error: Exception) -> bool:
    status = _status(error)
    if status and (told := _headers(error).get("x-should-retry")) in ("true", "false"):
        return told == "true"
    return isinstance(error, ConnectionError | TimeoutError) or status in (408, 409, 429) or status >= 500


def with_retries(
    call: Callable[[], T], retries: int, worth_retrying: Callable[[Exception], bool]
) -> tuple[T, float]:
    """The result, and the milliseconds of the one attempt that gave it."""
    attempts = count(1)
    while True:
        attempt, started = next(attempts), time.perf_counter()
        try:
            return call(), (time.perf_counter() - started) * 1000
        except Exception as error:
            if not (_status(error) or isinstance(error, ConnectionRefusedError)):
                note_call(Call(seen=False))
            if not worth_retrying(error):
                raise
            asked = asked_wait(_headers(error))
            if attempt > retries or (asked or 0) > LONGEST_WAIT:
                wait = "" if asked is None else f", and was asked to wait {asked:g} seconds"
                raise CallFailed(f"gave up at attempt {attempt}{wait}: {describe(error)}") from error
        time.sleep(_backoff(attempt) if asked is None else asked)


def asked_wait(headers: Mapping[str, str]) -> float | None:
    """In seconds. None when no header says, or says it in a way that makes sense."""
    from email.utils import mktime_tz, parsedate_tz

    given = {name.lower(): value for name, value in headers.items()}
    for name, per_second in (("retry-after-ms", 1000), ("x-amz-retry-after", 1000), ("retry-after", 1)):
        with suppress(ValueError):
            if 0 <= (seconds := float(given.get(name, "")) / per_second) < math.inf:
                return seconds
    with suppress(ValueError, OverflowError):
        if date := parsedate_tz(given.get("retry-after")):
            return max(0, math.ceil(mktime_tz(date) - time.time()))
    return None


def _backoff(attempt: int) -> float:
    """With jitter, so that calls which failed together do not come back together."""
    return min(FIRST_BACKOFF * 2.0 ** min(attempt - 1, 32), LONGEST_BACKOFF) * random.uniform(0.75, 1)


def _reply(error: Exception) -> object:
    """The errors of httpx, requests and the vendors' SDKs hold the reply as `response`."""
    return getattr(error, "response", error)


def _headers(error: Exception) -> Mapping[str, str]:
    return getattr(_reply(error), "headers", None) or {}


def _status(error: Exception) -> int:
    return status if isinstance(status := getattr(_reply(error), "status_code", None), int) else 0
