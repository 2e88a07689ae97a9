"""What the gate that asks again calls worse, and what it asks for that."""

from dataclasses import replace
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from digline.core import Accuracy, CaseResult, JudgeReply, LatencyBudget, LlmRubric
from digline.core.answers import answers_in, short_of_record
from digline.core.evidence.contradiction import contradicts
from digline.core.gate.judgement import Judgement
from digline.core.perimeter.projection import project
from digline.core.policy import Policy
from digline.core.scores import Scores
from digline.report.gate.checklist import rows
from digline.report.gate.junit import render_junit
from digline.report.gate.summary import GateSummary
from digline.report.language import language
from digline.run import Case, Response
from digline.run.extending import extended, scores_of
from digline.run.loop import measure
from tests.support.builders import Table, run_of, verdict
from tests.support.scripted import Trial, by_chance, cases_of, scripted


def said(judgement):
    summary = GateSummary(judgement)
    return " ".join(map(str, [*summary.opening, *(line for each in summary.sections for line in each.lines)]))


def test_an_application_that_never_varies_is_asked_once_and_is_red_for_one_flipped_case():
    trial = Trial(cases_of(40))
    assert trial.run(scripted()).verdict.exit_code == 0 and trial.calls.total() == 40
    found, asked = trial.run(scripted(c7="n")), trial.calls["c7"]
    assert found.verdict.exit_code == 1 and list(found.evidence.worse) == ["c7"]
    assert f"right 5 of 5 times before, and wrong {asked} of {asked}" in said(found)
    assert f"{trial.calls.total()} calls. With no real change, at most 2 runs in 100 are red." in said(found)


def test_a_case_that_recovers_is_unsteady_and_a_green_log_does_not_list_it():
    trial = Trial(cases_of(40))
    found = trial.run(scripted(c7="nny"))
    assert (found.verdict.exit_code, found.verdict.rules_exit_code, trial.calls["c7"]) == (0, 1, 3)
    assert found.verdict.evidence.recovered == 1 and "c7" not in said(found)
    assert "would have caught one steady case" in said(found)


def test_gains_do_not_hide_losses():
    trial = Trial(cases_of(60), scripted(**{f"c{n}": "n" for n in range(0, 20, 2)}))
    found = trial.run(scripted(**{f"c{n}": "n" for n in range(1, 20, 2)}))
    assert found.verdict.exit_code == 1 and len(found.evidence.worse) == 10 and not found.verdict.better


def test_gains_do_not_hide_cases_that_only_became_unsteady():
    trial = Trial(cases_of(100, group_size=100), by_chance(lambda n: n >= 20, "then"))
    found = trial.run(by_chance(lambda n: 0.6 if n >= 50 else 1, "now"))
    assert found.verdict.exit_code == 1 and found.verdict.evidence.whole_fell
    assert "more cases did worse than chance explains, though others did better" in said(found)


def test_the_largest_fall_comes_first_and_four_of_five_to_none_is_one():
    found = Trial(cases_of(30), scripted(c1="yyyyn")).run(scripted(c1="n", c2="n"))
    assert said(found).index("c2,") < said(found).index("c1, right: got worse: right 4 of 5")


def test_a_group_that_halves_is_red_though_another_rises_as_much():
    trial = Trial(cases_of(100), by_chance(lambda n: 0.5 if 20 <= n < 40 else 1, "then"))
    found = trial.run(by_chance(lambda n: 0.5 if n < 20 else 1, "now"))
    assert found.verdict.exit_code == 1 and found.verdict.evidence.fallen_groups == 1
    assert [(fall.member, fall.cases) for fall in found.evidence.falls if fall.member] == [("c0", 20)]


def test_at_most_one_in_ten_of_the_cases_that_carry_a_fall_is_there_by_chance():
    named = []
    for seed in range(12):
        trial = Trial(cases_of(100), by_chance(lambda n: 1 if n < 40 else 0.75, f"then {seed}"))
        named += trial.run(by_chance(lambda n: 0.2 if n < 15 else 1 if n < 40 else 0.75, seed)).evidence.worse
    by_luck = [id for id in named if int(id[1:]) >= 15]
    assert len(named) > 12 * 7 and len(by_luck) <= len(named) / 10


def test_a_label_that_falls_is_red_where_an_aggregate_counts_it():
    cases = [Case(f"c{n}", {"n": n}, label="negative" if n % 15 else "positive") for n in range(300)]
    before = by_chance(lambda n: 0.7 if n % 15 else 1, "then")
    trial = Trial(cases, before, run_assertions=[Accuracy("right", 0.5, 0)])
    found = trial.run(by_chance(lambda n: 0.7 if n % 15 else 0.5, "now"))
    assert found.verdict.exit_code == 1 and [fall.by_label for fall in found.evidence.falls] == [True]


