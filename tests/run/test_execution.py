import asyncio
import sys
import threading
from dataclasses import replace
from itertools import cycle

import pytest

from digline.core import (
    Accuracy,
    Contains,
    Equals,
    JudgeReply,
    LlmRubric,
    Message,
    Refusal,
    Repeated,
    Score,
    ToolCalledWith,
    Usage,
    Verdict,
    compare,
    run_from_json,
    run_to_json,
)
from digline.run import Calibration, Case, Response, Suite, planned_calls
from digline.run.replay import rejudge
from tests.support.builders import day, head, run_suite, suite_of

RUBRIC = LlmRubric("Good?", lambda prompt: JudgeReply(0.5, "why"), 0.5, 0.0)
RULER = Case("ruler", calibration=Calibration("half", "llm_rubric", 0.3, 0.7))
TWICE = {"samples": 2, "min_agreement": 1}


@pytest.mark.parametrize(
    ("build", "names"),
    [
        (lambda: Suite("t", "e", "n", [], [Case("a")]), "one check"),
        (lambda: Suite("t", "e", "n", [Contains("a")], []), "one case"),
        (lambda: replace(suite_of(), tenant="../x"), "Suite.tenant"),
        (lambda: replace(suite_of(), name=".."), "Suite.name"),
        (lambda: suite_of([len]), "AssertionBase"),
        (lambda: suite_of(cases=[Case("a"), Case("a")]), "'a'"),
        (lambda: Case("a", expected=""), "expected"),
        (lambda: Case("a", group=""), "group"),
        (lambda: Case("a", label="yes"), "positive, negative"),
        (lambda: suite_of(samples=3), "min_agreement"),
        (lambda: suite_of(run_assertions=[Accuracy("contains", 1, 0)]), "no label"),
        (lambda: suite_of(run_assertions=[Accuracy("other", 1, 0)]), "belongs to 0"),
        (
            lambda: suite_of([Contains("a"), Contains("b")], run_assertions=[Accuracy("contains", 1, 0)]),
            "to 2",
        ),
        (lambda: suite_of(cases=[Case("a", canary=True)]), "two samples"),
        (lambda: suite_of([RUBRIC], [RULER]), "two samples"),
        (lambda: suite_of([Contains("a", name="llm_rubric")], [RULER], **TWICE), "asks a judge"),
        (lambda: Calibration("x", "c", 0, 0.5), "strictly"),
    ],
)
def test_a_suite_that_could_not_work_is_refused_when_built(build, names):
    with pytest.raises(Refusal, match=names):
        build()


def test_replacing_a_field_does_not_expand_the_groups_twice():
    cases = [Case("a", label="positive", group="g")]
    suite = suite_of(cases=cases, run_assertions=[Accuracy("contains", 1, 0, by_group=True)])
    assert replace(suite, environment="other").config_hash() == suite.config_hash()


def nested(depth):
    return {"in": nested(depth - 1)} if depth else "end"


@pytest.mark.parametrize(
    ("answer", "kind"),
    [
        (lambda: 1 / 0, "raised"),
        (lambda: sys.exit(0), "raised"),
        (lambda: "yes", "shape"),
        (lambda: Response(None), "shape"),
        (lambda: Response("yes", cost_usd=float("nan")), "shape"),
        (lambda: Response(nested(201)), "shape"),
    ],
)
def test_a_bad_answer_is_an_error_for_its_case_alone(answer, kind):
    suite = suite_of(cases=[Case("bad"), Case("good")], record_responses=True)
    run = run_suite(suite, lambda case: answer() if case.id == "bad" else Response("yes"))
    bad, good = run_from_json(run_to_json(run)).results
    assert (bad.error_kind, bad.errored, good.passes) == (kind, True, True)
    assert run.usage.target.every_call_seen is False


