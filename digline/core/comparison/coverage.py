"""Which of the baseline's cases a run left untried, and which it fails as the baseline did."""

from typing import Literal, NamedTuple

from digline.core.answers import usually_fails
from digline.core.document.run import CaseResult, Run
from digline.core.outputs import nfc
from digline.core.perimeter.erased_cases import erased_token


class LostCase(NamedTuple):
    """A case that the baseline scored and the run did not try.

    `respelt` is a new id that differs from this one only in letter case or spacing.
    """

    case_id: str
    how: Literal["absent", "suspended"]
    respelt: str | None = None


def scored_cases(baseline: Run, run: Run) -> list[str]:
    """An erased case counts for a run that had tried it, so that run's share of lost cases stays."""
    tried = {case.case_id for case in run.results if case.verdicts}
    scored = (case.case_id for case in baseline.results if _has_a_score(case))
    return [id for id in scored if id in tried or not erased_token(id)]


def lost_cases(run: Run, baseline: Run) -> list[LostCase]:
    """The cases that the baseline scored and the run did not try. One that ended in an error was tried."""
    tried = {case.case_id for case in run.results if case.verdicts}
    untried = (case.case_id for case in baseline.results if case.case_id not in tried and _has_a_score(case))
    if not (lost := sorted(id for id in untried if not erased_token(id))):  # no run owes those an answer
        return []
    listed = {case.case_id for case in run.results}
    new = {_plain(case_id): case_id for case_id in sorted(listed - {c.case_id for c in baseline.results})}

    def loss(case_id: str) -> LostCase:
        if case_id in listed:
            return LostCase(case_id, "suspended")
        return LostCase(case_id, "absent", new.get(_plain(case_id)))

    return list(map(loss, lost))


def failing_cases(run: Run) -> list[str]:
    return [c.case_id for c in run.results if c.ordinary and any(map(usually_fails, c.verdicts))]


def _has_a_score(case: CaseResult) -> bool:
    return any(verdict.status != "error" for verdict in case.verdicts)


def _plain(case_id: str) -> str:
    return "".join(nfc(case_id).casefold().split())
