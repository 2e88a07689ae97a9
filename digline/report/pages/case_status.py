"""A case's status in a report. Most cases share one, so lists are made without reading the cases."""

from typing import NamedTuple, Self

from digline.report.wording.case_wording import Section

# Of one check: its identity, its outcome, and whether it stops the gate, is unstable, fails, and is known to.
CheckStatus = tuple[str, str, bool, bool, bool, bool]


class CaseStatus(NamedTuple):
    group: str | None
    marks: tuple[CheckStatus, ...]
    unjudged: bool
    suspended: bool
    canary: bool
    calibration: bool
    discounted: bool

    def only(self, identity: str) -> Self:
        return self._replace(marks=tuple(mark for mark in self.marks if mark[0] == identity))

    @property
    def outcomes(self) -> list[str]:
        return [outcome for _, outcome, *_ in self.marks]

    @property
    def worse_checks(self) -> int:
        return sum(stops for _, _, stops, *_ in self.marks)

    @property
    def unstable(self) -> bool:
        return not self.calibration and True in [unstable for _, _, _, unstable, *_ in self.marks]

    @property
    def fails(self) -> bool:
        """Whether it fails a check, whatever it did in the baseline."""
        return not (self.canary or self.calibration) and any(fails for *_, fails, _ in self.marks)

    @property
    def sections(self) -> list[Section]:
        """The case's section, or two if it got worse and also has an error."""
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
            "discounted": self.discounted,
            "better": "improved" in outcomes,
            "known": any(known for *_, known in self.marks),
            "chance": "chance" in outcomes or (self.fails and "unchanged" in outcomes),
            "new": outcomes == {"new"},
            "gone": outcomes == {"missing"},
            "passing": "pass" in outcomes or "fail" in outcomes,
        }
        return next((section for section in holds if holds[section]), "steady")
