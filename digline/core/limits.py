"""The one boundary rule: every limit is inclusive, with both sides rounded as they are stored."""

from functools import lru_cache

PRECISION = 6
STORAGE_STEP = 10.0**-PRECISION


@lru_cache(maxsize=4096, typed=True)  # rounding is slow, and a run repeats few numbers many times
def at_precision(value: float) -> float:
    """A number as a document stores it."""
    return round(value, PRECISION) + 0  # adding zero turns -0.0 into 0.0


def meets(value: float, limit: float) -> bool:
    return value >= limit or at_precision(value) >= at_precision(limit)


def within(value: float, limit: float) -> bool:
    return value <= limit or at_precision(value) <= at_precision(limit)


def between(low: float, value: float, high: float) -> bool:
    return meets(value, low) and within(value, high)


def spell_score(value: float) -> str:
    """The only spelling of an exact score, in every language and on every surface."""
    return f"{value:.{PRECISION}f}"
