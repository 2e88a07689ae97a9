"""A judged run, arranged as the report shows it."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from digline.core.aggregates import split_grouped_name
from digline.core.comparison.compare import AssertionDelta
from digline.core.comparison.facts import Fact, facts
from digline.core.comparison.judgement import Judgement
from digline.core.comparison.rules import SuiteDelta, loosened_first
from digline.core.document.parts import REDACTED, CaseNote
from digline.core.document.run import CaseResult, Run
from digline.core.verdicts import Verdict
from digline.core.wording import Phrase
from digline.report.check_wording import is_unstable, remark

Section = Literal[
    "worse", "unjudged", "excused", "failing", "better", "suspended", "new", "gone", "steady", "passing"
]

_TONES = {
    "fail": "worse",
    "errored": "unjudged",
    "error": "unjudged",
    "improved": "not_worse",
    "excused": "loosened",
}


@dataclass(frozen=True, slots=True)
class CheckRow:
    """`outcome` is that of the comparison, or without one, the verdict's own status."""

    name: str
    before: Verdict | None
    after: Verdict | None
    outcome: str
    remark: Phrase | None = None
    stops_the_gate: bool = False
    moved: bool = False

    @property
    def reason(self) -> str | None:
        return self.after.reason if self.after and self.after.reason != REDACTED else None

    @property
    def tone(self) -> str:
        return "worse" if self.stops_the_gate else _TONES.get(self.outcome, "neutral")

    @property
    def family_and_group(self) -> tuple[str, str | None]:
        return split_grouped_name(self.name)


@dataclass(frozen=True, slots=True)
class CaseRow:
    case: CaseResult
    checks: list[CheckRow]
    note: CaseNote
    approved: CaseResult | None

    @property
    def notable_checks(self) -> list[CheckRow]:
        return [check for check in self.checks if check.moved] or self.checks

    @property
    def unstable(self) -> bool:
        return any(is_unstable(check.after) for check in self.checks)

    @property
    def suspended_reason(self) -> str | None:
        return None if self.case.suspended == REDACTED else self.case.suspended

    @property
    def question(self) -> str | None:
        return next((response.input for response in self.case.responses if response.input), None)


def distinct_answers(case: CaseResult | None) -> list[tuple[str, int]]:
    """Each different answer with how often it was given, the commonest first."""
    return Counter(r.output for r in (case.responses if case else ()) if r.output is not None).most_common()


class Sheet:
    """`approved_run` is the baseline's source, which still has its answers."""

    def __init__(
        self,
        judgement: Judgement,
        notes: Mapping[str, CaseNote] | None = None,
        approved_run: Run | None = None,
    ) -> None:
        self._judgement = judgement
        self._notes = notes or {}
        self._approved = {case.case_id: case for case in approved_run.results} if approved_run else {}
        self.run = judgement.run
        self.baseline = judgement.baseline
        self.comparison = judgement.comparison
        self.headline = judgement.headline
        self.is_the_baseline = self.baseline is not None and self.baseline.key == self.run.key

    @cached_property
    def sections(self) -> Mapping[Section, list[CaseRow]]:
        """Each case is in one section. One that got worse and also has an error is in both."""
        sections: dict[Section, list[CaseRow]] = defaultdict(list)
        for row in sorted(
            self._rows(), key=lambda row: (row.note.group is None, row.note.group, row.case.case_id)
        ):
            for section in _sections_of(row):
                sections[section].append(row)
        return sections

    @cached_property
    def measures(self) -> list[CheckRow]:
        if self.comparison:
            rows = [_compared(delta) for delta in self.comparison.deltas if delta.scope == "run"]
        else:
            rows = [_alone(verdict) for verdict in self.run.aggregate]
        return sorted(rows, key=lambda row: (row.family_and_group[0], row.family_and_group[1] or ""))

    @property
    def rules(self) -> list[SuiteDelta]:
        return loosened_first(self.comparison.suite_deltas) if self.comparison else []

    @cached_property
    def facts(self) -> list[Fact]:
        return facts(self._judgement)

    def _rows(self) -> list[CaseRow]:
        checks: dict[str, list[CheckRow]] = defaultdict(list)
        if self.comparison:
            for delta in self.comparison.deltas:
                if delta.scope == "case":
                    checks[delta.case_id].append(_compared(delta))
        else:
            checks.update({case.case_id: [_alone(v) for v in case.verdicts] for case in self.run.results})
        cases = {case.case_id: case for case in self.run.results}
        return [
            CaseRow(
                cases.get(id) or CaseResult(id),
                checks[id],
                self._notes.get(id, CaseNote()),
                self._approved.get(id),
            )
            for id in {*cases, *checks}
        ]


def _compared(delta: AssertionDelta) -> CheckRow:
    outcome: str = delta.outcome if delta.counted or delta.outcome == "errored" else "not_counted"
    if delta.newly_failing:
        outcome = "fail"
    elif delta.excused and not delta.stops_the_gate:
        outcome = "excused"
    moved = outcome != "unchanged" or bool(delta.delta)
    return CheckRow(
        delta.assertion, delta.baseline, delta.current, outcome, remark(delta), delta.stops_the_gate, moved
    )


def _alone(verdict: Verdict) -> CheckRow:
    return CheckRow(verdict.name, None, verdict, verdict.status, moved=not verdict.passed)


def _sections_of(row: CaseRow) -> Sequence[Section]:
    outcomes = {check.outcome for check in row.checks}
    alarming: dict[Section, bool] = {
        "worse": any(check.stops_the_gate for check in row.checks),
        "unjudged": row.case.errored or row.case.out_of_band or "errored" in outcomes,
    }
    calm: dict[Section, bool] = {
        "suspended": row.case.suspended is not None,
        "excused": "excused" in outcomes,
        "failing": "fail" in outcomes and row.case.calibration is None,
        "better": "improved" in outcomes,
        "new": outcomes == {"new"},
        "gone": outcomes == {"missing"},
        "passing": bool(outcomes & {"pass", "fail"}),
        "steady": True,
    }
    return [name for name, holds in alarming.items() if holds] or [
        next(n for n, holds in calm.items() if holds)
    ]
