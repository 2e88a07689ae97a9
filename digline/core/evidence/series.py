"""One check's answers to one case, in the record and in a run, and the ways in which they can have fallen."""

from collections.abc import Iterator
from typing import NamedTuple

from digline.core.answers import RECORD, as_one_answer, declared_scores, missing_samples, scores_of
from digline.core.comparison.pairs import paired
from digline.core.document.run import CaseResult
from digline.core.evidence.exact_tests import Table, failures_needed, low_scores_needed
from digline.core.limits import at_precision
from digline.core.verdicts import JUDGEMENTS, Verdict

THIN_FAILURES = 8  # in a row, which make a case worse when its record is too thin for a test
_PASS_OR_FAIL = frozenset({0.0, 1.0})


class Question(NamedTuple):
    """What is tested: whether a check fails more often or, if `graded`, whether its scores are lower."""

    check: str  # its identity
    listing: int  # a suite may list one check twice
    graded: bool


class Series(NamedTuple):
    """The scores of one check on one case. Each side passes by the mark of its own run."""

    graded: bool
    then: tuple[float, ...]
    now: tuple[float, ...]
    approved: Verdict
    current: Verdict
    missing: int  # of the run's declared samples

    @property
    def answers(self) -> int:
        return len(self.now) + self.missing

    @property
    def is_calm(self) -> bool:
        """Whether every answer passes or, if graded, is within the tolerance of every other. Most are."""
        if self.graded:
            pooled = self.then + self.now
            return max(pooled) - min(pooled) <= self.current.tolerance
        return min(self.then) >= self.approved.threshold and min(self.now) >= self.current.threshold

    def first(self, answers: int) -> tuple[float, ...]:
        return self.now[: max(answers - self.missing, 0)]

    def table(self, answers: int) -> Table:
        """Of the first answers. A graded one is good if the tolerance lifts it to the upper half."""
        then, now = self.then, self.first(answers)
        marks = self.approved.threshold, self.current.threshold
        if self.graded:
            now = self._raised(now)
            pooled = sorted((*then, *now))
            steps = [n for n in range(1, len(pooled)) if pooled[n] > pooled[n - 1]] or [0]
            marks = (pooled[min(steps, key=lambda n: abs(2 * n - len(pooled)))],) * 2
        good_then, good_now = sum([s >= marks[0] for s in then]), sum([s >= marks[1] for s in now])
        return Table(good_then, len(then), good_now, len(now))

    def excess(self, answers: int) -> float:
        """By how much the first answers fell beyond the tolerance. Its sum over cases must be above 0."""
        now, tolerance = self.first(answers), self.current.tolerance
        if self.graded:
            return sum(self.then) / len(self.then) - sum(now) / len(now) - tolerance
        passed = [score for score in self.then if score >= self.approved.threshold]
        failed = [score for score in now if score < self.current.threshold] if passed else ()
        return sum(sum(passed) / len(passed) - score - tolerance for score in failed)

    def is_all_bad(self, answers: int) -> bool:
        """Whether each first answer fails, or is below the whole record by more than the tolerance."""
        best = max(self.first(answers))
        return self._raised((best,))[0] < min(self.then) if self.graded else best < self.current.threshold

    def needed(self, level: float) -> int | None:
        """How many such answers in a row show that the case has stopped working, if any number does."""
        if len(self.then) < RECORD:
            return THIN_FAILURES if self.graded or self.approved.passed else None
        if self.graded:
            return low_scores_needed(len(self.then), level)
        return failures_needed(self.table(0).good_then, len(self.then), level)

    @property
    def varies(self) -> bool:
        """Whether it differs from answer to answer within one of the runs."""
        if self.graded:
            return any(at_precision(max(s) - min(s)) > self.current.tolerance for s in (self.then, self.now))
        table = self.table(self.answers)
        return 0 < table.good_then < table.then or 0 < table.good_now < table.now

    def _raised(self, scores: tuple[float, ...]) -> tuple[float, ...]:
        return tuple([at_precision(score + self.current.tolerance) for score in scores])


def series_of(now: CaseResult, before: CaseResult, *, measured: bool) -> Iterator[tuple[Question, Series]]:
    """For each check that both runs scored.

    Until the baseline is `measured`, its later answers are there only because the first ones were in doubt,
    and are left out.
    """
    last, listing = "", 0
    for current, approved in paired(now.verdicts, before.verdicts):
        if current is None or approved is None:
            continue
        last, listing = current.assertion_id, listing + 1 if current.assertion_id == last else 0
        then, scores = declared_scores(approved), scores_of(current)
        missing = missing_samples(current)
        if JUDGEMENTS in current.score.metadata:  # also in a baseline that does not say so
            approved = as_one_answer(approved)
            then = declared_scores(approved)
        if measured and len(then) < RECORD:
            then = scores_of(approved)[:RECORD]
        if then and scores:
            yield Question(last, listing, False), Series(False, then, scores, approved, current, missing)
            if not (_PASS_OR_FAIL.issuperset(then) and _PASS_OR_FAIL.issuperset(declared_scores(current))):
                yield Question(last, listing, True), Series(True, then, scores, approved, current, missing)
