"""The counted chances, against dealing every sample by brute force."""

from fractions import Fraction
from itertools import combinations, product
from statistics import NormalDist

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from benchmarks.evidence.__main__ import simulate, tally
from benchmarks.evidence.simulated import Design
from digline.core.evidence import permutation
from digline.core.evidence.measures import chance_of_fall, student_tail
from digline.core.evidence.permutation import Permutation
from digline.core.evidence.power import size_of

side = st.lists(st.sampled_from([0.0, 0.25, 0.5, 1.0]), min_size=1, max_size=3).map(tuple)
few_cases = st.lists(st.tuples(side, side), min_size=1, max_size=3)


def permuted(cases):
    assume(any(len({*before, *after}) > 1 for before, after in cases))
    return Permutation(*zip(*cases, strict=True))


def every_split(cases):
    def splits(before, after):
        pool = before + after
        for chosen in combinations(range(len(pool)), len(before)):
            yield [pool[n] for n in chosen], [x for n, x in enumerate(pool) if n not in chosen]

    return list(product(*(splits(*case) for case in cases)))


def share(splits, statistic, seen):
    return sum(statistic(split) >= statistic(seen) for split in splits) / len(splits)


def kept(split):
    return sum(sum(before) for before, _ in split)


def worst(split):
    falls = [Fraction(sum(b)) / len(b) - Fraction(sum(a)) / len(a) for b, a in split]
    return max(falls), falls.count(max(falls))


@given(few_cases)
def test_the_chance_of_a_sum_is_exact(cases):
    test, splits = permuted(cases), every_split(cases)
    assert test.chance_of_sum() == pytest.approx(share(splits, kept, cases))
    assert test.chance_of_worst_split() == pytest.approx(share(splits, kept, max(splits, key=kept)))


@given(few_cases)
def test_the_chance_of_the_worst_case_is_never_understated(cases):
    assert permuted(cases).chance_of_worst() >= share(every_split(cases), worst, cases) - 1e-9


@given(few_cases)
def test_the_most_extreme_run_scores_nothing(cases):
    wiped = [(before, (0.0,) * len(after)) for before, after in cases]
    assert permuted(cases).chance_of_wipe_out() == pytest.approx(share(every_split(wiped), kept, wiped))


def test_one_collapse_in_five_samples_is_one_deal_in_252():
    test = Permutation([(1.0,) * 5, (1.0,) * 5], [(0.0,) * 5, (1.0, 1.0, 1.0, 1.0, 0.0)])
    assert test.chance_of_worst() == pytest.approx(1 / 252)


@pytest.mark.parametrize("sizes", [(5, 5), (10, 2), (2, 10)])
def test_the_normal_curve_takes_over_where_counting_stops(sizes, monkeypatch):
    random = np.random.default_rng(1)
    before, after = ([tuple(row) for row in (random.random((60, n)) ** 3).round(2).tolist()] for n in sizes)
    after = [tuple(round(score * 0.8, 2) for score in row) for row in after]
    monkeypatch.setattr(permutation, "_MOST_TERMS", 10**9)
    counted = Permutation(before, after).chance_of_sum()
    monkeypatch.setattr(permutation, "_MOST_TERMS", 0)
    assert 0.0001 < counted < 0.2
    assert 0.97 < Permutation(before, after).chance_of_sum() / counted < 1.25


def test_a_thousand_samples_a_case():
    before = [(1.0,) * 900 + (0.0,) * 100, tuple(n / 1000 for n in range(1000))]
    test = Permutation(before, [(1.0,) * 800 + (0.0,) * 200, before[1]])
    assert test.chance_of_sum() < 0.001 and test.chance_of_worst() < 0.001


@pytest.mark.parametrize(("t", "freedom"), [(12.706, 1), (4.303, 2), (3.182, 3), (2.306, 8), (2.093, 19)])
def test_students_tail_at_its_tabled_values(t, freedom):
    assert student_tail(t, freedom) == pytest.approx(0.025, rel=1e-3)
    assert student_tail(-t, freedom) == pytest.approx(0.975, rel=1e-3)


def test_students_tail_tends_to_the_normal():
    assert student_tail(2, 1998) == pytest.approx(NormalDist().cdf(-2), rel=0.01)


@pytest.mark.parametrize("samples", [2, 3, 5])
def test_a_group_that_hangs_on_one_coin_is_no_surprise(samples):
    assert chance_of_fall((1.0,) * samples, (0.9,) * samples, 0.1) >= 0.25**samples


def test_the_interval_covers_and_the_smallest_fall_is_caught_about_four_times_in_five():
    random = np.random.default_rng(2)
    passing = random.choice([1.0, 0.9, 0.5], (60, 1))

    def pair(fall):
        chances = passing, passing * (1 - fall / passing.mean())
        return Permutation(
            *([tuple(r) for r in ((random.random((60, 5)) < p) * 1.0).tolist()] for p in chances)
        )

    smallest = np.mean([size_of(pair(0).spread(), 0.025).detectable for _ in range(20)])
    tests = [pair(smallest) for _ in range(300)]
    sizes = [size_of(test.spread(), 0.025) for test in tests]
    assert np.mean([size.low <= smallest <= size.high for size in sizes]) >= 0.95
    assert 0.7 <= np.mean([test.chance_of_sum() <= 0.025 for test in tests]) <= 0.9


@pytest.mark.parametrize("design", [Design(20, 5, 2, correlation=0.8), Design(20, 3, graded=True)], ids=str)
def test_an_unchanged_system_rarely_raises_the_alarm(design):
    found = tally(simulate(design, "none", 200))
    assert found["evidence"] <= 10 < found["rules"]


@pytest.mark.parametrize(
    ("design", "change"),
    [(Design(400, 10), "broad"), (Design(100, 10), "group"), (Design(40, 10), "collapse")],
)
def test_each_kind_of_fall_is_caught(design, change):
    assert tally(simulate(design, change, 5))["evidence"] == 5
