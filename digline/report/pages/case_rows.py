"""One check of one case, and one case of a run, as a report lists them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, Self

from msgspec import structs

from digline.core.aggregates import split_grouped_name
from digline.core.comparison.deltas import AssertionDelta
from digline.core.document.parts import REDACTED, CaseNote
from digline.core.document.run import CaseResult
from digline.core.limits import meets, within
from digline.core.phrases import Phrase
from digline.core.verdicts import Verdict
from digline.report.pages.answer_pairs import question
from digline.report.pages.case_status import CaseStatus, CheckStatus
from digline.report.wording.case_wording import Section
from digline.report.wording.check_wording import is_unstable, remark, score_of

_TONES = {"fail": "worse", "errored": "unjudged", "improved": "not_worse", "excused": "loosened"}


class CheckRow(NamedTuple):
    """One check of one case. `outcome` is the comparison's, or without one, the verdict's own status."""

    name: str
    before: Verdict | None
    after: Verdict | None
    outcome: str
    moved: bool
    delta: AssertionDelta | None = None

    @classmethod
    def of(cls, delta: AssertionDelta, outcome: str) -> Self:
        if (
            outcome == "regressed" and delta.outcome != outcome
        ):  # as the evidence showed, and not the first answers
            delta = structs.replace(delta, outcome="regressed")
        moved = outcome != "unchanged" or bool(delta.delta)
        return cls(delta.assertion, delta.baseline, delta.current, outcome, moved, delta)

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
    status: CaseStatus

    @classmethod
    def of(
        cls, case: CaseResult, checks: Sequence[CheckRow], note: CaseNote, discounted: bool = False
    ) -> Self:
        marks = tuple([_mark(check) for check in checks])
        unjudged, suspended = case.errored or case.out_of_band, case.suspended is not None
        status = CaseStatus(
            note.group, marks, unjudged, suspended, case.canary, case.calibration is not None, discounted
        )
        return cls(case, checks, note, status)

    def only(self, identity: str) -> Self:
        """As if the case had that one check."""
        checks = [check for check in self.checks if check.identity == identity]
        return self._replace(checks=checks, status=self.status.only(identity))

    @property
    def notable_checks(self) -> Sequence[CheckRow]:
        return [check for check in self.checks if check.moved] or self.checks

    @property
    def sections(self) -> list[Section]:
        return self.status.sections

    @property
    def unstable(self) -> bool:
        return self.status.unstable

    @property
    def fails(self) -> bool:
        return self.status.fails

    @property
    def suspended_reason(self) -> str | None:
        return None if self.case.suspended == REDACTED else self.case.suspended

    @property
    def question(self) -> str | None:
        return question(self.case)

    @property
    def scores(self) -> str:
        """On one line, with no words: the checks that moved, or else all of them."""
        return " · ".join([f"{check.name} {_scores(check)}" for check in self.notable_checks])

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


def compared(delta: AssertionDelta) -> CheckRow:
    return CheckRow.of(delta, _outcome(delta))


def _outcome(delta: AssertionDelta) -> str:
    if delta.newly_failing:
        return "fail"
    if delta.excused and not delta.stops_the_gate:
        return "excused"
    if delta.unsteady:
        return "chance"
    return delta.outcome if delta.counted or delta.outcome == "errored" else "not_counted"


def _mark(check: CheckRow) -> CheckStatus:
    before, after, outcome = check.before, check.after, check.outcome
    return (
        check.identity,
        outcome,
        outcome != "unchanged" and check.stops_the_gate,
        is_unstable(after) or is_unstable(before),
        after is not None and after.status == "fail",
        check.delta is not None and check.delta.known_failure,
    )


def labelled(checks: Sequence[CheckRow], labels: Mapping[str, str]) -> Sequence[CheckRow]:
    return [each._replace(name=labels.get(each.identity, each.name)) for each in checks] if labels else checks


def alone(verdict: Verdict) -> CheckRow:
    outcome = "errored" if verdict.errored else verdict.status
    return CheckRow(verdict.name, None, verdict, outcome, not verdict.passed)


def telling_apart(
    rows: Iterable[Sequence[CheckRow]], settings: Mapping[str, Mapping[str, str]]
) -> dict[str, str]:
    """Labels, by identity, for checks that share a name: with the settings that differ, or a number."""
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
