"""Two runs side by side, case by case. Neither is the baseline, so there is no verdict."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import Literal, NamedTuple

from msgspec import structs

from digline.core.comparison.diff import CheckDifference, diff
from digline.core.document.run import CaseResult, Run
from digline.core.verdicts import Verdict, status_of
from digline.report.wording.check_wording import is_unstable

Lead = Literal["left", "right", "mixed", "unpaired"]


class CasePair(NamedTuple):
    """A case on which the runs differ, and the checks that say so."""

    case_id: str
    left: CaseResult | None
    right: CaseResult | None
    checks: list[CheckDifference]

    @property
    def lead(self) -> Lead:
        left, right = (any(check.favours == side for check in self.checks) for side in ("left", "right"))
        return "mixed" if left and right else "left" if left else "right" if right else "unpaired"

    @property
    def unstable(self) -> bool:
        return any(is_unstable(check.left) or is_unstable(check.right) for check in self.checks)

    def ahead(self, side: Lead) -> bool | None:
        """None when neither side is."""
        return self.lead == side if self.lead in ("left", "right") else None


class RunPair:
    """Under different rules, it compares the checks that the two share. `left_out` names the others.

    Where a check's pass mark differs, both are held to the right one's, which is in `marks`.
    """

    def __init__(self, left: Run, right: Run) -> None:
        self.left, self.right = left, right
        self.left_out: list[str] = []
        self.marks: dict[str, float] = {}
        if left.config_hash != right.config_hash:
            left, right = self._under_one_mark(left, right)
            shared = set(map(_rule, left.verdicts())) & set(map(_rule, right.verdicts()))
            if any(_rule(verdict) in shared for case in left.results for verdict in case.verdicts):
                verdicts = (*self.left.verdicts(), *self.right.verdicts())
                identities = {identity for identity, *_ in shared}
                self.left_out = sorted(
                    {each.name for each in verdicts if each.assertion_id not in identities}
                )
                left, right = (_only(run, shared, left.config_hash) for run in (left, right))
        self.difference = diff(left, right)
        self.cases = len({case.case_id for run in (left, right) for case in run.results})

    def _under_one_mark(self, left: Run, right: Run) -> tuple[Run, Run]:
        limits = {each.assertion_id: each for each in right.verdicts()}

        def remarked(verdict: Verdict) -> Verdict:
            other = limits.get(verdict.assertion_id, verdict)
            if _rule(other) == _rule(verdict):
                return verdict
            if other.threshold != verdict.threshold:
                self.marks[verdict.name] = other.threshold
            status = status_of(verdict.score.score, other.threshold)
            return structs.replace(
                verdict, threshold=other.threshold, tolerance=other.tolerance, status=status
            )

        cases = [replace(case, verdicts=list(map(remarked, case.verdicts))) for case in left.results]
        if self.marks:  # the measures counted passes under the other mark
            return replace(left, results=cases, aggregate=()), replace(right, aggregate=())
        return replace(left, results=cases, aggregate=list(map(remarked, left.aggregate))), right

    @cached_property
    def rows(self) -> list[CasePair]:
        differing = defaultdict(list)
        for check in self.difference.checks:
            if check.scope == "case" and check.outcome != "same":
                differing[check.case_id].append(check)
        lefts, rights = ({case.case_id: case for case in run.results} for run in (self.left, self.right))
        return [CasePair(id, lefts.get(id), rights.get(id), checks) for id, checks in differing.items()]

    @cached_property
    def leads(self) -> Counter[Lead]:
        return Counter(row.lead for row in self.rows)

    @property
    def measures(self) -> list[CheckDifference]:
        of_the_run = (check for check in self.difference.checks if check.scope == "run")
        return sorted(of_the_run, key=lambda check: check.assertion)


def _rule(verdict: Verdict) -> tuple[str, float, float]:
    return verdict.assertion_id, verdict.threshold, verdict.tolerance


def _only(run: Run, rules: set[tuple[str, float, float]], config_hash: str) -> Run:
    def kept(verdicts: Iterable[Verdict]) -> list[Verdict]:
        return [verdict for verdict in verdicts if _rule(verdict) in rules]

    cases = [CaseResult(case.case_id, kept(case.verdicts)) for case in run.results if kept(case.verdicts)]
    return replace(run, config_hash=config_hash, results=cases, aggregate=kept(run.aggregate))
