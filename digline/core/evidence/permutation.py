"""What chance alone does to one check, were each case's samples dealt afresh between the two runs.

The deals are counted and not drawn, so nothing depends on a seed, a name or an order. Where there are
too many kinds of case to count, there are enough of them for the normal curve.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from math import comb, exp, fsum, lgamma, log, sqrt
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from digline.core.evidence.power import Spread
from digline.core.evidence.series import Samples
from digline.core.limits import PRECISION

_LEVELS = 60  # a finer scale is rounded to this many steps, which leaves the test exact
_MOST_KINDS = 400
_MOST_WORK = 100_000_000  # additions, to count the deals of every kind
_MOST_TERMS = 2_000_000  # of the convolution over all cases
_SMALLEST = 1e-12  # below this, a convolution gives its own rounding error
_CLOSE = 1e-9

_NORMAL = NormalDist()

Floats = NDArray[np.float64]
Whole = NDArray[np.int64]


class _Block:
    """The cases that have the same numbers of samples, each as whole steps above its lowest."""

    def __init__(self, steps: Whole, before: int) -> None:
        size = steps.shape[1]
        self.before, self.after = before, size - before
        self.dealt = steps[:, :before].sum(axis=1)
        self.falls = self.fall_at(self.dealt, steps.sum(axis=1))
        # Cases with the same samples, in whatever order, are of one kind.
        self.kinds, self.counts = _distinct(np.sort(steps, axis=1))
        self.totals = self.kinds.sum(axis=1)
        self.most = self.kinds[:, self.after :].sum(axis=1)
        self.reach = self.fall_at(self.most, self.totals)
        self.means = self.totals * before / size
        self.variances = self.kinds.var(axis=1) * before * self.after / (size - 1)
        self.work = size * before * int(self.most.max())

    def fall_at(self, dealt: Whole, totals: Whole) -> Floats:
        return np.asarray(dealt / self.before - (totals - dealt) / self.after)

    def deals(self, kind: int) -> Floats:
        return _deals(tuple(self.kinds[kind].tolist()), self.before)

    def expected_from(self, fall: float) -> float:
        """How many of these cases would fall this far or farther in one deal, on average."""
        (able,) = np.nonzero(self.reach >= fall)
        needed = np.ceil((fall + self.totals / self.after) / (1 / self.before + 1 / self.after)).astype(int)
        if len(able) <= _MOST_KINDS and len(able) * self.work <= _MOST_WORK:
            tails = [self.deals(kind)[max(needed[kind], 0) :].sum() for kind in able.tolist()]
        else:
            gaps = (needed[able] - 0.5 - self.means[able]) / np.sqrt(self.variances[able])
            tails = [_NORMAL.cdf(-gap) for gap in gaps.tolist()]
        return float(np.dot(self.counts[able], tails))


class Permutation:
    """Give it a check whose samples vary. Every result is a chance, or a size in score."""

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
        step = max(int(common), max(int(each.max()) for each in raised.values()) / _LEVELS)
        self._blocks = [_Block(np.rint(s / step).astype(np.int64), n) for (n, _), s in raised.items()]
        self._step: float = step / 10**PRECISION
        self._unit = int(common) / 10**PRECISION

    def chance_of_sum(self) -> float:
        """Of a summed fall as large as the one seen."""
        dealt = sum(int(block.dealt.sum()) for block in self._blocks)
        length = 1 + sum(int(block.most @ block.counts) for block in self._blocks)
        kinds = sum(len(block.kinds) for block in self._blocks)
        size = 1 << length.bit_length()
        if kinds * size > _MOST_TERMS or kinds * max(block.work for block in self._blocks) > _MOST_WORK:
            mean = fsum(block.means @ block.counts for block in self._blocks)
            variance = fsum(block.variances @ block.counts for block in self._blocks)
            return max(_NORMAL.cdf((mean + 0.5 - dealt) / sqrt(variance)), _SMALLEST)
        spectrum = np.ones(size // 2 + 1, complex)
        for block in self._blocks:
            for kind, count in enumerate(block.counts):
                spectrum *= np.fft.rfft(block.deals(kind), size) ** count
        return min(max(float(np.fft.irfft(spectrum, size)[dealt:length].sum()), _SMALLEST), 1.0)

    def chance_of_worst(self) -> float:
        """Of one case falling farther than the worst seen, or of as many falling as far: an upper bound."""
        worst = max(float(block.falls.max()) for block in self._blocks)
        if worst <= _CLOSE:
            return 1.0
        seen = sum(int((block.falls > worst - _CLOSE).sum()) for block in self._blocks)
        farther, as_far = (
            fsum(block.expected_from(worst + margin) for block in self._blocks)
            for margin in (_CLOSE, -_CLOSE)
        )
        as_many = exp(min(seen * log(max(as_far, _SMALLEST)) - lgamma(seen + 1), 0))
        return min(max(farther + as_many, _SMALLEST), 1.0)

    def claim_on_worst(self) -> float:
        """How much a collapse could show here: a far reach that few cases have. No deal changes it."""
        reach: float = max(float(block.reach.max()) for block in self._blocks)
        rivals = sum(int(block.counts[block.reach > reach - _CLOSE].sum()) for block in self._blocks)
        return (reach * self._step) ** 2 / rivals

    def chance_of_worst_deal(self) -> float:
        """Of the very worst deal of the recorded samples."""
        logs = []
        for block in self._blocks:
            cut = block.kinds[:, [block.after]]
            tied, below = (block.kinds == cut).sum(axis=1), (block.kinds < cut).sum(axis=1)
            ways = _log_ways(tied, block.after - below) - log(comb(block.before + block.after, block.after))
            logs.append(ways @ block.counts)
        return exp(fsum(logs))

    def chance_of_wipe_out(self) -> float:
        """Of the most extreme run that could meet this baseline: one that scores 0 throughout."""
        logs: list[float] = []
        for (before, after), scores in self._scores.items():
            zeros = (scores[:, :before] == 0).sum(axis=1)
            logs += (_log_ways(zeros + after, zeros) - log(comb(before + after, after))).tolist()
        return exp(fsum(logs))

    def spread(self) -> Spread:
        """The mean fall over the cases, and how much it varies."""
        falls: list[float] = []
        dealt: list[float] = []
        within: list[float] = []
        samples = 0
        for (n, m), whole in self._scores.items():
            scores, share = whole / 10**PRECISION, 1 / n + 1 / m
            before, after = scores[:, :n], scores[:, n:]
            falls += (before.mean(axis=1) - after.mean(axis=1)).tolist()
            dealt += (scores.var(axis=1, ddof=1) * share).tolist()
            within += ((before.var(axis=1) * n + after.var(axis=1) * m) / max(n + m - 2, 1) * share).tolist()
            samples += after.size
        cases = len(falls)
        return Spread(
            fsum(falls) / cases, sqrt(fsum(dealt)) / cases, sqrt(fsum(within)) / cases, self._unit / samples
        )


@lru_cache(maxsize=2 * _MOST_KINDS)
def _deals(steps: tuple[int, ...], taken: int) -> Floats:
    """The chance of each sum, when `taken` of these ascending steps are dealt to the baseline."""
    width = sum(steps[-taken:]) + 1
    # Row k is for the first samples with k of them taken. Chances, as counts would overflow.
    table = np.zeros((taken + 1, width))
    table[0, 0] = 1
    wanted = np.arange(taken, -1, -1)[:, None]
    for index, step in enumerate(steps):
        moving = table * (wanted / (len(steps) - index))
        table -= moving
        table[1:, step:] += moving[:-1, : width - step]
    return np.asarray(table[taken].copy())


def _distinct(rows: Whole) -> tuple[Whole, Whole]:
    """What `np.unique` gives along an axis, several times faster."""
    packed = rows.astype(np.uint8).view(f"S{rows.shape[1]}").ravel()
    _, first, counts = np.unique(packed, return_index=True, return_counts=True)
    return rows[first], counts


def _log_ways(among: Whole, chosen: Whole) -> Floats:
    log_factorial = np.array([lgamma(n + 1) for n in range(int(among.max()) + 1)])
    return np.asarray(log_factorial[among] - log_factorial[chosen] - log_factorial[among - chosen])
