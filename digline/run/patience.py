"""Making a failed call again, as the evidence gate does for the target and for judges."""

from collections.abc import Callable
from itertools import chain
from typing import TypeVar

T = TypeVar("T")

FIRST_PAUSE = 0.25  # seconds, and each is twice the last
_REPEATS, _IN_VAIN = 3, 3


class Patience:
    """Repeats the failed calls of one run.

    While that does not help, it stops pausing, or a dead service would take hours.
    `is_futile` says that the last failure is one that no repeat can mend, such as a denial of access.
    """

    def __init__(self, is_futile: Callable[[], bool] = lambda: False) -> None:
        self._is_futile = is_futile
        self._in_vain = 0

    def __call__(self, call: Callable[[], T], has_failed: Callable[[T], bool]) -> tuple[T, bool]:
        """The last outcome, and whether the first one failed."""
        if not has_failed(first := call()):
            return first, False
        from tenacity import Retrying, retry_if_result, stop_after_attempt, wait_exponential

        retrying = Retrying(
            retry=retry_if_result(lambda outcome: has_failed(outcome) and not self._is_futile()),
            stop=stop_after_attempt(1 + _REPEATS),
            wait=wait_exponential(FIRST_PAUSE if self._in_vain < _IN_VAIN else 0),
            retry_error_callback=lambda state: state.outcome and state.outcome.result(),
        )
        calls = chain([lambda: first], [call] * _REPEATS)
        last: T = retrying(lambda: next(calls)())
        self._in_vain = self._in_vain + 1 if has_failed(last) else 0
        return last, True
