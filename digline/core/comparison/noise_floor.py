"""How far a score moves on its own, going by the baseline's samples."""

from math import fsum, sqrt

from msgspec import Struct

from digline.core.comparison.pairs import Scope
from digline.core.limits import at_precision, between
from digline.core.verdicts import Verdict

# Keeps one stray sample in a hundred from excusing any fall. It never binds at five samples or fewer.
_RANGE_CUT = 3


class Floor(Struct, frozen=True, gc=False):
    """The range of a score's noise. It has a `width` and an `sd` if declared in standard errors."""

    low: float
    high: float
    samples: tuple[float, ...]
    width: float | None = None
    sd: float | None = None

    def covers(self, score: float) -> bool:
        return between(self.low, score, self.high)


def noise_floor(baseline: Verdict, scope: Scope, width: float | None) -> Floor | None:
    score, samples = baseline.score.score, baseline.score.samples
    if score is None or len(set(samples)) < 2:
        return None
    if scope == "run":
        return Floor(min(samples), max(samples), samples)

    mean = fsum(samples) / len(samples)
    sd = at_precision(sqrt(fsum([(sample - mean) ** 2 for sample in samples]) / (len(samples) - 1)))
    error = sqrt(2) * sd / sqrt(len(samples))  # of the difference between two such means
    reach = (_RANGE_CUT if width is None else width) * error
    low, high = at_precision(score - reach), at_precision(score + reach)
    if width is None:
        return Floor(max(low, min(samples)), min(high, max(samples)), samples)
    return None if set(samples) <= {0, 1} else Floor(low, high, samples, width, sd)


def on_the_line(verdict: Verdict) -> bool:
    """Whether the threshold lies within the range of the samples."""
    low, high = verdict.score.sample_min, verdict.score.sample_max
    # All three are rounded already.
    return low is not None and high is not None and low <= verdict.threshold <= high
