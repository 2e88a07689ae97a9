"""Who decides what under the evidence gate."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.evidence.simulated import Design, System
from digline.core import Accuracy, CaseResult, Contains, Recall, Repeated
from digline.core.gate.judgement import Judgement
from digline.core.perimeter.projection import project
from digline.core.policy import Overrides, Policy
from digline.core.refusals import Refusal
from digline.report.gate.checklist import rows
from digline.report.gate.junit import render_junit
from digline.report.gate.summary import GateSummary
from digline.report.language import language
from digline.run import Case, Response
from tests.support.builders import Table, run_of, run_suite, suite_of, verdict

ALL, NONE, MOST, SOME = [1] * 5, [0] * 5, [1, 1, 1, 0, 0], [1, 1, 0, 0, 0]


def decide(before, after, rate=None):
    """Each is a run, or the samples of its cases."""
    runs = [side if hasattr(side, "results") else run_of(*map(verdict, side)) for side in (after, before)]
    return Judgement.of(*runs).under(Overrides(gate="evidence", false_alarms=rate))


def exits(decision):
    return decision.verdict.rules_exit_code, decision.verdict.exit_code


def measured(answers, groups="ab", checks=None, **fields):
    """Case n is in a group by turns, and answers as `answers[n]` says."""
    cases = [Case(f"c{n}", label="positive", group=groups[n % len(groups)]) for n in range(len(answers))]
    left = {case.id: ["yes ok" if each else "no ok" for each in answers[n]] for n, case in enumerate(cases)}
    fields.setdefault("run_assertions", [Accuracy("yes", 0.9, 0, by_group=True)])
    checks = checks or [Contains("yes", name="yes", threshold=0.5)]
    suite = suite_of(checks, cases, samples=len(answers[0]), min_agreement=f"1/{len(answers[0])}", **fields)
    return run_suite(suite, lambda case: Response(left[case.id].pop()))


def test_a_flip_within_the_noise_does_not_gate():
    decision = decide([MOST, SOME, *[ALL] * 8], [SOME, MOST, *[ALL] * 8])
    assert exits(decision) == (1, 0)
    assert decision.evidence.summary.finding == "chance" and decision.evidence.summary.unstable_cases == 2


def test_one_stray_sample_of_a_reliable_system_does_not_gate():
    assert exits(decide([ALL] * 40, [[1, 1, 1, 1, 0], *[ALL] * 39])) == (1, 0)


def test_a_broad_fall_gates_although_every_case_is_within_its_tolerance():
    before = run_of(*[verdict(ALL, tolerance=0.3)] * 20)
    decision = decide(before, run_of(*[verdict([1, 1, 1, 1, 0], tolerance=0.3)] * 20))
    assert exits(decision) == (0, 1) and decision.verdict.state == "worse"
    fall = decision.evidence.summary.fall
    assert fall.low < fall.size == 0.2 < fall.high


def test_a_collapse_gates_although_the_sum_rose():
    decision = decide([ALL, *[[1, 1, 1, 1, 0]] * 20], [NONE, *[ALL] * 20])
    (check,) = decision.evidence.checks
    assert decision.verdict.exit_code == 1 and check.fall.size < 0
    assert check.collapse and check.carriers == ("c0",)


def test_a_few_collapses_gate_among_cases_that_could_each_do_it_by_chance():
    coins = [MOST, SOME] * 10
    one = decide([*coins, ALL], [*coins[::-1], NONE])
    assert one.verdict.exit_code == 0 and one.evidence.summary.collapsed == 1
    assert decide([*coins, *[ALL] * 3], [*coins[::-1], *[NONE] * 3]).evidence.checks[0].collapse


def test_the_carriers_make_up_most_of_the_fall():
    decision = decide([ALL] * 12, [NONE, NONE, *[[1, 1, 1, 1, 0]] * 6, *[ALL] * 4])
    assert decision.evidence.checks[0].carriers == ("c0", "c1")


def test_a_stricter_rate_asks_for_more():
    before, after = [ALL] * 20, [*[[1, 1, 1, 1, 0]] * 6, *[ALL] * 14]
    assert decide(before, after).evidence.checks[0].p_value == pytest.approx(2 / 2**6)
    assert [decide(before, after, rate).verdict.exit_code for rate in (0.05, 0.01)] == [1, 0]


@pytest.mark.parametrize("rate", [0, -0.1, 0.6, 5, float("nan"), float("inf"), True, "0.05"])
def test_a_rate_that_is_none_is_refused(rate):
    with pytest.raises(Refusal, match="false_alarms"):
        decide([ALL], [ALL], rate)


@given(st.integers(1, 6), st.integers(1, 30), st.integers(0, 9))
def test_a_deterministic_check_that_flips_fails_both_gates(samples, cases, seed):
    random = np.random.default_rng(seed)

    def run(first):
        steady = [verdict([s] * samples if samples > 1 else s, name="steady") for s in (first, *[1] * cases)]
        return run_of(*([each, verdict(random.integers(0, 2, 5).tolist(), name="noisy")] for each in steady))

    assert exits(decide(run(1), run(0))) == (1, 1)


@pytest.mark.parametrize(
    ("before", "after", "code"),
    [
        ([[1, 1]], [[1, 0]], 1),
        ([[1, 0]], [[1, 1]], 0),
        ([[1, 1], [1, 0]], [[0, 0], [1, 0]], 1),
        ([*[[1, 1]] * 9, [1, 0]], [[0, 0], *[[1, 1]] * 9], 1),
        ([[0.9, 0.8, 0.85]], [[0.1, 0.2, 0.1]], 1),
    ],
)
def test_with_too_few_samples_the_rules_decide(before, after, code):
    decision = decide(before, after)
    assert exits(decision) == (code, code) and decision.evidence.summary.finding == "too_few"
    assert "does not hold" in " ".join(map(str, GateSummary(decision).opening))


def test_a_canary_that_moves_gates_whatever_its_check():
    def run(canary):
        return run_of(*map(verdict, [MOST, *[ALL] * 9]), CaseResult("canary", [verdict(canary)], canary=True))

    for before, after in ((ALL, MOST), (NONE, ALL)):
        decision = decide(run(before), run(after))
        assert exits(decision) == (1, 1) and decision.evidence.checks[0].cases == 10


def test_an_error_is_exit_2_once_the_flips_are_explained():
    assert exits(decide([MOST, ALL, ALL, ALL], [SOME, ALL, ALL, None])) == (1, 2)


def test_a_check_listed_twice_is_left_to_the_rules_if_either_listing_is():
    before, after = (run_of(*[[verdict(MOST), verdict(s)]] * 10) for s in (1, 0))
    assert exits(decide(before, after)) == (1, 1)


def test_an_aggregate_over_a_noisy_check_is_decided_by_the_test():
    decision = decide(measured([MOST, *[ALL] * 7]), measured([SOME, *[ALL] * 7]))
    assert decision.verdict.by_rules.worse_measures == 2 and decision.verdict.exit_code == 0


def test_an_aggregate_over_a_steady_check_is_decided_by_the_rules():
    checks = [Contains("yes", name="yes", threshold=0.5), Contains("ok", name="ok")]
    before, after = (
        measured([a, *[ALL] * 7], checks=checks, run_assertions=[Recall("ok", 0.9, 0)]) for a in (MOST, SOME)
    )
    assert [measure.standing for measure in decide(before, after).evidence.measures] == ["steady"]


def test_a_group_that_falls_gates_although_another_rises_as_much():
    def spread(fails):
        return [[int(attempt not in fails(n)) for attempt in range(5)] for n in range(40)]

    before = measured(spread(lambda n: {n % 5, (n + 1) % 5} if n % 2 else ()))
    after = measured(spread(lambda n: () if n % 2 else {n % 5}))
    decision = decide(before, after)
    assert decision.verdict.exit_code == 1 and not decision.evidence.checks[0].fell
    assert [m.name for m in decision.evidence.measures if m.fell] == ["accuracy[group=a]"]


def test_an_aggregate_that_falls_on_cases_that_the_test_never_saw_is_left_to_the_rules():
    decision = decide(measured([MOST, *[ALL] * 7]), measured([MOST, *[ALL] * 7, NONE]))
    assert exits(decision) == (1, 1)
    standings = {measure.name: measure.standing for measure in decision.evidence.measures}
    assert standings == {
        "accuracy": "other_cases",
        "accuracy[group=a]": "other_cases",
        "accuracy[group=b]": "tested",
    }


@pytest.mark.parametrize("record", [False, True])
@pytest.mark.parametrize(("samples", "judge_only"), [(1, True), (2, False)])
def test_samples_of_the_judge_alone_are_told_apart(samples, judge_only, record):
    class Fickle(Contains):
        def __call__(self, inputs):
            return super().__call__(replace(inputs, output=next(opinions)))

    opinions = iter((["yes"] * 6 + ["no"]) * 100)
    check, cases = Repeated(Fickle("yes", threshold=0.5), 5, "3/5"), [Case(f"c{n}") for n in range(8)]
    agreement = "1/2" if samples > 1 else None
    suite = suite_of([check], cases, samples=samples, min_agreement=agreement, record_responses=record)
    assert decide(run_suite(suite), run_suite(suite)).evidence.summary.judge_only is judge_only


@pytest.mark.parametrize("graded", [False, True])
@pytest.mark.parametrize("change", ["none", "broad", "group", "collapse"])
def test_a_projection_gives_the_same_numbers(change, graded):
    system, table = System(Design(30, 5, 3, graded), np.random.default_rng(3)), Table()
    runs = system.run(), system.run(change, samples=4)
    clear, projected = decide(*runs).evidence, decide(*(project(run, table) for run in runs)).evidence
    assert clear.summary == projected.summary
    assert [(c.p_value, c.fall) for c in clear.checks] == [(c.p_value, c.fall) for c in projected.checks]
    assert sorted(m.p_value for m in clear.measures) == sorted(m.p_value for m in projected.measures)


scores = st.one_of(
    st.none(), st.sampled_from([0, 0.6, 1]), st.lists(st.sampled_from([0, 0.6, 1]), min_size=1, max_size=4)
)
results = st.lists(
    st.tuples(st.lists(scores, max_size=2), st.sampled_from([False, False, True])), min_size=1, max_size=6
)


@given(results, results, st.sampled_from(["rules", "evidence"]))
def test_no_surface_is_green_over_what_could_not_be_checked(before, after, gate):
    def run(cases):
        return run_of(
            *(
                CaseResult(f"c{n}", [verdict(s, name=f"k{k}") for k, s in enumerate(each)], canary=canary)
                for n, (each, canary) in enumerate(cases)
            )
        )

    decision = Judgement.of(run(after), run(before), Policy(gate))
    if decision.verdict.unjudged_causes or decision.verdict.by_rules.moved_canaries:
        assert decision.verdict.exit_code != 0
    junit = render_junit("suite", rows(GateSummary(decision)), language("en"))
    assert ("<failure" in junit) == (decision.verdict.exit_code == 1)
    assert ("<error" in junit or "<failure" in junit) == (decision.verdict.exit_code != 0)


@pytest.mark.parametrize("samples", [2, 3, 5])
def test_a_group_that_fails_outright_gates_among_many_noisy_cases(samples):
    def answers(group_passes):
        wavering = [1, *[0] * (samples - 1)]
        return [[group_passes] * samples if n % 20 == 0 else wavering for n in range(120)]

    before, after = (measured(answers(passes), groups="a" + "b" * 19) for passes in (1, 0))
    decision = decide(before, after)
    (group,) = (m for m in decision.evidence.measures if m.name.endswith("=a]"))
    assert decision.verdict.exit_code == 1 and (group.fell or group.standing == "too_few")
    assert group.fell or samples == 2


def test_an_aggregate_with_one_sample_in_the_baseline_is_left_to_the_rules():
    before = measured([[n % 2 if n % 20 else 1] for n in range(120)], groups="a" + "b" * 19)
    after = measured([MOST if n % 20 else NONE for n in range(120)], groups="a" + "b" * 19)
    decision = decide(before, after)
    assert decision.verdict.exit_code == 1 and decision.evidence.summary.too_few_measures


def test_another_noisy_check_does_not_excuse_a_collapse_that_could_not_have_shown():
    def run(*safe):
        rows = [*safe, *[[1, 1, 1]] * (40 - len(safe))]
        return run_of(*([verdict(each, name="safe"), verdict([1, 0, 1], name="other")] for each in rows))

    decision = decide(run(), run([0, 0, 0], [1, 1, 0]))
    assert decision.verdict.exit_code == 1 and decision.evidence.summary.too_few_checks == 1


def test_one_wild_case_does_not_hide_a_small_fall_in_all_the_others():
    random = np.random.default_rng(1)
    before, after = (random.normal(level, 0.001, (200, 5)).round(6).tolist() for level in (0.9, 0.895))
    before[0] = after[0] = [1, 1, 0, 1, 1]
    assert decide(before, after).evidence.checks[0].p_value < 1e-6
