"""Judging: from one case's answers to its scores."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from digline.core.cases import Case, Response
from digline.core.checks.base import AssertionBase, ask, error_verdict, is_judged
from digline.core.document.parts import CalibrationBand
from digline.core.document.run import CaseResult
from digline.core.limits import at_precision
from digline.core.outputs import EvaluatorInputs
from digline.core.refusals import describe
from digline.core.samples import fold
from digline.core.scores import Scored
from digline.core.usage import metering
from digline.core.verdicts import Verdict
from digline.run.asking import Answers, Fault
from digline.run.responses import record
from digline.run.suite import Suite
from digline.run.totals import spent_on

Mapper = Callable[[Response, Case], EvaluatorInputs]
Judge = Callable[[Case, Answers], Scored]


def default_mapper(response: Response, case: Case) -> EvaluatorInputs:
    """Turn a response and its case into the `EvaluatorInputs` that checks are given.

    `execute` uses this unless it is given another `mapper`. The case's `vars` are not passed on. The case's
    metadata goes under `metadata["case"]`, and the response's under `metadata["response"]`.

    >>> inputs = default_mapper(Response("Two weeks"), Case("refund-time", expected="14 days"))
    >>> inputs.output, inputs.expected
    ('Two weeks', '14 days')
    """
    return EvaluatorInputs(
        output=response.output,
        input=response.input,
        expected=case.expected,
        context=case.context,
        cost_usd=response.cost_usd,
        latency_ms=response.latency_ms,
        metadata={"case": case.metadata, "response": response.metadata},
        must_say=case.must_say,
        must_not_say=case.must_not_say,
        also_accepted=case.also_accepted,
        retrieved=response.context,
    )


def judge_answers(
    suite: Suite, case: Case, answers: Answers, mapper: Mapper = default_mapper, judge_samples: int = 0
) -> Scored:
    """Run the suite's checks. With `judge_samples`, each judge is asked that often about each answer."""
    if case.suspended:
        return Scored(_result(suite, case))
    if answers.fault:
        return Scored(_failed(suite, case, answers.fault), answers.spent)
    with metering() as calls:
        result = _judged(
            suite, case, answers.responses, default_mapper if case.calibration else mapper, judge_samples
        )
    passages = [each.context for each in answers.responses] if result.responses else ()
    return Scored(result, answers.spent, spent_on(calls) if calls else None, passages)


def _judged(
    suite: Suite, case: Case, responses: Sequence[Response], mapper: Mapper, judge_samples: int
) -> CaseResult:
    try:
        answers = [mapper(response, case) for response in responses]
    except Exception as error:
        return _failed(suite, case, Fault("raised", f"the mapper raised {describe(error)}"))
    checks, agreement = suite.checks_of(case), suite.agreement or 1.0
    if judge_samples:
        verdicts = [
            _conclude([_judgements(check, answer, judge_samples) for answer in answers], agreement)
            for check in checks
        ]
    else:
        verdicts = [fold([ask(check, answer) for answer in answers], agreement) for check in checks]
    recorded = map(record, responses) if suite.record_responses and not case.calibration else ()
    return _result(suite, case, verdicts=verdicts, responses=tuple(recorded))


def _failed(suite: Suite, case: Case, fault: Fault) -> CaseResult:
    verdicts = [error_verdict(check, fault.reason) for check in suite.checks_of(case)]
    return _result(suite, case, verdicts=verdicts, error_kind=fault.kind)


def _result(suite: Suite, case: Case, **measured: Any) -> CaseResult:
    band = None
    if (fixed := case.calibration) is not None:
        identity = suite.check_named(fixed.check).identity
        band = CalibrationBand(fixed.check, identity, at_precision(fixed.low), at_precision(fixed.high))
    return CaseResult(case.id, suspended=case.suspended, canary=case.canary, calibration=band, **measured)


def _judgements(check: AssertionBase, answer: EvaluatorInputs, judge_samples: int) -> list[Verdict]:
    return [ask(check, answer) for _ in range(judge_samples if is_judged(check) else 1)]


def _conclude(per_answer: Sequence[Sequence[Verdict]], agreement: float) -> Verdict:
    """The first judgement of each answer decides. Further ones only measure the judge's range."""
    verdict = fold([judgements[0] for judgements in per_answer], agreement)
    if len(per_answer[0]) == 1 or verdict.errored:
        return verdict
    scores = [[v.score.score for v in judgements if v.score.score is not None] for judgements in per_answer]
    widest = max(filter(None, scores), key=lambda of_answer: max(of_answer) - min(of_answer))
    measured = {
        "judge_samples": len(per_answer[0]),
        "judge_answer": scores.index(widest) + 1,
        "judge_min": min(widest),
        "judge_max": max(widest),
        "judge_errored": sum(v.errored for judgements in per_answer for v in judgements),
    }
    return replace(verdict, score=replace(verdict.score, metadata={**verdict.score.metadata, **measured}))
