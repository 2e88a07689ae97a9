"""The evidence on aggregates, such as the accuracy on one group of cases.

A document says neither which group a case is in nor which check an aggregate is over. So an aggregate
is tested on its own value at each sample, and its check is recognised by what it counted.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import atan, cos, fsum, pi, sin, sqrt
from statistics import fmean

from digline.core.aggregates import FN, FP, TN, TP, split_grouped_name
from digline.core.comparison.deltas import Comparison
from digline.core.evidence.series import Samples, Series
from digline.core.limits import at_precision
from digline.core.verdicts import Verdict


@dataclass(frozen=True, slots=True)
class Measure:
    """An aggregate of both runs. `over` has the position of every check that it could be over."""

    before: Verdict
    after: Verdict
    over: frozenset[int]
    same_cases: bool

    @property
    def testable(self) -> bool:
        sides = self.before.score.samples, self.after.score.samples
        return self.same_cases and min(map(len, sides)) > 1

    @property
    def fall(self) -> float:
        """The fall of its mean over the samples, which is what is tested, and may differ from its score."""
        before, after = (
            v.score.samples if self.testable else [v.score.score or 0.0] for v in (self.before, self.after)
        )
        return at_precision(fmean(before) - fmean(after))

    @property
    def collapsed(self) -> bool:
        """Whether it passed at every sample, and is now 0 at every one."""
        before, after = self.before.score, self.after.score
        return self.testable and max(after.samples) == 0 < self.before.threshold <= min(before.samples)

    def chance_of_fall(self) -> float:
        cases = max(_denominator(self.before), _denominator(self.after))
        return chance_of_fall(self.before.score.samples, self.after.score.samples, 1 / cases)


def measures_of(comparison: Comparison, checks: Sequence[Series]) -> list[Measure]:
    """The aggregates that both runs could work out."""
    pairs = [
        (d.baseline, d.current) for d in comparison.deltas if d.scope == "run" and d.baseline and d.current
    ]
    families: dict[str, set[int]] = defaultdict(set)
    for before, after in pairs:
        if split_grouped_name(after.name)[1] is None:
            counted = [(_cells(v, TP, FN, TN, FP), _cells(v, TP, TN)) for v in (before, after)]
            families[after.name] |= {n for n, check in enumerate(checks) if check.counted == counted}
    found = []
    for before, after in pairs:
        if before.errored or after.errored:
            continue
        family, group = split_grouped_name(after.name)
        over = families[family]
        if any(len(set(verdict.score.samples)) > 1 for verdict in (before, after)):
            over = {n for n in over if checks[n].noisy}
        same = all(_cells(before, *label) == _cells(after, *label) for label in ((TP, FN), (TN, FP)))
        if not all(checks[n].same_cases for n in over):
            # A group may have been left alone. Then its own test can speak for it, and nothing else can.
            same = same and group is not None and min(len(v.score.samples) for v in (before, after)) > 1
        found.append(Measure(before, after, frozenset(over), same))
    return sorted(found, key=lambda measure: measure.after.name)


def chance_of_fall(before: Samples, after: Samples, jump: float) -> float:
    """Student's test, with the noise taken for no less than that of one case that is a toss of a coin.

    `jump` is the most that one case can move the measure.
    """
    if not (gaps := [high - low for low, high in pairwise(sorted({*before, *after}))]):
        return 1.0
    freedom = len(before) + len(after) - 2
    squares = fsum((value - fmean(side)) ** 2 for side in (before, after) for value in side)
    variance = max(squares / freedom, min(*gaps, jump) ** 2 / 4)
    fall = fmean(before) - fmean(after)
    return student_tail(fall / sqrt(variance * (1 / len(before) + 1 / len(after))), freedom)


def student_tail(t: float, freedom: int) -> float:
    """The chance of `t` or more, by the finite series that whole degrees of freedom have."""
    angle, odd = atan(t / sqrt(freedom)), freedom % 2
    total, term = 0.0, cos(angle) if odd else 1.0
    for power in range(odd, freedom - 1, 2):
        total += term
        term *= cos(angle) ** 2 * (power + 1) / (power + 2)
    inside = (angle + sin(angle) * total) * 2 / pi if odd else sin(angle) * total
    return max((1 - inside) / 2, 0.0)


def _denominator(verdict: Verdict) -> float:
    """The smallest denominator that gives this aggregate's score.

    A document does not say which measure this is. Of those that give its score, the smallest.
    """
    tp, fp, tn, fn = (_cells(verdict, cell) for cell in (TP, FP, TN, FN))
    ratios = [(tp + tn, tp + fp + tn + fn), (tp, tp + fp), (tp, tp + fn), (tp, tp + (fp + fn) / 2)]
    matching = [
        below for above, below in ratios if below > 0 and at_precision(above / below) == verdict.score.score
    ]
    return max(min(matching, default=tp), 1)


def _cells(verdict: Verdict, *names: str) -> int:
    """The counts that an aggregate kept.

    An aggregate that kept no counts matches no check, so the ordinary rules decide it.
    """
    counts = [verdict.score.metadata.get(name) for name in names]
    return sum(count for count in counts if isinstance(count, int)) if None not in counts else -1