def test_the_plan_is_what_is_called():
    called, judged = [], []
    check = Repeated(replace(RUBRIC, judge=lambda prompt: judged.append(1) or JudgeReply(0.5, "why")), 3, 1)
    suite = suite_of([Contains("yes"), check], [Case("a"), Case("parked", suspended="why"), RULER], **TWICE)
    run = run_suite(suite, lambda case: called.append(case.id) or Response("yes"))
    plan = planned_calls(suite)
    assert (called, plan.target_calls, len(judged), plan.judge_calls) == (["a", "a"], 2, 12, 12)
    assert [len(case.verdicts) for case in run.results] == [2, 0, 1]


def test_jobs_run_side_by_side_and_give_the_same_document():
    suite = suite_of(cases=[Case(f"c{n}") for n in range(12)], record_responses=True)
    four_at_once = threading.Barrier(4, timeout=30)

    def answer(case):
        return Response(f"yes {case.id}", cost_usd=0.1 * len(case.id))

    def meeting(case):
        four_at_once.wait()
        return answer(case)

    async def later(case):
        await asyncio.sleep(0)
        return answer(case)

    alone = run_to_json(run_suite(suite, answer))
    assert run_to_json(run_suite(suite, meeting, jobs=4)) == alone
    assert run_to_json(run_suite(suite, later)) == run_to_json(run_suite(suite, later, jobs=4)) == alone


def test_usage_adds_up_and_an_unknown_cost_is_said():
    answers = iter(
        [Response("yes", cost_usd=0.25, usage=Usage(10, 2, 3)), Response("yes", usage=Usage(1, 1))]
    )
    total = run_suite(suite_of(**TWICE), lambda case: next(answers)).usage.target
    assert (total.calls, total.spent_usd, total.every_cost_known) == (2, 0.25, False)
    assert (total.tokens.input_tokens, total.tokens.cache_read_tokens) == (11, 3)


@pytest.mark.parametrize(("length", "kept"), [(65_536, True), (65_537, False)])
def test_an_oversize_answer_is_judged_but_not_recorded(length, kept):
    (case,) = run_suite(suite_of(record_responses=True), lambda case: Response("yes".ljust(length))).results
    assert case.passes and case.responses[0].oversize is not kept
    assert (case.responses[0].output is not None) is kept


def test_files_are_recorded_by_their_path_from_the_root(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "prompt.md").write_bytes(b"hi\n")
    run = run_suite(suite_of(artifacts=["./prompt.md"], pinned=[tmp_path / "prompt.md"]))
    assert (run.pinned, run.artifacts["prompt.md"].text) == (("prompt.md",), "hi\n")
    assert run.artifacts["prompt.md"].sha.startswith("98ea6e4f")
    for fields, names in [
        ({"artifacts": ["../secret"]}, "outside the root"),
        ({"artifacts": ["absent"]}, "cannot be read"),
        ({"pinned": ["prompt.md"]}, "not among the artifacts"),
    ]:
        with pytest.raises(Refusal, match=names):
            run_suite(suite_of(**fields), lambda case: pytest.fail("the target was called"))


def test_settings_are_recorded_and_several_judges_are_only_named():
    def judged_by(model):
        def judge(prompt):
            return JudgeReply(1, "why")

        judge.config = {"provider": "p", "model": model}
        return LlmRubric(model, judge, 0.5, 0.0)

    assert run_suite(suite_of([judged_by("a")])).judge_config.values == {"provider": "p", "model": "a"}
    several = run_suite(suite_of([judged_by("b"), Repeated(judged_by("a"), 2, 1)])).judge_config
    assert (several.identities, several.values) == (("p/a", "p/b"), {})


def test_a_judge_that_names_no_provider_is_recorded_all_the_same():
    def judge(prompt):
        return JudgeReply(1, "why")

    judge.config = {"model": "m", "temperature": 0}
    config = run_suite(suite_of([replace(RUBRIC, judge=judge)])).judge_config
    assert (config.identities, config.values["temperature"]) == (("unspecified/m",), 0)


