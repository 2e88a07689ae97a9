"""What the gate that asks again keeps in a run's document, and how it is read back.

It is all in the metadata of the verdicts, as numbers. So it goes wherever the document goes: into git, a
backup and a projection.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from msgspec import Struct, structs

from digline.core.document.run import CaseResult, Run
from digline.core.limits import at_precision
from digline.core.verdicts import GROUPS, JUDGEMENTS, LATER_SCORES, RETRIED, Verdict

RECORD = 5  # answers for each case from the approved system
MOST_FAILED = 2  # later answers of one case that could not be judged, after which it is not asked again
_NUMBERS = frozenset({int, float, type(None)})


def scores_of(verdict: Verdict) -> tuple[float, ...]:
    """The score of each answer that was judged, in the order of asking."""
    later = _numbers(verdict, LATER_SCORES)
    return (
        (*declared_scores(verdict), *[s for s in later if s is not None])
        if later
        else declared_scores(verdict)
    )


def declared_scores(verdict: Verdict) -> tuple[float, ...]:
    """Those of the suite's own samples. A repeated judge's scores are of one answer."""
    score = verdict.score
    if score.score is None:
        return ()
    return score.samples if score.samples and JUDGEMENTS not in score.metadata else (score.score,)


def missing_samples(verdict: Verdict) -> int:
    """How many of its declared samples could not be judged."""
    missing = verdict.score.metadata.get("errored_samples")
    return missing if type(missing) is int and JUDGEMENTS not in verdict.score.metadata else 0


def later_answers(case: CaseResult) -> int:
    """How many times it was asked after its declared samples."""
    return max((len(_numbers(verdict, LATER_SCORES)) for verdict in case.verdicts), default=0)


def answers_in(case: CaseResult) -> int:
    """How many answers all of its checks have scored."""
    return min((len(scores_of(verdict)) for verdict in case.verdicts if not verdict.errored), default=0)


def can_be_asked(case: CaseResult) -> bool:
    """Whether asking it again could tell anything."""
    failed = max((_numbers(verdict, LATER_SCORES).count(None) for verdict in case.verdicts), default=0)
    return case.ordinary and failed < MOST_FAILED and any(not verdict.errored for verdict in case.verdicts)


def groups_of(case: CaseResult) -> Sequence[int]:
    """The numbers of its group and of its label, with 0 for none. Empty unless this gate made the result."""
    return next((groups for verdict in case.verdicts if (groups := _numbers(verdict, GROUPS))), ())


def retried_calls(case: CaseResult) -> int:
    """How many of its declared samples took more than one call."""
    return sum(sum(_numbers(verdict, RETRIED)[:1]) for verdict in case.verdicts)


def with_note(case: CaseResult, key: str, numbers: list[int]) -> CaseResult:
    """Numbers about a whole case go on its first verdict."""
    first, *others = case.verdicts
    score = structs.replace(first.score, metadata={**first.score.metadata, key: numbers})
    return replace(case, verdicts=(structs.replace(first, score=score), *others))


def as_one_answer(verdict: Verdict) -> Verdict:
    """Say that its samples, if it has any, are a judge's opinions of one answer."""
    if not verdict.score.samples or JUDGEMENTS in verdict.score.metadata:
        return verdict
    score = structs.replace(verdict.score, metadata={**verdict.score.metadata, JUDGEMENTS: True})
    return structs.replace(verdict, score=score)


def was_asked_again(run: Run) -> bool:
    """Whether this gate made the run. Any other had no chance to settle its doubts."""
    return any(map(groups_of, run.results))


def short_of_record(results: Iterable[CaseResult]) -> dict[str, int]:
    """Decide to ask each case for the answers that its record lacks."""
    lacking = ((case.case_id, RECORD - answers_in(case)) for case in results if can_be_asked(case))
    return {case_id: count for case_id, count in lacking if count > 0}


def _numbers(verdict: Verdict, key: str) -> list[Any]:
    """A check of the suite's own may have put anything under that key."""
    found = verdict.score.metadata.get(key)
    return found if type(found) is list and _NUMBERS.issuperset(map(type, found)) else []


class AnswerCounts(Struct, frozen=True):
    """How one check of one case did in the record, and in the run."""

    passed_then: int
    then: int
    passed_now: int
    now: int
    mean_then: float
    mean_now: float

    @classmethod
    def of(cls, now: Verdict, before: Verdict) -> "AnswerCounts":
        old, new = record_of(before), scores_of(now)
        passed = sum(score >= before.threshold for score in old), sum(score >= now.threshold for score in new)
        return cls(passed[0], len(old), passed[1], len(new), sum(old) / len(old), sum(new) / len(new))

    @property
    def fall(self) -> float:
        return at_precision(self.mean_then - self.mean_now)


def record_of(approved: Verdict) -> tuple[float, ...]:
    return scores_of(approved)[: max(RECORD, len(declared_scores(approved)))]


def usually_fails(approved: Verdict) -> bool:
    """By its whole record, since the first answer may have failed by chance."""
    if approved.errored or len(record := record_of(approved)) <= len(declared_scores(approved)):
        return approved.status == "fail"
    return 2 * sum(score < approved.threshold for score in record) > len(record)
