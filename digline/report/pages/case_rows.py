"""One check of one case, and one case of a run, as a report lists them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from digline.core.aggregates import split_grouped_name
from digline.core.comparison.deltas import AssertionDelta
from digline.core.document.parts import REDACTED, CaseNote
from digline.core.document.run import CaseResult
from digline.core.gate.judgement import Judgement
from digline.core.limits import meets, within
from digline.core.phrases import Phrase
from digline.core.verdicts import Verdict
from digline.report.pages.answer_pairs import question
from digline.report.wording.case_wording import Section
from digline.report.wording.check_wording import is_unstable, remark, score_of

_TONES = {"fail": "worse", "errored": "unjudged", "improved": "not_worse", "excused": "loosened"}


class CheckRow(NamedTuple):
    """`outcome` is that of the comparison, or without one, the verdict's own status."""

    name: str
    before: Verdict | None
    after: Verdict | None
    outcome: str
    moved: bool
    delta: AssertionDelta | None = None

    @property
    def identity(self) -> str:
        verdict = self.after or self.before
        assert verdict is not None
        return verdict.assertion_id

    @property
    def stops_the_gate(self) -> bool:
        return (
            self.outcome not in ("chance", "excused")
            and self.moved
            and self.delta is not None
            and self.delta.stops_the_gate
        )

    @property
    def remark(self) -> Phrase | None:
        return remark(self.delta) if self.delta else None

    @property
    def reason(self) -> str | None:
        return self.after.reason if self.after and self.after.reason != REDACTED else None

    @property
    def tone(self) -> str:
        return "worse" if self.stops_the_gate else _TONES.get(self.outcome, "neutral")

    @property
    def family_and_group(self) -> tuple[str, str | None]:
        return split_grouped_name(self.name)


class CaseRow(NamedTuple):
    case: CaseResult
    checks: Sequence[CheckRow]
    note: CaseNote

    @property
    def notable_checks(self) -> Sequence[CheckRow]:
        return [check for check in self.checks if check.moved] or self.checks

    @property
    def unstable(self) -> bool:
        return self.case.calibration is None and any(
            is_unstable(c.after) or is_unstable(c.before) for c in self.checks
        )

    @property
    def fails(self) -> bool:
        """Whatever it did in the baseline."""
        return self.case.ordinary and any(c.after and c.after.status == "fail" for c in self.checks)

    @property
    def suspended_reason(self) -> str | None:
        return None if self.case.suspended == REDACTED else self.case.suspended

    @property
    def question(self) -> str | None:
        return question(self.case)

    @property
    def scores(self) -> str:
        """On one line, with no words: the checks that moved, or else all of them."""
        return " · ".join(f"{check.name} {_scores(check)}" for check in self.notable_checks)

    def would_fail(self, identity: str, score: float | None) -> bool:
        """Whether that score, from any run, is below the baseline's threshold for that check."""
        marks = [
            check.before.threshold for check in self.checks if check.before and check.identity == identity
        ]
        return score is not None and not all(meets(score, mark) for mark in marks)

    def is_lower(self, identity: str, score: float | None) -> bool:
        """Whether that score, from any run, is below the baseline's by more than the check's tolerance."""
        earlier = [check.before for check in self.checks if check.before and check.identity == identity]
        return score is not None and any(
            each.score.score is not None and not within(each.score.score - score, each.tolerance)
            for each in earlier
        )

    @property
    def sections(self) -> list[Section]:
        """A case is in one section. One that got worse and also has an error is in two."""
        outcomes = {check.outcome for check in self.checks}
        alarming: list[Section] = []
        if any(check.stops_the_gate for check in self.checks):
            alarming.append("worse")
        if "errored" in outcomes or self.case.errored or self.case.out_of_band:
            alarming.append("unjudged")
        return alarming or [self._calm_section(outcomes)]

    def _calm_section(self, outcomes: set[str]) -> Section:
        holds: dict[Section, bool] = {
            "suspended": self.case.suspended is not None,
            "excused": "excused" in outcomes,
            "failing": "fail" in outcomes and self.case.calibration is None,
            "better": "improved" in outcomes,
            "chance": "chance" in outcomes,
            "new": outcomes == {"new"},
            "gone": outcomes == {"missing"},
            "passing": "pass" in outcomes or "fail" in outcomes,
        }
        return next((section for section in holds if holds[section]), "steady")


def compared(judgement: Judgement, delta: AssertionDelta) -> CheckRow:
    outcome: str = delta.outcome if delta.counted or delta.outcome == "errored" else "not_counted"
    if delta.newly_failing:
        outcome = "fail"
    elif delta.excused and not delta.stops_the_gate:
        outcome = "excused"
    elif judgement.within_chance(delta):
        outcome = "excused" if delta.excused else "chance"
    moved = outcome != "unchanged" or bool(delta.delta)
    return CheckRow(delta.assertion, delta.baseline, delta.current, outcome, moved, delta)


def alone(verdict: Verdict) -> CheckRow:
    outcome = "errored" if verdict.errored else verdict.status
    return CheckRow(verdict.name, None, verdict, outcome, not verdict.passed)


def telling_apart(
    rows: Iterable[Sequence[CheckRow]], settings: Mapping[str, Mapping[str, str]]
) -> dict[str, str]:
    """For checks that share a name, by identity: the name with the settings that differ, or with a number."""
    of_name: dict[str, dict[str, Mapping[str, str]]] = defaultdict(dict)
    for check in (check for checks in rows for check in checks):
        of_name[check.name].setdefault(check.identity, settings.get(check.identity, {}))
    labels = {}
    for name, alike in of_name.items():
        for number, (identity, own) in enumerate(alike.items() if len(alike) > 1 else (), 1):
            differing = [
                value for key, value in own.items() if any(each.get(key) != value for each in alike.values())
            ]
            labels[identity] = f"{name} ({', '.join(differing) or number})"
    return labels


def _scores(check: CheckRow) -> str:
    now = score_of(check.after) or "–"
    return f"{score_of(check.before) or '–'} → {now}" if check.moved and check.before else now
