"""Judging: from one case's answers to its scores."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from operator import attrgetter
from typing import Any

from digline.core.answers import as_one_answer
from digline.core.cases import Case, Response
from digline.core.checks.base import AssertionBase, ask, error_verdict, is_judged
from digline.core.document.parts import CalibrationBand
from digline.core.document.run import CaseResult
from digline.core.limits import at_precision
from digline.core.outputs import EvaluatorInputs
from digline.core.refusals import describe
from digline.core.samples import despite_split_vote, fold
from digline.core.scores import Scored
from digline.core.usage import metering
from digline.core.verdicts import Verdict
from digline.run.asking import Answers, Fault
from digline.run.patience import Patience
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
    suite: Suite,
    case: Case,
    answers: Answers,
    mapper: Mapper = default_mapper,
    judge_samples: int = 0,
    patience: Patience | None = None,
) -> Scored:
    """Run the suite's checks. With `judge_samples`, each judge is asked that often about each answer.

    With `patience`, as under the evidence gate, a failed judge is asked again, and a split vote is no error.
    """
    if case.suspended:
        return Scored(_result(suite, case))
    if answers.fault and not answers.responses:
        return Scored(_failed(suite, case, answers.fault), answers.spent)
    with metering() as calls:
        try:
            inputs = [
                (default_mapper if case.calibration else mapper)(each, case) for each in answers.responses
            ]
        except Exception as error:
            result = _failed(suite, case, Fault("raised", f"the mapper raised {describe(error)}"))
        else:
            verdicts = [
                _patiently(check, inputs, answers, patience, suite.agreement if not case.ordinary else 0)
                if patience
                else _conclude(
                    [_judgements(check, each, judge_samples) for each in inputs], suite.agreement or 1.0
                )
                for check in suite.checks_of(case)
            ]
            result = _result(suite, case, verdicts=verdicts)
    scored = Scored(result, answers.spent, spent_on(calls) if calls else None)
    return with_answers(scored, answers) if suite.record_responses else scored


def with_answers(scored: Scored, answers: Answers) -> Scored:
    """Record the answers that were judged."""
    if (result := scored.result).calibration or result.error_kind or not answers.responses:
        return scored
    return scored._replace(
        result=replace(result, responses=tuple(map(record, answers.responses))),
        passages=[each.context for each in answers.responses],
    )


def _patiently(
    check: AssertionBase,
    inputs: Sequence[EvaluatorInputs],
    answers: Answers,
    patience: Patience,
    agreement: float | None,
) -> Verdict:
    def once(answer: EvaluatorInputs) -> Verdict:
        return ask(check, answer) if agreement else despite_split_vote(ask(check, answer))

    if is_judged(check):
        verdicts = [patience(partial(once, each), attrgetter("errored"))[0] for each in inputs]
    else:  # it would fail in the same way again
        verdicts = list(map(once, inputs))
    if answers.fault:
        verdicts += [error_verdict(check, answers.fault.reason)] * answers.missing
    return as_one_answer(verdicts[0]) if len(verdicts) == 1 else fold(verdicts, agreement or 0)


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
    return [ask(check, answer) for _ in range(judge_samples if judge_samples and is_judged(check) else 1)]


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
