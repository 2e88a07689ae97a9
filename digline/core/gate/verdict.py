"""The verdict on a run, with its state and exit code.

It holds numbers and flags only. That makes it safe to cache, and to show to anyone.
"""

from typing import Literal

from msgspec import Struct

from digline.core.comparison.deltas import DeltaOutcome
from digline.core.comparison.edits import Source
from digline.core.evidence.evidence import EvidenceSummary
from digline.core.limits import within
from digline.core.policy import DEFAULT_POLICY, Policy

EXIT_OK, EXIT_WORSE, EXIT_UNJUDGED = 0, 1, 2

VerdictState = Literal["worse", "unjudged", "loosened", "not_worse", "no_baseline"]
# A lost one was approved, and its file is gone. A damaged one, or its policy, cannot be read.
BaselineStatus = Literal["present", "none", "lost", "damaged"]
Cause = Literal[
    "baseline_lost",
    "baseline_damaged",
    "unjudged",
    "scale_lost",
    "pinned_drifted",
    "pinned_lost",
    "pinned_unchecked",
    "nothing_judged",
    "aggregate_unjudged",
    "nothing_paired",
    "coverage_lost",
    "undecided",
]
Caution = Literal[
    "rules_loosened",
    "cases_lost",
    "cases_edited",
    "code_changed",
    "other_environment",
    "behind_baseline",
    "pins_withdrawn",
    "rules_moved",
    "new_failures",
    "drift",
    "partly_drift",
    "inherited",
    "gain_lost",
    "accepted",
]
DRIFTS = frozenset({"drift", "partly_drift"})  # the cautions that say that the model has changed


class RunCounts(Struct, frozen=True):
    """The counts of the run alone."""

    cases: int
    checks: int
    passing_cases: int
    failing_cases: int
    unjudged: int
    unjudged_measures: int
    suspended: int
    out_of_band: int
    on_the_line: int
    misnamed: int
    unreconciled: int
    modules_unchecked: int | None
    nothing_judged: bool
    rejudged: bool
    target_echoed: bool

    @property
    def asked_cases(self) -> int:
        return self.passing_cases + self.failing_cases + self.unjudged


class Moves(Struct, frozen=True):
    """What got worse or better than in the baseline."""

    worse_cases: int = 0
    worse_measures: int = 0
    better_cases: int = 0
    moved_canaries: int = 0
    within_noise: int = 0
    denominator_moved: int = 0
    known_failures: int = 0  # cases that fail a check here, as they did in the baseline
    discounted_cases: int = 0  # worse than the baseline, and no worse than a control or an acceptance


class Coverage(Struct, frozen=True):
    """How far the run and the baseline have results for the same cases."""

    scored_in_baseline: int = 0
    lost_cases: int = 0  # of those, the ones that this run did not try
    respelt_cases: int = 0  # lost to an id that differs only in letter case or spacing
    dropped_cases: int = 0
    new_cases: int = 0
    newly_failing_cases: int = 0  # on a check for which the baseline has no verdict
    nothing_paired: bool = False
    reference_unjudged: int = 0
    reference_unreconciled: int = 0
    new_failures: int = 0  # new cases that fail


class RuleChanges(Struct, frozen=True):
    """How the rules differ from the baseline's."""

    changed: bool = False
    loosened: int = 0
    excused_checks: int = 0  # they pass, and would fail at the baseline's thresholds
    excused_cases: int = 0  # the passing cases that owe it to such a check
    redefined: int = 0  # of the loosened, those that only count as that, since nothing compares them


class SetupChanges(Struct, frozen=True):
    """Which parts of the set-up differ from the baseline's."""

    artifacts: bool = False
    target: bool = False
    judge: bool = False
    environment: bool = False


class PinCounts(Struct, frozen=True):
    """The pinned files, by what became of them."""

    drifted: int = 0
    lost: int = 0
    unchecked: int = 0
    unreferenced: int = 0
    withdrawn: int = 0


class EditCounts(Struct, frozen=True):
    """The edits that only the records beside the two runs show."""

    cases: int = 0
    code: int = 0
    disclosure: bool = False
    unknown: bool = False
    behind: bool = False
    proposes: bool = False
    sources: tuple[Source, ...] = ()
    carried: int = 0
    checks_accepted: bool = False


class Tally(Struct, frozen=True):
    """The part of a verdict that the house gets when it sees only counts.

    Each count is of cases, so the code under test cannot make one larger than the suite.
    """

    state: VerdictState
    exit_code: int
    unjudged_causes: tuple[Cause, ...]
    cautions: tuple[Caution, ...]
    cases: int
    passing_cases: int
    failing_cases: int
    unjudged: int
    worse_cases: int
    better_cases: int
    fell: bool = False  # beyond single cases
    thin_record: bool = False
    carried: bool = False  # it has answers of an earlier run of the same files
    checks_accepted: bool = False  # those of `rules_moved`, with a trial of its change


