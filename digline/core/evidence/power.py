"""How small a fall of the whole would be seen."""

from math import sqrt
from statistics import NormalDist

from digline.core.limits import at_precision

_CAUGHT = 0.8  # a fall can be detected if it would be this often


def detectable(variance: float, cases: int, then: float, now: int, level: float) -> float:
    """With so many answers to each case on either side, and this mean `variance` of one answer."""
    width = NormalDist().inv_cdf(1 - level) + NormalDist().inv_cdf(_CAUGHT)
    noise, fall = variance * (1 / then + 1 / now), 0.1
    for _ in range(20):  # a fall adds noise of its own
        fall = width * sqrt((noise + fall / now) / cases)
    return at_precision(min(fall, 1.0))
