"""What weighing the samples of two runs finds."""

from dataclasses import dataclass
from typing import Literal

from digline.core.comparison.deltas import AssertionDelta
from digline.core.comparison.pairs import Scope

# Only the first is decided by the test. The others say why the ordinary rules decide.
Testability = Literal["tested", "steady", "too_few", "other_cases"]
EvidenceFinding = Literal["real_fall", "certain_fall", "too_few", "chance", "no_noise"]


@dataclass(frozen=True, slots=True)
class Fall:
    """How far a check's mean score fell, over the cases that both runs scored. A rise is negative."""

    size: float
    low: float
    high: float
    detectable: float  # the smallest that would be caught four times in five


@dataclass(frozen=True, slots=True)
class CheckEvidence:
    """The result of testing one check.

    `p_value` allows for every other test of the run, so it is held against the rate itself.
    """

    name: str
    assertion_id: str
    standing: Testability
    cases: int
    fall: Fall | None = None
    p_value: float = 1.0
    fell: bool = False
    collapse: bool = False  # it fell on its worst cases, and not in sum
    carriers: tuple[str, ...] = ()  # the cases that carry a real fall, the hardest hit first
    collapsed: tuple[str, ...] = ()  # those that passed every attempt, and now pass none


@dataclass(frozen=True, slots=True)
class MeasureEvidence:
    name: str
    assertion_id: str
    standing: Testability
    fall: float
    p_value: float = 1.0
    fell: bool = False


@dataclass(frozen=True, slots=True)
class EvidenceSummary:
    """The evidence in numbers and flags only, so it is safe to cache, and to show to anyone."""

    false_alarms: float
    tested_checks: int
    fallen_checks: int
    fallen_measures: int
    too_few_checks: int
    too_few_measures: int
    other_cases_measures: int
    ruled_falls: int  # verdicts that stop the gate by the ordinary rules,
    certain_falls: int  # and those of them whose check never varies
    fall: Fall | None  # of the tested check that speaks most for one
    only_some_cases: bool  # what fell did so on its worst cases, and not in sum
    carriers: int
    collapsed: int
    unstable_cases: int  # in either run
    judge_only: bool
    unjudged: bool

    @property
    def fell(self) -> bool:
        return bool(self.fallen_checks or self.fallen_measures)

    @property
    def finding(self) -> EvidenceFinding:
        if self.fell:
            return "real_fall"
        if self.tested_checks and self.certain_falls:
            return "certain_fall"
        if self.too_few_checks:
            return "too_few"
        return "chance" if self.tested_checks else "no_noise"


@dataclass(frozen=True, slots=True)
class Evidence:
    checks: tuple[CheckEvidence, ...]
    measures: tuple[MeasureEvidence, ...]
    summary: EvidenceSummary
    tested: frozenset[tuple[Scope, str]]  # by identity
    fallen: frozenset[tuple[Scope, str]]  # those of them that fell

    def stops(self, delta: AssertionDelta) -> bool:
        return stops_by_rule(delta, self.tested)

    def within_chance(self, delta: AssertionDelta) -> bool:
        """Whether it moved, and its check's test found no fall. A rise is real if a check clearly rose."""
        if delta.outcome not in ("regressed", "improved") or delta.canary or not delta.counted:
            return False
        if delta.outcome == "improved" and any(check.fall and check.fall.high < 0 for check in self.checks):
            return False
        assert delta.current is not None
        rule = delta.scope, delta.current.assertion_id
        return rule in self.tested and rule not in self.fallen


def stops_by_rule(delta: AssertionDelta, tested: frozenset[tuple[Scope, str]]) -> bool:
    """Whether a verdict stops the gate by itself. A canary does, whichever way its check is decided."""
    if not delta.stops_the_gate or delta.current is None:
        return False
    return delta.canary or (delta.scope, delta.current.assertion_id) not in tested
