"""Reading what the suite's program printed. It ran beside the house's code, so nothing in it is believed."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import msgspec

from digline.core.cases import Case
from digline.core.document.codec import case_from_record, run_from_json
from digline.core.document.run import CaseResult, Run
from digline.core.perimeter.projection import TokenKind, project
from digline.core.phrases import say
from digline.core.refusals import Refusal
from digline.core.scores import Scored, Scores
from digline.host.worker.config import Job
from digline.host.worker.inside.messages import Report
from digline.run.extending import scores_of
from digline.version import VERSION


class Result(NamedTuple):
    run: Run
    report: Report


def read_result(printed: bytes, given: Sequence[Case], job: Job, *, commit: str, created_at: str) -> Result:
    """Refused unless it is about the given cases, each as it was given. The rest is set here."""
    report, document = _report(printed)
    stated = run_from_json(document)
    if stated.redacted or stated.rejudged_from or stated.judge_samples:
        raise Refusal(say("The result is not that of a new run."))
    run = replace(
        stated,
        results=_in_order(stated, given),
        tenant=job.tenant,
        suite=job.name,
        environment=job.environment,
        git_commit=commit,
        created_at=created_at,
        promoted_at="",
        resumed_at=(),
        metadata={},
        digline_version=VERSION,
    )
    if not report.passages.keys() <= {case.id for case in given}:
        raise _other_cases()
    project(run, _AnyToken())  # which checks every field that can reach the house
    return Result(run, report)


def read_later_answers(printed: bytes, given: Sequence[Case], earlier: Run) -> Scores:
    """The earlier run's scores with what was added, which can change nothing that it had."""
    answers, ids = _report(printed)[0].later, {case.id for case in given}
    if not ids.issuperset(each.case.case_id for each in answers):
        raise _other_cases()
    later = (
        Scored(case_from_record(each.case), each.on_target, each.on_judges, each.passages) for each in answers
    )
    return scores_of(earlier, later)


def _report(printed: bytes) -> tuple[Report, bytes]:
    line, _, document = printed.partition(b"\n")
    try:
        return msgspec.json.decode(line, type=Report), document
    except (ValueError, RecursionError) as error:
        raise Refusal(say("The suite gave no result that can be read."), cause=str(error)) from None


def _in_order(run: Run, given: Sequence[Case]) -> list[CaseResult]:
    by_id = {result.case_id: result for result in run.results}
    if by_id.keys() != {case.id for case in given} or not all(_fits(by_id[case.id], case) for case in given):
        raise _other_cases()
    return [by_id[case.id] for case in given]


def _fits(result: CaseResult, case: Case) -> bool:
    """A case that the code set aside, or gave no verdict, would pass unchecked."""
    stated = (result.suspended, result.canary, result.calibration is None, bool(result.verdicts))
    return stated == (case.suspended, case.canary, case.calibration is None, not case.suspended)


def _other_cases() -> Refusal:
    return Refusal(say("The result is not about the cases that were given."))


class _AnyToken:
    """A name table that keeps nothing."""

    table_id = "A" * 22

    def __call__(self, kind: TokenKind, text: str) -> str:
        return hashlib.sha256(ascii((kind, text)).encode()).hexdigest()[:21] + "A"
