"""The one boundary rule: every limit is inclusive, with both sides rounded as they are stored."""

from collections.abc import Iterable
from decimal import Decimal
from math import floor

PRECISION = 6
STORAGE_STEP = 10.0**-PRECISION
_STEPS, _EXACT = 10.0**PRECISION, f".{PRECISION}f"


def at_precision(value: float) -> float:
    """Round a number to the six decimal places that a run stores.

    >>> at_precision(2 / 3)
    0.666667
    """
    # `round` is exact, and slow. Away from a tie, scaling gives the same.
    if type(value) is float and -1e6 < value < 1e6:
        steps = floor(value * _STEPS + 0.5)
        if -0.49 < value * _STEPS - steps < 0.49:
            return steps / _STEPS
    return round(value, PRECISION) + 0  # adding zero turns -0.0 into 0.0


def is_rounded(value: float) -> bool:
    """Whether a number below a million is as a run stores it. This is quicker than rounding it."""
    return -1e6 < value < 1e6 and floor(value * _STEPS + 0.5) / _STEPS == value


def are_stored_scores(values: Iterable[object]) -> bool:
    """Whether all are floats from 0 to 1 that need no rounding. A run has thousands of such lists."""
    for value in values:
        if type(value) is not float or not 0 <= value <= 1 or floor(value * _STEPS + 0.5) / _STEPS != value:
            return False
    return True


def meets(value: float, limit: float) -> bool:
    """Whether `value` is at least `limit`, with both rounded to six places. This is how a score passes.

    >>> meets(2 / 3, 0.666667)
    True
    """
    return value >= limit or at_precision(value) >= at_precision(limit)


def within(value: float, limit: float) -> bool:
    """Whether `value` is at most `limit`, with both rounded to six places.

    >>> within(0.1 + 0.2, 0.3)
    True
    """
    return value <= limit or at_precision(value) <= at_precision(limit)


def between(low: float, value: float, high: float) -> bool:
    return meets(value, low) and within(value, high)


def spell_score(value: float) -> str:
    """The only spelling of an exact score, in every language and on every surface."""
    return format(value, _EXACT)


def as_percent(share: float | str) -> Decimal:
    return (Decimal(str(share)) * 100).normalize() + 0
