"""How large a fall is, and how small a one could be seen."""

from math import sqrt
from statistics import NormalDist
from typing import NamedTuple

from digline.core.evidence.findings import Fall
from digline.core.limits import at_precision

_CAUGHT = 0.8  # a fall can be detected if it would be this often


class Shares(NamedTuple):
    """What each test may spend of the false-alarm rate. Together they spend no more than all of it."""

    of_sum: float
    of_measure: float
    of_worst_cases: float  # of every check together

    @classmethod
    def among(cls, checks: int, measures: int) -> "Shares":
        sums = 0.25 if measures else 0.5
        return cls(sums / max(checks, 1), 0.25 / max(measures, 1), 0.5)


class FallSpread(NamedTuple):
    fall: float
    error: float  # its standard error over all splits, which a real fall widens
    noise: float  # the same, from the variation within each run alone
    grain: float  # how far one sample moves it by taking one step down


def size_of(spread: FallSpread, level: float) -> Fall:
    """A fall's size, with an interval that is as strict as the test, so that the two agree."""
    reach = NormalDist().inv_cdf(1 - level) * spread.error + spread.grain / 2
    low, high = max(spread.fall - reach, -1.0), min(spread.fall + reach, 1.0)
    return Fall(*map(at_precision, (spread.fall, low, high, detectable(spread.noise, spread.grain, level))))


def detectable(noise: float, grain: float, level: float) -> float:
    """The smallest fall that the test would reliably catch.

    With little noise, what limits the test is that a fall comes in whole failed samples.
    """
    z = NormalDist().inv_cdf(1 - level) + NormalDist().inv_cdf(_CAUGHT)
    return min(sqrt((z * noise + grain) ** 2 + (z * z * grain) ** 2), 1.0)
