import json

import pytest

from digline.core import run_to_json
from tests.support.builders import head
from tests.support.result_files import graded, outcomes, promptfoo, row


def test_checks_keep_their_names_scores_and_thresholds(bring):
    checks = [
        graded("contains", 1),
        graded("contains", 0),
        graded("javascript", 0.9, passed=True, metric="brevity", threshold=0.8),
        graded("javascript", 1, metric="brevity"),
        graded("latency", 1, threshold=5000),
        graded("cost", 1, threshold=0.002),
        graded("contains", 0, passed=True, metric="info", weight=0),
    ]
    run = bring("promptfoo", promptfoo(row("hours", *checks)))
    assert [(v.name, v.score.score, v.threshold, v.status) for v in run.verdicts()] == [
        ("contains#1", 1, 1, "pass"),
        ("contains#2", 0, 1, "fail"),
        ("brevity", 0.9, 0.8, "pass"),
        ("brevity#2", 1, 1, "pass"),
        ("latency#1", 1, 1, "pass"),
        ("cost#1", 1, 1, "pass"),
        ("info", 0, 0, "pass"),
    ]
    (answer,) = run.results[0].responses
    assert (answer.input, answer.output, answer.latency_ms) == ("Ask about it", "About hours", 40)
    assert (run.usage.target.spent_usd, run.usage.target.tokens.input_tokens) == (0.25, 7)
    assert "s3cret" not in run_to_json(run)


def test_a_set_counts_once_and_its_members_do_not(bring):
    members = [graded("contains", 1), graded("contains", 0)]
    declared = {"type": "assert-set", "metric": "colours", "threshold": 0.5}
    parent = {"pass": True, "score": 0.5, "componentResults": members, "metadata": {"assertionSet": declared}}
    test = {"description": "a", "assert": [declared, {"type": "contains"}]}
    run = bring("promptfoo", promptfoo(row("a", parent, *members, graded("contains", 0), testCase=test)))
    assert outcomes(run) == {"a": {"colours": 0.5, "contains#1": 0}}


def test_what_could_not_be_judged_is_an_error(bring):
    threw = "Custom function threw error: nope\nStack Trace: TypeError\n    at /home/anna/app.js:1"
    check = graded("contains", 1)
    down = {"failureReason": 2, "error": "API error: 500", "gradingResult": None, "response": None}
    run = bring(
        "promptfoo",
        promptfoo(
            row("fine", check),
            row("threw", graded("javascript", 0, reason=threw)),
            row("grader", graded("llm-rubric", 0) | {"metadata": {"graderError": True}}),
            row("down", check, **down),
            row("down, older file", check, **down | {"failureReason": None}),
            row("down, no checks", **down),
            row("stripped", check, gradingResult=None),
            row("off the scale", graded("javascript", 7, passed=True)),
            row("no checks"),
        ),
    )
    assert [case.errored for case in run.results] == [False, *[True] * 7, False]
    assert [case.case_id for case in run.results if case.suspended] == ["no checks"]
    assert outcomes(run)["down"] == {"contains#1": None} and run.results[3].error_kind == "raised"
    assert "API error: 500" in run_to_json(run) and "/home/anna" not in run_to_json(run)


def test_what_promptfoo_failed_never_passes_and_a_stricter_default_is_said(bring):
    file = promptfoo(
        row("a", graded("llm-rubric", 1, passed=False, metric="tone")),
        row("b", graded("llm-rubric", 0.8, passed=True, metric="tone")),
    )
    assert [(v.status, v.judged) for v in bring("promptfoo", file).verdicts()] == [("fail", True)] * 2
    assert "tone. Set a --threshold" in bring.said
    run = bring("promptfoo", file, "--threshold", "tone=0.7")
    assert [v.status for v in run.verdicts()] == ["fail", "pass"] and "--threshold" not in bring.said