def test_a_broad_fall_is_red_though_no_case_stopped_working():
    found = Trial(cases_of(200)).run(by_chance(lambda n: 0.9, "now"))
    assert found.verdict.exit_code == 1 and "“right”, on all cases: right 100%" in said(found)


def test_a_gain_beyond_chance_is_better_and_luck_is_not():
    trial = Trial(cases_of(100), by_chance(lambda n: 0.6, "then"))
    assert "better than the baseline" in said(trial.run(by_chance(lambda n: 0.95, "now")))
    assert not trial.run(by_chance(lambda n: 0.6, "now")).verdict.better


@pytest.mark.parametrize(("now", "code"), [(0.86, 0), (0.7, 1)])
@pytest.mark.parametrize("everyone", [False, True])
def test_a_graded_score_falls_only_beyond_its_tolerance(now, code, everyone):
    def judge(prompt):
        return JudgeReply(now if "TODAY" in prompt else 0.9, "so it seems")

    trial = Trial(cases_of(20), checks=[LlmRubric("Good?", judge, threshold=0.5, tolerance=0.05)])
    found = trial.run(lambda case, call: "TODAY" if everyone or case.id == "c3" else "yes")
    assert found.verdict.exit_code == code and len(found.evidence.worse) == code * (20 if everyone else 1)


@pytest.mark.parametrize(("slower", "code"), [(0, 0), (400, 1)])
def test_a_latency_that_varies_is_noise_until_it_rises(slower, code):
    def answering(seed, extra):
        return lambda case, call: Response(
            "yes", latency_ms=extra + Random(f"{seed}{case.id} {call}").uniform(50, 400)
        )

    trial = Trial(cases_of(30), answering("then", 0), [LatencyBudget(1000, tolerance=0.02)])
    assert trial.run(answering("now", slower)).verdict.exit_code == code


def test_a_failed_call_is_made_again_and_one_that_keeps_failing_is_never_green():
    trial = Trial(cases_of(40))
    assert trial.run(scripted(c1="!!!y")).verdict.exit_code == 0 and trial.calls["c1"] == 4
    assert (
        list(trial.run(scripted(c1="!")).verdict.unjudged_causes) == ["unjudged"] and trial.calls["c1"] == 4
    )


def test_a_suspect_that_cannot_be_asked_again_is_undecided():
    assert list(Trial(cases_of(40)).run(scripted(c1="n!")).verdict.unjudged_causes) == ["undecided"]


def test_calls_that_fail_far_more_often_are_worse():
    found = Trial(cases_of(40)).run(scripted(**{f"c{n}": "!y" for n in range(20)}))
    assert found.verdict.exit_code == 1 and "fail more often" in said(found)


def test_a_judge_that_fails_is_asked_again_without_asking_the_target():
    faults = []

    def judge(prompt):
        if faults:
            raise faults.pop()
        return JudgeReply(1.0, "good")

    trial = Trial(cases_of(5), checks=[LlmRubric("Good?", judge, threshold=0.5, tolerance=0.05)])
    faults += [TimeoutError(), TimeoutError()]
    assert trial.run(scripted()).verdict.exit_code == 0 and trial.calls.total() == 5 and not faults


def test_one_failed_sample_and_a_split_vote_void_nothing():
    trial = Trial(cases_of(10), samples=3, min_agreement="3/3")
    assert trial.calls.total() == 50
    assert trial.run(scripted(c1="y!!!!y", c2="yny")).verdict.exit_code == 0


def test_a_doubt_that_is_left_at_the_bound_is_never_green():
    trial = Trial(cases_of(400))
    found = trial.run(scripted(c7="n"), Policy(most_calls=1))
    assert trial.calls.total() == 400 and found.verdict.exit_code == 2
    assert list(found.verdict.unjudged_causes) == ["undecided"] and "run --resume" in said(found)


def test_a_thin_record_clears_who_recovers_and_promises_no_rate():
    trial = Trial(cases_of(40), thin=True)
    green, red = trial.run(scripted(c1="nnnnnnny")), trial.run(scripted(c1="n"))
    assert (green.verdict.exit_code, red.verdict.exit_code, trial.calls["c1"]) == (0, 1, 8)
    for words in map(said, (green, red)):
        assert "digline measure" in words and "runs in 100" not in words


def test_a_canary_that_moves_is_red_at_once():
    trial = Trial([*cases_of(10), Case("canary", canary=True)], samples=2, min_agreement="1/2")
    assert trial.run(scripted(canary="nny")).verdict.exit_code == 1


