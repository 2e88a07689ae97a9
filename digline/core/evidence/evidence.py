"""What weighing a run against the baseline's record finds."""

from dataclasses import replace
from typing import NamedTuple

from msgspec import Struct, structs

from digline.core.answers import AnswerCounts
from digline.core.comparison.deltas import AssertionDelta, Comparison
from digline.core.perimeter.projection import Minter
from digline.core.verdicts import Verdict


class Fall(Struct, frozen=True):
    """A fall of one check over many cases, beyond chance. `then` and `now` are pass rates, or mean scores."""

    check: str  # its identity
    name: str
    graded: bool
    cases: int
    then: float
    now: float
    member: str = ""  # the id of one case, if these are a group or share a label
    by_label: bool = False
    group: str = ""  # its name, where that is known


class EvidenceSummary(Struct, frozen=True):
    """Numbers and flags only, so it is safe to cache, and to show to anyone."""

    calls: int  # answers from the application
    whole_fell: bool = False
    fallen_groups: int = 0
    calls_fail: bool = False  # more often than in the record
    undecided: int = 0  # cases that would have to be asked again
    recovered: int = 0  # cases that did worse at first, and not when they were asked again
    unsteady: int = 0
    better: bool = False
    thin_cases: int = 0  # those with fewer than five answers in the record
    asked_again: bool = True  # or this gate did not make the run
    detectable: float | None = None  # a fall of the pass rate that would be caught four times in five

    @property
    def fell(self) -> bool:
        return self.whole_fell or bool(self.fallen_groups) or self.calls_fail

    @property
    def rate_holds(self) -> bool:
        return self.asked_again and not self.thin_cases


class Evidence(Struct, frozen=True):
    """`worse` has the identities of the checks on which each case got worse."""

    summary: EvidenceSummary
    worse: dict[str, tuple[str, ...]]
    falls: tuple[Fall, ...]
    noisy: frozenset[str]  # the checks whose answers vary

    def decided(self, delta: AssertionDelta) -> AssertionDelta:
        """A delta goes by the first answers. This is the same one as all the answers show it."""
        now, before = delta.current, delta.baseline
        if delta.outcome == "unchanged" and delta.case_id not in self.worse:
            return delta
        if now is None or before is None or delta.canary or delta.outcome == "errored" or not delta.counted:
            return delta
        if delta.scope == "case" and now.assertion_id in self.worse.get(delta.case_id, ()):
            return structs.replace(
                delta, outcome="regressed", within_noise=False, answers=AnswerCounts.of(now, before)
            )
        if delta.outcome == "unchanged" or self._stands(delta, now, before):
            return delta
        return structs.replace(delta, outcome="unchanged", within_noise=True, unsteady=True)

    def projected(self, mint: Minter) -> "Evidence":
        """With tokens in the place of names."""
        falls = (
            structs.replace(
                each,
                name=mint("check", each.name),
                member=each.member and mint("case", each.member),
                group=each.group and mint("group", each.group),
            )
            for each in self.falls
        )
        worse = dict(sorted((mint("case", id), checks) for id, checks in self.worse.items()))
        return structs.replace(self, worse=worse, falls=tuple(falls))

    def _stands(self, delta: AssertionDelta, now: Verdict, before: Verdict) -> bool:
        if delta.scope == "case":
            if delta.outcome != "improved":
                return False
            rise = -AnswerCounts.of(now, before).fall
            return self.summary.better and rise > 0.5 if now.assertion_id in self.noisy else rise > 0
        if delta.outcome == "improved":
            return self.summary.better or not self.noisy
        # No test speaks for a measure that fell below its mark over other cases than the baseline's.
        recounted = now.score.metadata.get("considered") != before.score.metadata.get("considered")
        return bool(self.worse or self.falls) or (
            now.status != before.status and (recounted or not self.noisy)
        )


class Doubt(NamedTuple):
    """How many more answers to ask a case for now, and how many it may take in all."""

    now: int
    at_most: int


def decided(comparison: Comparison, evidence: Evidence | None) -> Comparison:
    """The comparison as the evidence shows it, if that decides. Every surface then words it as any other."""
    return (
        replace(comparison, deltas=tuple(map(evidence.decided, comparison.deltas)))
        if evidence
        else comparison
    )
