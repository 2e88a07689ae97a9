"""What chance alone does to one check, were each case's samples split afresh between the two runs.

The splits are counted and not drawn, so nothing depends on a seed, a name or an order. Where there are
too many kinds of case to count, there are enough of them for the normal curve.
"""

from collections import defaultdict
from collections.abc import Sequence
from math import exp, fsum, lgamma, log, sqrt
from statistics import NormalDist

import numpy as np

from digline.core.evidence.power import FallSpread
from digline.core.evidence.series import Samples
from digline.core.evidence.splits import MOST_WORK, Block, log_chances
from digline.core.limits import PRECISION

_LEVELS = 60  # a finer scale is rounded to this many steps, which leaves the test exact
_FEWEST_STEPS, _WILD = 4, 4  # steps that a usual case needs; times its range that a wild one counts for
_MOST_TERMS = 2_000_000  # of the convolution over all cases
_SMALLEST = 1e-12  # below this, a convolution gives its own rounding error
_CLOSE = 1e-9

_NORMAL = NormalDist()


class Permutation:
    """A permutation test of a check whose samples vary. Every result is a chance, or a size in score."""

    def __init__(self, before: Sequence[Samples], after: Sequence[Samples]) -> None:
        pooled: dict[tuple[int, int], list[float]] = defaultdict(list)
        for old, new in zip(before, after, strict=True):
            pooled[len(old), len(new)] += old + new
        # In the whole numbers that documents store, so that no sum depends on the order of its terms.
        self._scores = {
            sizes: np.rint(np.array(pooled[sizes]) * 10**PRECISION).astype(np.int64).reshape(-1, sum(sizes))
            for sizes in sorted(pooled)
        }
        raised = {sizes: s - s.min(axis=1, keepdims=True) for sizes, s in self._scores.items()}
        common = np.gcd.reduce([np.gcd.reduce(each, axis=None) for each in raised.values()])
        ranges = np.concatenate([each.max(axis=1) for each in raised.values()])
        widest, usual = int(ranges.max()), float(np.quantile(ranges[ranges > 0], 0.9, method="higher"))
        # A few wild cases would round all the others flat, so they weigh less. No split changes a range.
        most = _WILD * usual if widest > _LEVELS * max(common, usual / _FEWEST_STEPS) else widest
        step = max(int(common), most / _LEVELS)
        self._blocks = [
            Block(np.rint(s / np.maximum(step, s.max(axis=1, keepdims=True) / _LEVELS)).astype(np.int64), n)
            for (n, _), s in raised.items()
        ]
        self._step: float = max(int(common), widest / _LEVELS) / 10**PRECISION
        self._unit = int(common) / 10**PRECISION

    def chance_of_sum(self) -> float:
        """The chance of a summed fall as large as the one seen."""
        to_baseline = sum(int(block.to_baseline.sum()) for block in self._blocks)
        length = 1 + sum(int(block.most @ block.counts) for block in self._blocks)
        kinds = sum(len(block.kinds) for block in self._blocks)
        size = 1 << length.bit_length()
        if kinds * size > _MOST_TERMS or kinds * max(block.work for block in self._blocks) > MOST_WORK:
            return max(self._by_the_curve(to_baseline), _SMALLEST)
        spectrum = np.ones(size // 2 + 1, complex)
        for block in self._blocks:
            for kind, count in enumerate(block.counts):
                spectrum *= np.fft.rfft(block.splits(kind), size) ** count
        return min(max(float(np.fft.irfft(spectrum, size)[to_baseline:length].sum()), _SMALLEST), 1.0)

    def _by_the_curve(self, to_baseline: int) -> float:
        mean = fsum(block.means @ block.counts for block in self._blocks)
        deviation = sqrt(fsum(block.variances @ block.counts for block in self._blocks))
        z = (to_baseline - 0.5 - mean) / deviation
        # Unequal numbers of samples can make the tail heavier. Edgeworth's first term allows for it.
        skew = fsum(block.third_moments() @ block.counts for block in self._blocks) / deviation**3
        return _NORMAL.cdf(-z) + max(skew * (z * z - 1), 0) * _NORMAL.pdf(z) / 6

    def chance_of_worst(self) -> float:
        """An upper bound on the chance that one case falls farther than the worst seen, or as many as far."""
        worst = max(float(block.falls.max()) for block in self._blocks)
        if worst <= _CLOSE:
            return 1.0
        seen = sum(int((block.falls > worst - _CLOSE).sum()) for block in self._blocks)
        farther, as_far = (
            fsum(block.expected_from(worst + margin) for block in self._blocks)
            for margin in (_CLOSE, -_CLOSE)
        )
        as_many = exp(min(seen * log(max(as_far - farther, _SMALLEST)) - lgamma(seen + 1), 0))
        return min(max(farther + as_many, _SMALLEST), 1.0)

    def claim_on_worst(self) -> float:
        """How much a collapse could show here: a far reach that few cases have. No split changes it."""
        reach: float = max(float(block.reach.max()) for block in self._blocks)
        rivals = sum(int(block.counts[block.reach > reach - _CLOSE].sum()) for block in self._blocks)
        return (reach * self._step) ** 2 / rivals

    def chance_of_worst_split(self) -> float:
        """The chance of the very worst split of the recorded samples."""
        return exp(fsum(block.log_chance_of_worst_split() for block in self._blocks))

    def chance_of_wipe_out(self) -> float:
        """The chance of the most extreme run that could meet this baseline: one that scores 0 throughout."""
        logs: list[float] = []
        for (before, after), scores in self._scores.items():
            zeros = (scores[:, :before] == 0).sum(axis=1)
            logs += log_chances(zeros + after, zeros, before, after).tolist()
        return exp(fsum(logs))

    def spread(self) -> FallSpread:
        """The mean fall over the cases, and how much it varies."""
        falls: list[float] = []
        over_splits: list[float] = []
        within: list[float] = []
        samples = 0
        for (n, m), whole in self._scores.items():
            scores, share = whole / 10**PRECISION, 1 / n + 1 / m
            before, after = scores[:, :n], scores[:, n:]
            falls += (before.mean(axis=1) - after.mean(axis=1)).tolist()
            over_splits += (scores.var(axis=1, ddof=1) * share).tolist()
            within += ((before.var(axis=1) * n + after.var(axis=1) * m) / max(n + m - 2, 1) * share).tolist()
            samples += after.size
        cases = len(falls)
        return FallSpread(
            fsum(falls) / cases,
            sqrt(fsum(over_splits)) / cases,
            sqrt(fsum(within)) / cases,
            self._unit / samples,
        )