def test_the_rules_make_no_extra_call():
    trial = Trial(cases_of(10))
    assert trial.run(scripted(c1="ny", c2="!y"), Policy("rules")).verdict.exit_code == 1
    assert trial.calls.total() == 10


class Killed(Exception):
    pass


@settings(max_examples=25)
@given(st.integers(), st.sampled_from([1, 0.85, 0.5, 0]), st.sampled_from([1, 10, 30]), st.integers(1, 60))
def test_the_verdict_depends_on_neither_order_nor_jobs_nor_a_kill_nor_projection(seed, kept, among, last):
    def rate(n):
        return (1, 1, 0.9, 0.5)[n % 4]

    def outcome(judgement):
        return judgement.verdict, judgement.evidence.worse

    trial = Trial(cases_of(30, group_size=10), by_chance(rate, f"then {seed}"))
    now = by_chance(lambda n: rate(n) * (kept if n < among else 1), seed)
    plain = trial.run(now)
    calls = trial.calls.copy()
    assert outcome(trial.run(now, jobs=4)) == outcome(plain) and trial.calls == calls

    journal = []

    def note(scored):
        journal.append(scored)
        if len(journal) == last:
            raise Killed

    try:
        trial.run(now, on_scored=note)
    except Killed:
        resumed = measure(trial.suite, *trial.steps(now, trial.baseline), scores=Scores(journal))
        assert outcome(trial.judge(resumed)) == outcome(plain)

    table = Table()
    projected = Judgement.of(project(plain.run, table), project(plain.baseline, table))
    assert projected.verdict.exit_code == plain.verdict.exit_code
    assert projected.verdict.evidence == plain.verdict.evidence
    assert projected.evidence.worse.keys() == {table("case", id) for id in plain.evidence.worse}

    trial.suite = replace(trial.suite, cases=Random(seed).sample(trial.suite.cases, 30))
    assert outcome(trial.run(now)) == outcome(plain)


scores = st.one_of(
    st.none(), st.sampled_from([0, 0.6, 1]), st.lists(st.sampled_from([0, 0.6, 1]), min_size=1, max_size=4)
)
results = st.lists(
    st.tuples(st.lists(scores, max_size=2), st.sampled_from([False, False, True])), min_size=1, max_size=6
)


@given(results, results, st.sampled_from(["rules", "evidence"]))
def test_no_surface_is_green_over_what_could_not_be_checked(before, after, gate):
    def run(cases, on):
        results = (
            CaseResult(f"c{n}", [verdict(s, name=f"k{k}") for k, s in enumerate(each)], canary=canary)
            for n, (each, canary) in enumerate(cases)
        )
        return run_of(*results, on=on)

    decision = Judgement.of(run(after, 2), run(before, 1), Policy(gate))
    if decision.verdict.unjudged_causes or decision.verdict.moves.moved_canaries:
        assert decision.verdict.exit_code != 0
    junit = render_junit("suite", rows(GateSummary(decision)), language("en"))
    assert ("<failure" in junit) == (decision.verdict.exit_code == 1)
    assert ("<error" in junit or "<failure" in junit) == (decision.verdict.exit_code != 0)


def test_a_run_that_could_not_ask_again_is_red_for_a_case_that_never_passed():
    before, after = (run_of(verdict([s] * 3), verdict([1, 0, 1]), on=on) for on, s in ((1, 1), (2, 0)))
    found = Judgement.of(after, before)
    assert list(found.evidence.worse) == ["c0"] and "without asking again" in said(found)


def test_a_run_of_one_answer_that_could_not_ask_again_says_that_it_may_be_chance():
    found = Trial(cases_of(5)).run(scripted(c1="ny"), Policy("rules"))
    assert "failed by chance" not in said(found)
    assert "failed by chance" in said(Judgement.of(found.run, found.baseline, Policy()))


@pytest.mark.parametrize(("rate", "discarded"), [(0.95, False), (0.7, True)])
def test_a_record_is_held_to_all_the_answers_that_every_case_had(rate, discarded):
    trial = Trial(cases_of(60), by_chance(lambda n: 0.95, "first"), thin=True)

    def with_more(run, rate, decide):
        ask, judge, _ = trial.steps(by_chance(lambda n: rate, "more"), None)
        return extended(run, measure(trial.suite, ask, judge, decide, scores=scores_of(run)))

    approved = with_more(trial.baseline, 0.95, lambda now: {id: 1 for id in now if answers_in(now[id]) < 3})
    measured = with_more(approved, rate, lambda now: short_of_record(now.values()))
    assert contradicts(approved, measured) == discarded
