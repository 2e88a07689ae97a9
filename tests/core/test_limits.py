"""Every limit, on its edge, one stored step inside it and one outside."""

import random
from itertools import cycle

import pytest

from digline.core import (
    Accuracy,
    CaseResult,
    CostBudget,
    JudgeReply,
    LatencyBudget,
    Length,
    LlmRubric,
    Refusal,
    Repeated,
    Score,
    Verdict,
    at_precision,
    compare,
    diff,
    meets,
    within,
)
from digline.core.comparison.noise_floor import on_the_line
from digline.core.document.parts import CalibrationBand
from digline.core.limits import STORAGE_STEP
from digline.core.samples import fold
from digline.run import Case
from tests.support.builders import ask, head, moved, run_of, verdict

# `beyond` is how far past the limit the value is.
edges = pytest.mark.parametrize(
    ("beyond", "holds"),
    [(0, True), (-STORAGE_STEP, True), (STORAGE_STEP, False)],
    ids=["on", "inside", "outside"],
)


def rubric(*scores, threshold):
    replies = cycle(scores)
    return LlmRubric("Good?", lambda prompt: JudgeReply(next(replies), "why"), threshold, 0.0)


def two_of_three(group=None):
    scores = (1.0, 1.0, 0.0)
    return [(Case(f"c{n}", label="positive", group=group), verdict(s)) for n, s in enumerate(scores)]


def test_both_sides_of_a_limit_are_rounded():
    assert meets(2 / 3, 0.666667) and within(0.666667, 2 / 3)
    assert not meets(0.6666664, 0.666667)
    assert str(at_precision(-1e-9)) == "0.0"


@edges
def test_case_threshold(beyond, holds):
    assert ask(rubric(2 / 3, threshold=0.666667 + beyond), "x").passed is holds


@edges
def test_aggregate_threshold(beyond, holds):
    assert Accuracy("check", 0.666667 + beyond, 0)(two_of_three()).passed is holds


@edges
def test_group_aggregate_threshold(beyond, holds):
    _, of_group = Accuracy("check", 0.666667 + beyond, 0, by_group=True).expanded(["g"])
    assert of_group(two_of_three("g")).passed is holds


@edges
def test_per_sample_aggregate(beyond, holds):
    outcomes = [(Case("a", label="positive"), verdict([0.6 - beyond, 1.0], threshold=0.6))]
    assert Accuracy("check", 0.5, 0)(outcomes).score.samples == (float(holds), 1.0)


@edges
def test_a_verdict_cannot_contradict_its_score(beyond, holds):
    def claiming(status):
        return Verdict(Score("n", 2 / 3), 0.666667 + beyond, status, "why", assertion_id="x")

    assert claiming("pass" if holds else "fail").passed is holds
    with pytest.raises(Refusal, match="contradicts"):
        claiming("fail" if holds else "pass")


@edges
def test_mean_of_samples(beyond, holds):
    samples = [verdict(score, threshold=0.666667 + beyond) for score in (1.0, 1.0, 0.0)]
    assert fold(samples, 0.5).passed is holds


@edges
@pytest.mark.parametrize(("high", "low"), [(0.761905, 0.714286), (0.714286, 0.666667)])
def test_tolerance_in_compare_and_diff(high, low, beyond, holds):
    before, after = (verdict(score, tolerance=1 / 21) for score in (high, low - beyond))
    delta = moved(before, after)
    assert (delta.outcome == "unchanged") is holds
    assert delta.delta == round(-0.047619 - beyond, 6)
    (difference,) = diff(run_of(before), run_of(after)).checks
    assert (difference.outcome == "same") is holds
    assert difference.delta == delta.delta


@edges
@pytest.mark.parametrize(("edge", "outward"), [(0.6, -1), (0.9, 1)])
def test_noise_floor(edge, outward, beyond, holds):
    assert moved(verdict([0.6, 0.9]), verdict(edge + outward * beyond)).within_noise is holds


