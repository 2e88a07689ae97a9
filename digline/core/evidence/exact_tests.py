"""The chance of what was seen, if nothing had changed. Each figure is exact or a bound, never an estimate."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from math import comb, sqrt
from typing import NamedTuple

# Answers to one case, for a test of it alone. A good record gets enough for the largest suite.
_MOST, _MOST_IF_GOOD = 100, 990


class Table(NamedTuple):
    """One case's good answers, then and now."""

    good_then: int
    then: int
    good_now: int
    now: int

    @property
    def shortfall(self) -> int:
        """By how much the good answers now fall short of their share of all, in sixths of an answer."""
        share = (self.good_then + self.good_now) * self.now / (self.then + self.now)
        return max(round(6 * (share - self.good_now)), 0)

    @property
    def variance(self) -> float:
        total, good = self.then + self.now, self.good_then + self.good_now
        return self.then * self.now * good * (total - good) / (total * total * (total - 1))

    def reversed(self) -> "Table":
        return Table(self.then - self.good_then, self.then, self.now - self.good_now, self.now)


def chance_of_such_losses(tables: Mapping[Table, int]) -> float:
    """Of so large a sum of shortfalls, over cases that are counted by their table. Near the mean it is 1.

    A case that did better has no shortfall, and so makes up for no other's.
    """
    varying = [(_shortfalls(table), cases) for table, cases in sorted(tables.items()) if table.variance]
    seen = sum(table.shortfall * cases for table, cases in tables.items())
    mean = variance = 0.0
    for each, cases in varying:
        own = sum(size * chance for size, chance in enumerate(each))
        mean += cases * own
        variance += cases * sum((size - own) ** 2 * chance for size, chance in enumerate(each))
    if seen <= mean + sqrt(variance) / 4:
        return 1.0
    import numpy

    # Only the smaller sums are needed, so each product is cut there.
    chances = numpy.ones(1)
    for each, cases in varying:
        power = numpy.array(each)
        while cases:
            if cases % 2:
                chances = numpy.convolve(chances, power)[:seen]
            if cases := cases // 2:
                power = numpy.convolve(power, power)[:seen]
    return 1 - float(chances.sum())


@cache
def chance_for_one(table: Table) -> float:
    """Of so few good answers now, for one case: Fisher's test."""
    return sum(_dealt(table.good_then + table.good_now, table.then, table.now)[: table.good_now + 1])


@cache
def failures_needed(passes: int, answers: int, level: float) -> int | None:
    """How many failures in a row cannot be chance, after so many passes. None if it would take too many.

    The bound holds whatever the case's true rate is. A clean record has half of the level, one with a single
    failure a quarter, and so on.
    """
    share = level / 2 ** (answers - passes + 1)
    most = _MOST_IF_GOOD if 5 * passes >= 4 * answers else _MOST
    for failures in range(1, most + 1) if passes else ():
        rate = passes / (answers + failures)  # the one under which this is likeliest
        if comb(answers, passes) * rate**passes * (1 - rate) ** (answers + failures - passes) <= share:
            return failures
    return None


@cache
def low_scores_needed(answers: int, level: float) -> int | None:
    """How many scores in a row cannot by chance be lower than each of so many earlier ones."""
    return next((n for n in range(1, _MOST_IF_GOOD + 1) if comb(answers + n, n) * level >= 1), None)


def cut_off(chances: Sequence[float], wrong: float) -> float:
    """The largest chance to call real, so that about that share are wrong: Benjamini and Hochberg."""
    ranked = enumerate(sorted(chances), 1)
    return max((chance for rank, chance in ranked if chance <= wrong * rank / len(chances)), default=0.0)


@cache
def _shortfalls(table: Table) -> tuple[float, ...]:
    """The chance of each shortfall, if the case's answers were dealt out at random."""
    good, chances = table.good_then + table.good_now, defaultdict[int, float](float)
    for good_now, chance in enumerate(_dealt(good, table.then, table.now)):
        chances[Table(good - good_now, table.then, good_now, table.now).shortfall] += chance
    return tuple(chances[size] for size in range(max(chances) + 1))


@cache
def _dealt(good: int, then: int, now: int) -> tuple[float, ...]:
    """The chance of each number of good answers now."""
    return tuple(
        comb(good, x) * comb(then + now - good, now - x) / comb(then + now, now) for x in range(now + 1)
    )
