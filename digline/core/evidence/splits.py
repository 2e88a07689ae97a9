"""Every way to split one case's samples between the baseline and the run."""

from functools import lru_cache
from math import comb, lgamma, log
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

MOST_WORK = 100_000_000  # additions, to count the splits of every kind of case
_MOST_KINDS = 400

Floats = NDArray[np.float64]
Whole = NDArray[np.int64]


class Block:
    """The cases that have the same numbers of samples, each as whole steps above its lowest.

    A split is known by the sum that it gives the baseline: the larger that is, the larger the fall.
    """

    def __init__(self, steps: Whole, before: int) -> None:
        size = steps.shape[1]
        self.before, self.after = before, size - before
        self.to_baseline = steps[:, :before].sum(axis=1)
        self.falls = self.fall_at(self.to_baseline, steps.sum(axis=1))
        # Cases with the same samples, in whatever order, are of one kind.
        self.kinds, self.counts = _distinct(np.sort(steps, axis=1))
        self.totals = self.kinds.sum(axis=1)
        self.most = self.kinds[:, self.after :].sum(axis=1)
        self.reach = self.fall_at(self.most, self.totals)
        self.means = self.totals * before / size
        self.variances = self.kinds.var(axis=1) * before * self.after / (size - 1)
        fewer = min(before, self.after)
        self.work = size * fewer * int(self.kinds[:, -fewer:].sum(axis=1).max())

    def fall_at(self, to_baseline: Whole, totals: Whole) -> Floats:
        return np.asarray(to_baseline / self.before - (totals - to_baseline) / self.after)

    def third_moments(self) -> Floats:
        size = self.before + self.after
        cubes = ((self.kinds - self.kinds.mean(axis=1, keepdims=True)) ** 3).mean(axis=1)
        lopsided = self.before * self.after * (self.after - self.before)
        return np.asarray(cubes * lopsided / max((size - 1) * (size - 2), 1))

    def splits(self, kind: int) -> Floats:
        return _deals(tuple(self.kinds[kind].tolist()), self.before)

    def expected_from(self, fall: float) -> float:
        """How many of these cases would fall this far or farther in one split, on average."""
        (able,) = np.nonzero(self.reach >= fall)
        needed = np.ceil((fall + self.totals / self.after) / (1 / self.before + 1 / self.after)).astype(int)
        if len(able) <= _MOST_KINDS and len(able) * self.work <= MOST_WORK:
            tails = [self.splits(kind)[max(needed[kind], 0) :].sum() for kind in able.tolist()]
        else:
            gaps = (needed[able] - 0.5 - self.means[able]) / np.sqrt(self.variances[able])
            tails = [NormalDist().cdf(-gap) for gap in gaps.tolist()]
        return float(np.dot(self.counts[able], tails))

    def log_chance_of_worst_split(self) -> float:
        cut = self.kinds[:, [self.after]]
        tied, below = (self.kinds == cut).sum(axis=1), (self.kinds < cut).sum(axis=1)
        return float(log_chances(tied, self.after - below, self.before, self.after) @ self.counts)


@lru_cache(maxsize=2 * _MOST_KINDS)
def _deals(steps: tuple[int, ...], taken: int) -> Floats:
    """The chance of each sum, when `taken` of these ascending steps go to the baseline."""
    width = sum(steps[-taken:]) + 1
    if 2 * taken > len(steps):  # the run's share is quicker to count
        left = _deals(steps, len(steps) - taken)
        return np.concatenate([np.zeros(sum(steps) + 1 - len(left)), left[::-1]])[:width]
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


def log_chances(among: Whole, chosen: Whole, before: int, after: int) -> Floats:
    """The splits that choose so many among equal samples, as a share of all splits."""
    log_factorial = np.array([lgamma(n + 1) for n in range(before + after + 1)])
    ways = log_factorial[among] - log_factorial[chosen] - log_factorial[among - chosen]
    return np.asarray(ways - log(comb(before + after, after)))