def test_a_test_with_a_threshold_of_its_own_has_an_overall_check(bring):
    check = graded("javascript", 0.5, passed=True, threshold=0.1, metric="brevity")
    test = {"description": "a", "threshold": 0.9, "assert": [check["assertion"]]}
    failing = {"pass": False, "score": 0.5, "componentResults": [check]}
    run = bring("promptfoo", promptfoo(row("a", check, testCase=test, success=False, gradingResult=failing)))
    assert [(v.name, v.threshold, v.status) for v in run.verdicts()] == [
        ("brevity", 0.1, "pass"),
        ("whole test", 0.9, "fail"),
    ]


def test_repeats_are_samples_and_other_variables_are_other_cases(bring):
    yes, no = graded("contains", 1), graded("contains", 0)
    rows = [row("a", yes), row("a", no), row("b", yes), row("b", yes, vars={"x": 1}), row(None, yes)]
    first, *others = bring("promptfoo", promptfoo(*rows)).results
    assert (first.case_id, first.verdicts[0].score.samples, len(first.responses)) == ("a", (1, 0), 2)
    reordered = bring("promptfoo", promptfoo(*rows[::-1])).results
    assert len(others) == 3 and {case.case_id for case in others} < {case.case_id for case in reordered}


def test_columns_stay_apart_and_still_pair_after_an_unlabelled_prompt_is_edited(bring, cli):
    def columns(text, score):
        service = {"id": "https://app.example/ask?key=s3cret"}
        rows = [
            row("a", graded("contains", score), prompt={"raw": "Hello", "label": text}),
            row("a", graded("contains", 1), promptIdx=1, provider=service),
            row("a", graded("contains", 1), promptIdx=2, provider=service),
        ]
        return promptfoo(*rows, prompts=[{"raw": text, "label": text}, {"raw": "{{q}}", "label": "faq"}])

    run = bring("promptfoo", columns("Say {{q}}", 1))
    assert list(outcomes(run)) == ["a [openai:small, prompt 1]", "a [https, faq]", "a [https, faq #2]"]
    assert "s3cret" not in run_to_json(run)
    cli("promote", "--run", "latest", "--replacing", "none")
    bring("promptfoo", columns("Answer {{q}}", 0))
    assert '"artifacts_changed": true' in cli("compare", "--json", expect=1).out


def test_two_tests_that_differ_only_in_their_checks_are_not_taken_for_repeats(bring):
    rows = [row("same", graded("contains", score, value=value)) for score, value in ((1, "a"), (0, "b"))]
    assert "description of its own" in bring("promptfoo", promptfoo(*rows), expect=64)


def test_adding_a_check_of_another_type_renames_none(bring):
    before = bring("promptfoo", promptfoo(row("a", graded("contains", 1))))
    after = bring("promptfoo", promptfoo(row("a", graded("is-json", 1), graded("contains", 0))))
    assert head(after, before).exit_code == 1


@pytest.mark.parametrize(("passing", "failing", "more"), [(0, 1, {}), (0.2, 0.4, {"threshold": 0.3})])
def test_a_pass_that_its_score_contradicts_is_a_pass(bring, passing, failing, more):
    before = bring("promptfoo", promptfoo(row("a", graded("not-python", passing, passed=True, **more))))
    after = bring("promptfoo", promptfoo(row("a", graded("not-python", failing, passed=False, **more))))
    assert [v.status for run in (before, after) for v in run.verdicts()] == ["pass", "fail"]
    assert head(after, before).exit_code == 1


def test_a_test_that_failed_though_its_checks_passed_is_never_green(bring):
    before = bring("promptfoo", promptfoo(row("a", graded("contains", 1))))
    after = bring("promptfoo", promptfoo(row("a", graded("contains", 1), success=False, error="a hook")))
    assert head(after, before).exit_code == 2 and "a hook" in run_to_json(after)


def test_a_result_goes_to_its_own_check_when_another_is_missing(bring):
    first, second = (graded("contains", 1, value=value) for value in "xy")
    test = {"description": "a", "assert": [first["assertion"], second["assertion"]]}
    run = bring("promptfoo", promptfoo(row("a", second, testCase=test)))
    assert outcomes(run) == {"a": {"contains#1": None, "contains#2": 1}}


