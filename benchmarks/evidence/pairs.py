"""One fresh baseline with its record, and one run against it, through the product's own loop and verdict."""

import re
from dataclasses import dataclass
from functools import cache
from random import Random
from typing import NamedTuple

from benchmarks.evidence.applications import GROUP, Rates
from digline.core import CaseResult, Contains, JudgeReply, LlmRubric, Run, Score, Verdict
from digline.core.answers import RECORD, later_answers
from digline.core.evidence.deciding import AskAgain
from digline.core.gate.judgement import Judgement
from digline.core.policy import DEFAULT_POLICY
from digline.core.scores import Scored
from digline.core.verdicts import GROUPS, LATER_SCORES
from digline.run import Case, Response, Suite, patience
from digline.run.asking import Answers
from digline.run.execution import assemble
from digline.run.extending import extended, going_on, scores_of
from digline.run.gates import steps_for
from digline.run.loop import measure
from digline.run.system_under_test import Files

THEN, NOW = "2026-03-01T09:00:00+00:00", "2026-03-02T09:00:00+00:00"
patience.FIRST_PAUSE = 0  # no simulated service needs the time


class Outcome(NamedTuple):
    exit_code: int
    calls: float  # for each case


@dataclass(frozen=True)
class Variant:
    """How a suite differs from one with a single pass-or-fail check and a single sample."""

    checks: int = 1
    graded: bool = False
    samples: int = 1
    failing: float = 0  # the share of calls that raise


def plain_pair(dice: Random, before: Rates, after: Rates) -> Outcome:
    """Scores are drawn in the place of answers, which is ten times quicker than checking text."""
    suite = _suite(len(before), Variant())
    drawn = (tuple(float(dice.random() < rate) for _ in range(RECORD)) for rate in before)
    approved = [CaseResult(case.id, (_verdict(each),)) for case, each in zip(suite.cases, drawn, strict=True)]
    baseline = Run("t", "e", "s", "0" * 16, THEN, results=approved)

    def judge(case: Case, answers: Answers) -> Scored:
        n = case.vars["n"]
        return Scored(CaseResult(case.id, (_verdict((float(dice.random() < after[n]),), 1 + n // GROUP),)))

    decide = AskAgain([case.id for case in suite.cases], 1, baseline, DEFAULT_POLICY)
    results = measure(suite, lambda case, count: Answers([Response("")]), judge, decide).results
    return _outcome(Run("t", "e", "s", "0" * 16, NOW, results=list(results.values())), baseline, 1)


def whole_pair(dice: Random, before: Rates, after: Rates, variant: Variant) -> Outcome:
    """With a target, real checks and `measure`'s own way of making the record."""
    suite = _suite(len(before), variant)

    def steps(rates: Rates, baseline: Run | None):
        def target(case: Case) -> Response:
            if dice.random() < variant.failing:
                raise ConnectionError
            rate = rates[case.vars["n"]]
            if variant.graded:
                return Response(f"{min(max(dice.gauss(0.3 + rate / 2, 0.08), 0), 1):.2f}")
            return Response(" ".join(f"<{n}>" for n in range(variant.checks) if dice.random() < rate))

        return steps_for(suite, target, DEFAULT_POLICY, baseline)

    first = assemble(suite, measure(suite, *steps(before, None)), Files({}, ()), created_at=THEN)
    recording = going_on(steps(before, None), suite, first, to_record=True)
    baseline = extended(first, measure(suite, *recording, scores=scores_of(first)))
    run = assemble(suite, measure(suite, *steps(after, baseline)), Files({}, ()), created_at=NOW)
    return _outcome(run, baseline, variant.samples)


def _outcome(run: Run, baseline: Run, samples: int) -> Outcome:
    calls = samples + sum(map(later_answers, run.results)) / len(run.results)
    return Outcome(Judgement.of(run, baseline, DEFAULT_POLICY).verdict.exit_code, calls)


@cache
def _verdict(scores: tuple[float, ...], group: int = 0) -> Verdict:
    metadata = {GROUPS: [group]} if group else {LATER_SCORES: list(scores[1:])}
    return Verdict(
        Score("right", scores[0], metadata),
        1.0,
        "pass" if scores[0] else "fail",
        "drawn",
        assertion_id="0" * 16,
    )


@cache
def _suite(size: int, variant: Variant) -> Suite:
    checks = [Contains(f"<{n}>", name=f"check {n}") for n in range(variant.checks)]
    if variant.graded:
        checks = [LlmRubric("Good?", _read_the_number, threshold=0.6, tolerance=0.05)]
    cases = [Case(f"{n:05}", {"n": n}, group=f"group {n // GROUP}") for n in range(size)]
    agreement = 1.0 if variant.samples > 1 else None
    return Suite("t", "e", "s", checks, cases, samples=variant.samples, min_agreement=agreement)


def _read_the_number(prompt: str) -> JudgeReply:
    return JudgeReply(float(re.findall(r"\b[01]\.\d\d\b", prompt)[-1]), "as it says")
