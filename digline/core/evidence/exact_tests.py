"""The chance of what was seen, if nothing had changed. Each figure is exact or a bound, never an estimate."""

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
    def expected(self) -> float:
        """The good answers now, if all the answers were dealt out at random."""
        return (self.good_then + self.good_now) * self.now / (self.then + self.now)

    @property
    def variance(self) -> float:
        total, good = self.then + self.now, self.good_then + self.good_now
        return self.then * self.now * good * (total - good) / (total * total * (total - 1))

    def reversed(self) -> "Table":
        return Table(self.then - self.good_then, self.then, self.now - self.good_now, self.now)


def chance_of_so_few(tables: Mapping[Table, int]) -> float:
    """Of so few good answers now, over cases that are counted by their table. Near the mean it is given as 1."""
    varying = {table: cases for table, cases in tables.items() if table.variance}
    seen = sum(table.good_now * cases for table, cases in varying.items())
    spread = sqrt(sum(table.variance * cases for table, cases in varying.items()))
    if seen >= sum(table.expected * cases for table, cases in varying.items()) - spread / 4:
        return 1.0
    import numpy

    # No larger sum is ever needed, so each product is cut there.
    chances = numpy.ones(1)
    for table, cases in sorted(varying.items()):
        power = numpy.array(_dealt(table.good_then + table.good_now, table.then, table.now))
        while cases:
            if cases % 2:
                chances = numpy.convolve(chances, power)[: seen + 1]
            if cases := cases // 2:
                power = numpy.convolve(power, power)[: seen + 1]
    return float(chances.sum())


@cache
def chance_for_one(table: Table) -> float:
    """The same for one case: Fisher's test."""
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


def cut_off(chances: Sequence[float], among: int, wrong: float) -> float:
    """The largest chance to call real, so that about that share of those are wrong: Benjamini and Hochberg."""
    ranked = enumerate(sorted(chances), 1)
    return max((chance for rank, chance in ranked if chance <= wrong * rank / among), default=0.0)


@cache
def _dealt(good: int, then: int, now: int) -> tuple[float, ...]:
    """The chance of each number of good answers now."""
    return tuple(
        comb(good, x) * comb(then + now - good, now - x) / comb(then + now, now) for x in range(now + 1)
    )