@edges
def test_standard_error_floor(beyond, holds):
    before, after = verdict([0.7, 0.8, 0.9, 0.8]), verdict(0.684529 - beyond, floor_standard_errors=2)
    assert moved(before, after).within_noise is holds


@edges
def test_interval_overlap(beyond, holds):
    left, right = run_of(verdict([0.6, 0.7])), run_of(verdict([0.7 + beyond, 0.9]))
    assert diff(left, right).checks[0].intervals_overlap is holds
    assert diff(right, left).checks[0].intervals_overlap is holds


@edges
def test_min_agreement(beyond, holds):
    assert fold([verdict(1.0), verdict(1.0), verdict(0.0)], 0.666667 + beyond).errored is not holds


@edges
@pytest.mark.parametrize("cap", [0.02, 1.0, 30_000])
def test_budgets(cap, beyond, holds):
    cost = ask(CostBudget(cap, 0.0), "x", cost_usd=cap + beyond)
    latency = ask(LatencyBudget(cap, 0.0), "x", latency_ms=cap + beyond)
    for result in (cost, latency):
        assert result.passed is holds
        assert ("within" if holds else "over") in result.reason
        assert beyond or result.score.score == 0.5


@pytest.mark.parametrize(("length", "holds"), [(2, False), (3, True), (4, True), (5, True), (6, False)])
def test_length(length, holds):
    assert ask(Length(3, 5), "x" * length).passed is holds


@edges
@pytest.mark.parametrize(("edge", "outward"), [(0.3, -1), (0.7, 1)])
def test_calibration_band(edge, outward, beyond, holds):
    judged = verdict(edge + outward * beyond)
    case = CaseResult("a", [judged], calibration=CalibrationBand("check", judged.assertion_id, 0.3, 0.7))
    assert case.out_of_band is not holds


@edges
def test_on_the_line(beyond, holds):
    assert on_the_line(verdict([0.5 + beyond, 0.9])) is holds


def test_diff_takes_the_larger_tolerance_from_either_side():
    tight, loose = run_of(verdict(0.9)), run_of(verdict(0.8, tolerance=0.1))
    assert diff(tight, loose).checks[0].outcome == diff(loose, tight).checks[0].outcome == "same"


def test_the_gate_has_no_margin_of_its_own():
    steady = [verdict(1.0)] * 99
    assert head(run_of(*steady, verdict(1.0 - STORAGE_STEP)), run_of(*steady, verdict(1.0))).exit_code == 1


def test_tolerance_speaks_before_the_noise_floor():
    before = run_of(aggregate=[verdict([0.666667, 0.809524, 0.809524], tolerance=1 / 21)])
    (delta,) = compare(run_of(aggregate=[verdict(0.714286, tolerance=1 / 21)]), before).deltas
    assert (delta.outcome, delta.within_noise) == ("unchanged", False)


@pytest.mark.parametrize("written", ["2/3", 0.666667, 2 / 3])
def test_every_spelling_of_a_reachable_agreement_agrees(written):
    assert ask(Repeated(rubric(1, 1, 0, threshold=0.5), 3, written), "x").passed


@pytest.mark.parametrize("written", [0.666666, 0.666668])
def test_an_unreachable_agreement_is_refused(written):
    with pytest.raises(Refusal, match='"2/3"'):
        Repeated(rubric(1, threshold=0.5), 3, written)


def test_the_quick_rounding_is_pythons_own():
    chance = random.Random(6)
    ties = [n / 2_000_000 for n in chance.choices(range(-4_000_000, 4_000_000), k=5000)]
    others = [chance.uniform(-1, 1) * 10 ** chance.randint(-9, 18) for _ in range(5000)]
    for value in (*ties, *others, -0.0, -1e-9, 3, 1e308, float("inf")):
        assert repr(at_precision(value)) == repr(round(value, 6) + 0)
