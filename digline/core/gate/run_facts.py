"""What the house gets beside a projection, so that its gate agrees with the owner's. It holds no name."""

from typing import Literal, Self

from msgspec import Struct
from msgspec.structs import replace

from digline.core.comparison.edits import Source
from digline.core.evidence.evidence import Evidence
from digline.core.findings.finding import Finding
from digline.core.gate.verdict import Coverage, EditCounts, RunVerdict
from digline.core.policy import Policy


class OwnersPolicy(Struct, frozen=True):
    """The policy as the API gives it, and as the house keeps it. A later release may add to it."""

    policy_version: Literal[1]
    policy: Policy


class OwnersCounts(Struct, frozen=True):
    """The counts of a verdict that only the clear documents and their records give."""

    edited_cases: int
    changed_code: int
    disclosure_changed: bool
    edits_unknown: bool
    respelt_cases: int
    artifacts_changed: bool
    pinned_drifted: int
    pinned_lost: int
    pinned_unchecked: int
    behind_baseline: bool = False
    rules_moved: bool = False
    sources: tuple[Source, ...] = ()
    coverage: Coverage | None = None  # a projection does not show which cases were erased
    carried: int = 0
    checks_accepted: bool = False

    @classmethod
    def of(cls, verdict: RunVerdict) -> Self:
        edits, pins = verdict.edits, verdict.pins
        return cls(
            edits.cases,
            edits.code,
            edits.disclosure,
            edits.unknown,
            verdict.coverage.respelt_cases,
            verdict.setup.artifacts,
            pins.drifted,
            pins.lost,
            pins.unchecked,
            edits.behind,
            edits.proposes,
            edits.sources,
            verdict.coverage,
            edits.carried,
            edits.checks_accepted,
        )

    def applied_to(self, verdict: RunVerdict) -> RunVerdict:
        return replace(
            verdict,
            edits=EditCounts(
                self.edited_cases,
                self.changed_code,
                self.disclosure_changed,
                self.edits_unknown,
                self.behind_baseline,
                self.rules_moved,
                self.sources,
                self.carried,
                self.checks_accepted,
            ),
            coverage=self.coverage or replace(verdict.coverage, respelt_cases=self.respelt_cases),
            setup=replace(verdict.setup, artifacts=self.artifacts_changed),
            pins=replace(
                verdict.pins,
                drifted=self.pinned_drifted,
                lost=self.pinned_lost,
                unchecked=self.pinned_unchecked,
            ),
        )


class RunFacts(Struct, frozen=True):
    """A file of facts. `exit_code` and `counts` hold against the baseline `baseline_key` alone."""

    facts_version: Literal[1]
    run_key: str
    baseline_key: str | None
    exit_code: int
    policy: Policy
    commit_tied: bool  # whether the application that answered is known to be the commit's
    counts: OwnersCounts
    findings: tuple[Finding, ...] = ()  # under tokens


class ServedFacts(RunFacts, frozen=True, kw_only=True):
    """The facts as the API gives them: with the owner's verdict, and its evidence under tokens."""

    verdict: RunVerdict
    evidence: Evidence | None