def test_cached_answers_are_counted_and_cost_nothing(bring):
    answers = [
        {"cached": True},
        {"tokenUsage": {"cached": 9}},
        {"tokenUsage": {"cached": 4, "prompt": 9}},  # the model's own cache of the prompt
    ]
    rows = [row(str(n), graded("equals", 1), response={"output": "x"} | a) for n, a in enumerate(answers)]
    run = bring("promptfoo", promptfoo(*rows))
    assert "2 answers came from promptfoo's cache" in bring.said
    assert (run.metadata["cached_answers"], run.usage.target.spent_usd) == ("2", 0.25)


def test_tests_whose_variables_were_stripped_are_not_taken_for_repeats(bring):
    file = json.loads(promptfoo(*[row("a", graded("contains", score), vars={}) for score in (0, 1)]))
    once, twice = (json.dumps(file | {"runtimeOptions": {"repeat": n}}).encode() for n in (1, 2))
    assert "no variables" in bring("promptfoo", once, expect=64)
    assert outcomes(bring("promptfoo", twice)) == {"a": {"contains#1": 0.5}}


def old_row(template, *components, **others):
    whole = row("a", *components, prompt={"raw": "Rendered", "display": template}, **others)
    return {
        key: value for key, value in whole.items() if key not in ("promptIdx", "testCase", "failureReason")
    }


def summary(*rows, version=2, prompts=(), tests=()):
    table = {"head": {"prompts": prompts}, "body": [{"test": test} for test in tests]}
    return json.dumps({"version": version, "results": rows, "table": table}).encode()


YES, NO = graded("contains", 1), graded("contains", 0)
TEST = {"description": "hours", "vars": {"topic": "a"}, "assert": [YES["assertion"]]}


def test_format_2_takes_its_prompts_and_tests_from_the_table(bring):
    unscored = {"pass": True, "assertion": YES["assertion"]}
    down = old_row("C {{q}}", gradingResult=None, response=None, success=False, error="down")
    rows = [old_row("B {{q}}", NO), down, old_row("A {{q}}", unscored)]
    prompts = ["A {{q}}", *({"raw": text, "display": text} for text in ("B {{q}}", "C {{q}}"))]
    bare = summary(*rows, prompts=prompts, tests=[TEST])
    for data in (bare, b'{"results": %b}' % bare, "\ufeff".encode() + bare):
        assert outcomes(bring("promptfoo", data)) == {
            f"hours [openai:small, prompt {n}]": {"contains#1": score}
            for n, score in enumerate((1, 0, None), start=1)
        }


def test_format_2_keeps_its_prompts_apart_without_a_table(bring):
    run = bring("promptfoo", summary(old_row("B", NO), old_row("A", YES)))
    assert list(outcomes(run).values()) == [{"contains#1": 1}, {"contains#1": 0}]


@pytest.mark.parametrize(
    ("data", "said"),
    [
        (summary(old_row("A", gradingResult=None), version=1), "format 1: it does not record the result"),
        (summary(old_row("A", gradingResult={"pass": True})), "format 2: it does not record the result"),
        (summary(old_row("A", YES), old_row("A", NO), prompts=["A", "A"]), "which prompt and provider"),
        (summary(old_row("A", YES), tests=[TEST, TEST | {"description": "b"}]), "same variables"),
        (summary(old_row("A", YES), old_row("A", graded("is-json", 0))), "same variables"),
        (summary(row("a", YES), version=4), "format 4, which is too new"),
    ],
    ids=range(6),
)
def test_a_format_that_cannot_be_read_rightly_is_refused_with_its_cause(bring, data, said):
    assert said in " ".join(bring("promptfoo", data, expect=64).split())


@pytest.mark.parametrize(
    ("data", "code"),
    [(promptfoo(row("a")), 2), (promptfoo(row("a", YES), prompts=[{"raw": "x", "label": ".git/faq"}]), 0)],
    ids=["nothing judged", "private file"],
)
def test_promotion_is_advised_only_where_it_would_work(bring, cli, data, code):
    bring("promptfoo", data, expect=code)
    assert "cannot become the baseline" in bring.said and "digline promote" not in bring.said
    cli("promote", "--run", "latest", "--replacing", "none", expect=64)
    bring("promptfoo", promptfoo(row("a", YES)))
    assert "digline promote" in bring.said
