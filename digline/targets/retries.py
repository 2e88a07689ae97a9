"""Trying a call again: a bounded number of times, and after the wait that the server asks for."""

import math
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from digline.core.refusals import describe
from digline.core.usage import Call, note_call

T = TypeVar("T")

LONGEST_WAIT = 60.0


class CallFailed(Exception):
    """A failure that is final: no outer loop tries it again."""


class Rejected(Exception):
    """A reply that is not a success."""

    def __init__(self, status: int, headers: Mapping[str, str], detail: str = "") -> None:
        super().__init__(f"the service answered {status}" + (f": {detail}" if detail else ""))
        self.status_code = status
        self.headers = headers


class Denied(CallFailed):
    """A failure that lasts until someone renews the credentials or the quota."""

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
    """Whether the request was turned away and not acted on, so that it is safe to repeat whatever it does."""
    return isinstance(error, ConnectionRefusedError) or _status(error) in (429, 503)


def may_clear(error: Exception) -> bool:
    status = _status(error)
    if status and (told := _headers(error).get("x-should-retry")) in ("true", "false"):
        return told == "true"
    return isinstance(error, ConnectionError | TimeoutError) or status in (408, 409, 429) or status >= 500


def with_retries(
    call: Callable[[], T], retries: int, worth_retrying: Callable[[Exception], bool]
) -> tuple[T, float]:
    """Call up to `retries` more times, with pauses. Return the result, and its attempt's milliseconds.

    An error that is not worth retrying is raised as it is. When the attempts run out, `CallFailed` is.
    """
    import tenacity

    def pause(state: Any) -> float:
        # With jitter, so that calls which failed together do not come back together.
        backoff = tenacity.wait_exponential(multiplier=0.5, max=8) + tenacity.wait_random(0, 0.25)
        asked = retry_after(_headers(state.outcome.exception()))
        return backoff(state) if asked is None else asked

    return tenacity.Retrying(
        retry=tenacity.retry_if_exception(lambda e: isinstance(e, Exception) and worth_retrying(e)),
        wait=pause,
        stop=lambda state: state.attempt_number > retries or state.upcoming_sleep > LONGEST_WAIT,
        retry_error_callback=_give_up,
        sleep=time.sleep,
    )(_timed, call)


def _timed(call: Callable[[], T]) -> tuple[T, float]:
    started = time.perf_counter()
    try:
        return call(), (time.perf_counter() - started) * 1000
    except Exception as error:
        if not (_status(error) or isinstance(error, ConnectionRefusedError)):
            note_call(Call(seen=False))  # it may have been billed
        raise


def _give_up(state: Any) -> None:
    asked = retry_after(_headers(error := state.outcome.exception()))
    wait = "" if asked is None else f", and was asked to wait {asked:g} seconds"
    raise CallFailed(f"gave up at attempt {state.attempt_number}{wait}: {describe(error)}") from error


def retry_after(headers: Mapping[str, str]) -> float | None:
    """The seconds that the headers ask to wait. None if none says, in a way that makes sense."""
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


def _headers(error: BaseException) -> Mapping[str, str]:
    """The headers of a failed reply, which httpx, requests and the vendors' SDKs keep as `response`."""
    return getattr(getattr(error, "response", error), "headers", None) or {}


def _status(error: Exception) -> int:
    status = getattr(getattr(error, "response", error), "status_code", None)
    return status if isinstance(status, int) else 0