class RunVerdict(Struct, frozen=True):
    """Whether a run is worse than its baseline. Without a baseline, the parts that compare are empty."""

    baseline: BaselineStatus
    run: RunCounts
    counts: dict[DeltaOutcome, int] = {}  # of the checks' verdicts
    moves: Moves = Moves()
    coverage: Coverage = Coverage()
    rules: RuleChanges = RuleChanges()
    setup: SetupChanges = SetupChanges()
    pins: PinCounts = PinCounts()
    edits: EditCounts = EditCounts()
    policy: Policy = DEFAULT_POLICY  # the one in force for this call
    overridden: tuple[str, ...] = ()  # the choices that this call took out of the owner's hands
    evidence: EvidenceSummary | None = None  # where the evidence gate decides
    stopped_by_rules: bool = False  # check by check, whichever gate decides

    @property
    def exit_code(self) -> int:
        if self.worse or self.moves.moved_canaries:
            return EXIT_WORSE
        return EXIT_UNJUDGED if self.unjudged_causes else EXIT_OK

    @property
    def state(self) -> VerdictState:
        if self.exit_code:
            return "worse" if self.exit_code == EXIT_WORSE else "unjudged"
        if self.baseline == "none":
            return "no_baseline"
        return "loosened" if self.rules.loosened else "not_worse"

    @property
    def unjudged_causes(self) -> list[Cause]:
        run = self.run
        found: dict[Cause, int] = {
            "baseline_lost": self.baseline == "lost",
            "baseline_damaged": self.baseline == "damaged",
            "unjudged": run.unjudged or self.coverage.reference_unjudged,
            "scale_lost": run.out_of_band,
            "pinned_drifted": self.pins.drifted,
            "pinned_lost": self.pins.lost,
            "pinned_unchecked": self.pins.unchecked,
            "nothing_judged": run.nothing_judged,
            "aggregate_unjudged": run.unjudged_measures and not (run.unjudged or run.nothing_judged),
            "nothing_paired": self.coverage.nothing_paired,
            "coverage_lost": self.coverage_lost,
            "undecided": bool(self.evidence and self.evidence.undecided and not self.worse),
        }
        return [cause for cause, present in found.items() if present]

    @property
    def cautions(self) -> list[Caution]:
        """What a person should look at before trusting the verdict. None moves the exit code or the state."""
        found: dict[Caution, int] = {
            "rules_loosened": self.rules.loosened,
            "cases_lost": self.coverage.lost_cases and not self.coverage_lost,
            "cases_edited": self.edits.cases,
            "code_changed": self.edits.code or self.edits.disclosure,
            "other_environment": self.setup.environment,
            "behind_baseline": self.edits.behind,
            "pins_withdrawn": self.pins.withdrawn,
            "rules_moved": self.edits.proposes,
            "new_failures": self.coverage.new_failures,
        }
        return [*(caution for caution, present in found.items() if present), *self.edits.sources]

    @property
    def tone(self) -> VerdictState:
        return tone_of(self)

    @property
    def worse(self) -> bool:
        return bool(self.moves.worse_cases or self.moves.worse_measures or self.fell)

    @property
    def fell(self) -> bool:
        """Whether the evidence gate found a fall beyond single cases."""
        return self.evidence is not None and self.evidence.fell

    @property
    def better(self) -> bool:
        """Whether it passes, and is better than chance explains."""
        return not self.exit_code and bool(
            self.evidence and (self.evidence.better or self.moves.better_cases)
        )

    @property
    def passes_as_accepted(self) -> bool:
        """Whether it passes, and all in it that called for a decision has been accepted."""
        edits = self.edits
        return not self.exit_code and (
            edits.checks_accepted if edits.proposes else "accepted" in edits.sources
        )

    @property
    def rules_exit_code(self) -> int:
        """The exit code check by check, whichever gate decides."""
        if self.stopped_by_rules:
            return EXIT_WORSE
        return EXIT_UNJUDGED if set(self.unjudged_causes) - {"undecided"} else EXIT_OK

    @property
    def baseline_unreadable(self) -> bool:
        return self.baseline in ("lost", "damaged")

    @property
    def coverage_lost(self) -> bool:
        """Whether too many cases were lost. One is allowed under any share but zero, in any suite."""
        lost, may_lose = self.coverage.lost_cases, self.policy.may_lose
        if may_lose == 0:
            return lost > 0
        return lost > 1 and not within(lost / self.coverage.scored_in_baseline, may_lose)

    @property
    def pass_rate(self) -> float | None:
        """The share of cases that pass every check. Neither an error nor a lowered threshold raises it."""
        asked = self.run.asked_cases
        return (self.run.passing_cases - self.rules.excused_cases) / asked if asked else None

    @property
    def tally(self) -> Tally | None:
        """The few fields that the house always gets. There are none while the baseline cannot be read."""
        if self.baseline_unreadable:
            return None
        return Tally(
            self.state,
            self.exit_code,
            tuple(self.unjudged_causes),
            tuple(self.cautions),
            self.run.cases,
            self.run.passing_cases,
            self.run.failing_cases,
            self.run.unjudged,
            self.moves.worse_cases,
            self.moves.better_cases,
            self.fell,
            bool(self.evidence and self.evidence.thin_cases),
            bool(self.edits.carried),
            self.edits.checks_accepted,
        )


def tone_of(verdict: RunVerdict | Tally) -> VerdictState:
    """The state whose colour a verdict takes: any caution turns green to the amber of loosened rules."""
    return "loosened" if verdict.state == "not_worse" and verdict.cautions else verdict.state
