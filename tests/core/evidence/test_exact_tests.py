"""Each chance against a count of every way in which the answers could have fallen."""

from collections import Counter
from itertools import combinations, product
from math import comb

import pytest
from hypothesis import given
from hypothesis import strategies as st

from digline.core.ceilings import CASES
from digline.core.evidence.exact_tests import (
    Table,
    chance_for_one,
    chance_of_such_losses,
    cut_off,
    failures_needed,
    low_scores_needed,
)


@st.composite
def tables(draw):
    then, now = draw(st.integers(1, 4)), draw(st.integers(1, 3))
    return Table(draw(st.integers(0, then)), then, draw(st.integers(0, now)), now)


def counted(cases, loss=lambda table: table.shortfall):
    def deals(table):
        good = table.good_then + table.good_now
        hands = combinations([n < good for n in range(table.then + table.now)], table.now)
        return [loss(table._replace(good_then=good - sum(hand), good_now=sum(hand))) for hand in hands]

    sums = list(map(sum, product(*map(deals, cases))))
    return sum(total >= sum(map(loss, cases)) for total in sums) / len(sums)


@given(st.lists(tables(), min_size=1, max_size=3))
def test_the_chance_of_a_sum_is_exact_wherever_it_is_small(cases):
    chance, exact = chance_of_such_losses(Counter(cases)), counted(cases)
    assert chance == pytest.approx(exact) or (chance == 1 and exact > 0.3)


@given(tables())
def test_the_chance_for_one_case_is_exact(table):
    assert chance_for_one(table) == pytest.approx(counted([table], lambda each: -each.good_now))


def test_many_alike_cases_are_summed_without_loss():
    """Each of 300 cases has one failure among its six answers, and 70 have it in the run."""
    found = chance_of_such_losses({Table(5, 5, 0, 1): 70, Table(4, 5, 1, 1): 230})
    assert found == pytest.approx(sum(comb(300, n) * 5 ** (300 - n) for n in range(70, 301)) / 6**300)


@pytest.mark.parametrize("level", [1e-2, 1e-4, 1e-6])
def test_no_true_rate_makes_a_case_look_broken_more_often_than_the_level(level):
    def alarm(rate):
        records = ((passes, failures_needed(passes, 5, level)) for passes in range(6))
        return sum(comb(5, n) * rate**n * (1 - rate) ** (5 - n + more) for n, more in records if more)

    assert level / 10 < max(alarm(n / 500) for n in range(501)) <= level


def test_a_steady_case_can_be_shown_broken_in_the_largest_suite():
    level = 0.02 * 0.08 / (CASES.default * 100)
    assert failures_needed(5, 5, level) and low_scores_needed(5, level)


def test_low_scores_in_a_row():
    assert [low_scores_needed(5, level) for level in (0.17, 0.004, 0.0039, 1e-15)] == [1, 5, 6, None]


def test_the_cut_off_is_that_of_the_last_chance_under_its_line():
    assert cut_off([0.001, 0.025, 0.028, 0.2, *[1] * 6], wrong=0.1) == 0.028
    assert cut_off([0.02, *[1] * 9], wrong=0.1) == 0
