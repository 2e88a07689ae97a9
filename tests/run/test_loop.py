from collections import Counter
from dataclasses import replace
from functools import partial

import pytest

from digline.core import Accuracy, Contains, run_from_json, run_to_json
from digline.core.scores import Scores, unasked
from digline.run import Case, Response
from digline.run.asking import ask_target
from digline.run.execution import assemble
from digline.run.judging import judge_answers
from digline.run.loop import measure
from digline.run.system_under_test import Files
from digline.store.runs import journal
from tests.support.builders import day, suite_of

CHECKS = [Contains("yes"), Contains("no", name="other")]
SUITE = suite_of(
    CHECKS,
    [Case("steady", label="positive"), Case("shaky", label="positive")],
    run_assertions=[Accuracy("contains", 1, 0)],
    record_responses=True,
)


def application():
    calls = Counter()

    def target(case):
        calls[case.id] += 1
        word = "no" if case.id == "shaky" and calls[case.id] < 3 else "yes"
        return Response(word, cost_usd=1, context=[f"{case.id} {calls[case.id]}"] if word == "yes" else [])

    return partial(ask_target, target)


def until_it_passes(results):
    def scores(case):
        score = next(verdict.score for verdict in case.verdicts if verdict.name == "contains")
        return [score.score, *score.metadata.get("later_scores", ())]

    return unasked(["steady", "shaky"], 1, results) or {
        id: 1 for id in results if 1 not in scores(results[id])
    }


def run_of(scores):
    return assemble(SUITE, scores, Files({}, ()), created_at=day(1))


@pytest.mark.parametrize("jobs", [1, 3])
def test_a_case_is_asked_for_as_long_as_the_decision_wants_it(jobs):
    scores = measure(SUITE, application(), partial(judge_answers, SUITE), until_it_passes, jobs=jobs)
    run = run_from_json(run_to_json(run_of(scores)))
    steady, shaky = run.results
    assert [each.output for each in (*steady.responses, *shaky.responses)] == ["yes", "no", "no", "yes"]
    assert [v.score.metadata["later_scores"] for v in shaky.verdicts] == [[0, 1], [1, 0]]
    assert (shaky.verdicts[0].status, run.aggregate[0].score.score) == ("fail", 0.5)
    assert (run.usage.target.calls, run.usage.target.spent_usd) == (4, 4)
    assert list(map(list, scores.passages["shaky"])) == [[], [], ["shaky 3"]]


@pytest.mark.parametrize("stop_after", [1, 2, 3])
def test_a_journal_gives_back_every_answer_also_to_checks_in_another_order(stored, stop_after):
    begun, ask = journal.begin(stored, journal.Header(3, day(1), "a" * 16, "", "", None, {})), application()

    def note(scored):
        begun.add_case(scored)
        if len(begun.scores.on_target) == stop_after:
            raise KeyboardInterrupt

    reordered = partial(judge_answers, replace(SUITE, assertions=CHECKS[::-1]))
    with pytest.raises(KeyboardInterrupt):
        measure(SUITE, ask, reordered, until_it_passes, scores=begun.scores, on_scored=note)
    scores = journal.read_journal(stored, begun.header.key).scores
    run = run_of(measure(SUITE, ask, partial(judge_answers, SUITE), until_it_passes, scores=scores))
    later = {v.name: v.score.metadata["later_scores"] for v in run.results[1].verdicts}
    assert later == {"contains": [0, 1], "other": [1, 0]}
    assert (run.aggregate[0].score.score, run.usage.target.calls) == (0.5, 4)
    assert list(scores.passages["steady"][0]) == ["steady 1"]


def test_nothing_is_asked_that_has_its_answers():
    scores = measure(SUITE, application(), judge := partial(judge_answers, SUITE), scores=Scores())
    assert measure(SUITE, lambda case, count: pytest.fail("asked again"), judge, scores=scores) is scores
