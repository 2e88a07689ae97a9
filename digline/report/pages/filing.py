"""Where a case stands in a report. Most cases share their filing, so lists are made without reading them."""

from typing import NamedTuple, Self

from digline.report.wording.case_wording import Section

# Of one check: its identity, its outcome, and whether it stops the gate, is unstable, and fails.
Mark = tuple[str, str, bool, bool, bool]


class Filing(NamedTuple):
    group: str | None
    marks: tuple[Mark, ...]
    unjudged: bool
    suspended: bool
    canary: bool
    calibration: bool

    def only(self, identity: str) -> Self:
        return self._replace(marks=tuple(mark for mark in self.marks if mark[0] == identity))

    @property
    def outcomes(self) -> list[str]:
        return [outcome for _, outcome, *_ in self.marks]

    @property
    def worse_checks(self) -> int:
        return sum(stops for _, _, stops, _, _ in self.marks)

    @property
    def unstable(self) -> bool:
        return not self.calibration and True in [unstable for _, _, _, unstable, _ in self.marks]

    @property
    def fails(self) -> bool:
        """Whatever it did in the baseline."""
        return not (self.canary or self.calibration) and any(fails for *_, fails in self.marks)

    @property
    def sections(self) -> list[Section]:
        """A case is in one section. One that got worse and also has an error is in two."""
        outcomes = set(self.outcomes)
        alarming: list[Section] = ["worse"] if self.worse_checks else []
        if "errored" in outcomes or self.unjudged:
            alarming.append("unjudged")
        return alarming or [self._calm_section(outcomes)]

    def _calm_section(self, outcomes: set[str]) -> Section:
        holds: dict[Section, bool] = {
            "suspended": self.suspended,
            "excused": "excused" in outcomes,
            "failing": "fail" in outcomes and not self.calibration,
            "better": "improved" in outcomes,
            "chance": "chance" in outcomes,
            "new": outcomes == {"new"},
            "gone": outcomes == {"missing"},
            "passing": "pass" in outcomes or "fail" in outcomes,
        }
        return next((section for section in holds if holds[section]), "steady")