def test_errors_in_place_of_low_samples_are_never_an_improvement():
    def sampled(*answers, on):
        script = iter(answers)
        return run_suite(suite_of(samples=3, min_agreement="2/3"), lambda case: Response(next(script)), on)

    baseline, run = sampled("yes", "no", "no", on=1), sampled("yes", {"not": "text"}, {"not": "text"}, on=2)
    assert head(run, baseline).exit_code == 2 and not compare(run, baseline).of("improved")


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_call_that_hangs_is_an_error_for_its_case_alone(jobs):
    suite, released, cancelled = suite_of(cases=[Case("hangs"), Case("answers")]), threading.Event(), []

    def plain(case):
        released.wait(30 if case.id == "hangs" else 0)
        return Response("yes")

    async def awaited(case):
        try:
            await asyncio.sleep(30 if case.id == "hangs" else 0)
        except asyncio.CancelledError:
            cancelled.append(case.id)
            raise
        return Response("yes")

    for target in (plain, awaited):
        hung, answered = run_suite(suite, target, jobs=jobs, timeout=0.5).results
        assert "no answer within 0.5 seconds" in hung.verdicts[0].reason and answered.passes
    released.set()
    assert cancelled == ["hangs"]


def again(suite, source, **options):
    return rejudge(suite, run_from_json(run_to_json(source)), {}, created_at=day(2), **options)


@pytest.mark.parametrize("output", ["sì", {"a": [45.4642035, "è"]}, [Message("user", "Ciao")]])
def test_recorded_answers_of_every_kind_are_judged_the_same_again(output):
    suite = suite_of(
        [Equals(), ToolCalledWith("find", {"id": 1})], [Case("a", expected=output)], record_responses=True
    )
    calls = {"tool_calls": [{"tool": "find", "arguments": {"id": 1}}]}
    source = run_suite(suite, lambda case: Response(output, metadata=calls))
    replayed = again(suite, source)
    assert source.results[0].passes and replayed.results == source.results
    assert (replayed.rejudged_from, replayed.usage.target.calls) == (source.key, 0)


def test_rejudging_needs_the_answers():
    with pytest.raises(Refusal, match="record_responses"):
        again(suite_of(), run_suite(suite_of()))
    source = run_suite(suite_of(record_responses=True))
    with pytest.raises(Refusal, match="has 1"):
        again(suite_of(**TWICE), source)
    assert again(suite_of(cases=[Case("a"), Case("new")]), source).results[1].errored


def test_judge_samples_measure_the_judge_and_leave_the_score():
    scores = cycle([0.9, 0.6, 0.7])
    suite = suite_of([replace(RUBRIC, judge=lambda prompt: JudgeReply(next(scores), "why"))])
    score = (
        again(suite, run_suite(suite_of(record_responses=True)), judge_samples=3).results[0].verdicts[0].score
    )
    assert (score.score, score.metadata["judge_min"], score.metadata["judge_max"]) == (0.9, 0.6, 0.9)


def test_a_check_need_not_derive_from_anything_and_may_expect_any_value():
    class AnyOf:
        name, identity, threshold, tolerance = "any_of", "a" * 16, 1.0, 0.0

        def __call__(self, inputs):
            score = Score(self.name, inputs.output in inputs.expected)
            return Verdict(score, 1.0, "pass", "", assertion_id=self.identity)

    suite = suite_of([AnyOf()], [Case("a", expected=["yes", "sì"])], record_responses=True)
    (case,) = run_suite(suite, lambda case: Response("sì", input={"q": 1})).results
    assert case.passes and case.verdicts[0].reason and case.responses[0].input == '{"q":1}'


def test_what_a_target_reports_is_stored_in_the_documents_own_words_and_without_a_password():
    def target(case):
        return Response(
            "yes", metadata={"tool_calls": [{"tool": "t", "status": "ok", "result_absence": "?"}]}
        )

    target.config = {"model": "m", "base_url": "https://me:secret@llm.example/v1"}
    run = run_suite(suite_of(record_responses=True), target)
    assert run.target_config.values == {
        "provider": "unspecified",
        "model": "m",
        "base_url": "https://llm.example/v1",
    }
    (call,) = run.results[0].responses[0].tool_calls
    assert (call.status, call.result_absence) == ("not_reported", None)
