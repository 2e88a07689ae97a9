"""The verdict on a run, and its exit code.

A headline holds numbers and flags only. That makes it safe to index, and to show to anyone.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from digline.core.comparison.coverage import lost_cases, scored_cases
from digline.core.comparison.deltas import AssertionDelta, Comparison, Outcome
from digline.core.comparison.noise_floor import on_the_line
from digline.core.comparison.setup_changes import CHANGES
from digline.core.document.parts import SystemConfig
from digline.core.document.run import Run
from digline.core.evidence.findings import EvidenceSummary
from digline.core.gate.policy import MAY_LOSE
from digline.core.limits import within
from digline.core.perimeter.redaction import redact_config
from digline.core.verdicts import MISNAMED, UNRECONCILED, Verdict

EXIT_OK, EXIT_WORSE, EXIT_UNJUDGED = 0, 1, 2

State = Literal["worse", "unjudged", "loosened", "not_worse", "no_baseline"]
Cause = Literal[
    "unjudged",
    "scale_lost",
    "pinned_drifted",
    "pinned_lost",
    "nothing_judged",
    "aggregate_unjudged",
    "nothing_paired",
    "coverage_lost",
]
Caution = Literal[
    "rules_loosened",
    "cases_lost",
    "cases_edited",
    "code_changed",
    "other_environment",
    "behind_baseline",
    "pins_withdrawn",
]


@dataclass(frozen=True, slots=True)
class Headline:
    # Of the run alone.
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

    # Against the baseline.
    compared: bool = False
    counts: dict[Outcome, int] = field(default_factory=dict)
    worse_cases: int = 0
    worse_measures: int = 0
    better_cases: int = 0
    new_cases: int = 0
    newly_failing_cases: int = 0  # on a check for which the baseline has no verdict
    dropped_cases: int = 0
    moved_canaries: int = 0
    within_noise: int = 0
    denominator_moved: int = 0
    nothing_paired: bool = False
    reference_unjudged: int = 0
    reference_unreconciled: int = 0
    config_changed: bool = False
    loosened_rules: int = 0
    excused_checks: int = 0  # they pass, and would fail at the baseline's thresholds
    excused_cases: int = 0  # those of `passing_cases` that owe it to such a check
    artifacts_changed: bool = False
    target_config_changed: bool = False
    judge_config_changed: bool = False
    pinned_drifted: int = 0
    pinned_lost: int = 0
    pinned_unchecked: int = 0
    pinned_unreferenced: int = 0
    pinned_withdrawn: int = 0
    scored_in_baseline: int = 0
    lost_cases: int = 0  # of those, the ones that this run did not try
    respelt_cases: int = 0  # lost to an id that differs only in letter case or spacing
    known_failures: int = 0  # cases that fail a check here, as they did in the baseline
    other_environment: bool = False

    # From the records beside the two runs.
    edited_cases: int = 0
    changed_code: int = 0
    disclosure_changed: bool = False
    edits_unknown: bool = False
    behind_baseline: bool = False

    # By the policy. Under the evidence gate, `worse_cases` counts only what the ordinary rules decide.
    may_lose: float = MAY_LOSE
    evidence: EvidenceSummary | None = None
    fallen_cases: int = 0  # all that got worse by more than chance, where the test found a fall
    overridden: tuple[str, ...] = ()  # the choices that this call took out of the policy's hands

    @property
    def worse(self) -> bool:
        return bool(self.worse_cases or self.worse_measures or self.fell)

    @property
    def fell(self) -> bool:
        """Whether the evidence gate decides, and its test found a fall."""
        return self.evidence is not None and self.evidence.fell

    @property
    def coverage_lost(self) -> bool:
        """One lost case is allowed under any share but zero, however small the suite."""
        if self.may_lose == 0:
            return self.lost_cases > 0
        return self.lost_cases > 1 and not within(self.lost_cases / self.scored_in_baseline, self.may_lose)

    @property
    def cautions(self) -> list[Caution]:
        """What a person should look at before trusting the verdict. None moves the exit code or the state."""
        found: dict[Caution, int] = {
            "rules_loosened": self.loosened_rules,
            "cases_lost": self.lost_cases and not self.coverage_lost,
            "cases_edited": self.edited_cases,
            "code_changed": self.changed_code or self.disclosure_changed,
            "other_environment": self.other_environment,
            "behind_baseline": self.behind_baseline,
            "pins_withdrawn": self.pinned_withdrawn,
        }
        return [caution for caution, present in found.items() if present]

    @property
    def tone(self) -> State:
        return tone_of(self.state, self.cautions)

    @property
    def unjudged_causes(self) -> list[Cause]:
        found: dict[Cause, int] = {
            "unjudged": self.unjudged or self.reference_unjudged,
            "scale_lost": self.out_of_band,
            "pinned_drifted": self.pinned_drifted,
            "pinned_lost": self.pinned_lost,
            "nothing_judged": self.nothing_judged,
            "aggregate_unjudged": self.unjudged_measures and not (self.unjudged or self.nothing_judged),
            "nothing_paired": self.nothing_paired,
            "coverage_lost": self.coverage_lost,
        }
        return [cause for cause, present in found.items() if present]

    @property
    def exit_code(self) -> int:
        if self.worse or self.moved_canaries:
            return EXIT_WORSE
        return EXIT_UNJUDGED if self.unjudged_causes else EXIT_OK

    @property
    def state(self) -> State:
        if self.exit_code:
            return "worse" if self.exit_code == EXIT_WORSE else "unjudged"
        if not self.compared:
            return "no_baseline"
        return "loosened" if self.loosened_rules else "not_worse"

    @property
    def asked_cases(self) -> int:
        return self.passing_cases + self.failing_cases + self.unjudged

    @property
    def pass_rate(self) -> float | None:
        """The share of cases that pass every check. Neither an error nor a lowered threshold raises it."""
        return (self.passing_cases - self.excused_cases) / self.asked_cases if self.asked_cases else None


def headline(comparison: Comparison | None, run: Run, baseline: Run | None) -> Headline:
    """Sum up a run and its comparison as the gate does: a `state`, an `exit_code` and counts.

    - Exit 1, "worse": a check or an aggregate regressed, or a canary moved either way.
    - Exit 2, "unjudged": otherwise, something could not be judged, a calibration is out of its range, a
      pinned file changed or over a tenth of the baseline's cases were not tried.
      `unjudged_causes` says which.
    - Exit 0: "not_worse", or "loosened" if a rule is looser than the baseline's.

    This goes by the default policy, and knows only what the two documents hold.

    To read a run alone, pass None for `comparison` and `baseline`. It then never exits 1, even if checks
    fail, and its state at exit 0 is "no_baseline".

    >>> suite = Suite("northwind", "ci", "support", [Contains("14 days")], [Case("refund-time")])
    >>> baseline = execute(suite, lambda case: Response("14 days"), created_at="2026-03-01T09:00:00+00:00")
    >>> run = execute(suite, lambda case: Response("Soon"), created_at="2026-03-02T09:00:00+00:00")
    >>> summary = headline(compare(run, baseline), run, baseline)
    >>> summary.state, summary.exit_code
    ('worse', 1)
    """
    alone = _headline_alone(run)
    if comparison is None or baseline is None:
        return alone
    moved = comparison.moved
    # Most moves are within the tolerance, and count for nothing below.
    notable = (d for d in moved if d.outcome != "unchanged" or d.within_noise or d.excused)
    counted = [delta for delta in notable if delta.counted]
    of_cases = [delta for delta in counted if delta.scope == "case"]
    now, before = ({case.case_id for case in side.results} for side in (run, baseline))
    canaries = {delta.case_id for delta in of_cases if delta.canary and delta.stops_the_gate}
    excused = {delta.case_id for delta in of_cases if delta.excused}
    pins, lost = comparison.pins, lost_cases(run, baseline)

    def having(outcome: Outcome) -> set[str]:
        return {delta.case_id for delta in of_cases if delta.outcome == outcome}

    return replace(
        alone,
        compared=True,
        counts=comparison.counts,
        worse_cases=len(having("regressed")),
        worse_measures=sum(d.outcome == "regressed" for d in counted if d.scope == "run"),
        better_cases=len(having("improved") - having("regressed") - having("errored") - canaries - excused),
        new_cases=len(now - before),
        newly_failing_cases=len({delta.case_id for delta in of_cases if delta.newly_failing}),
        dropped_cases=len(before - now),
        moved_canaries=len(canaries),
        within_noise=sum(delta.within_noise for delta in counted),
        denominator_moved=sum(delta.denominator_moved for delta in moved),
        nothing_paired=not alone.nothing_judged and not any(map(_pairs_an_ordinary_case, comparison.deltas)),
        reference_unjudged=sum(bool(d.current and d.baseline and d.baseline.errored) for d in counted),
        reference_unreconciled=sum(verdict.marked(UNRECONCILED) for verdict in errors_in(baseline)),
        config_changed=comparison.config_changed,
        loosened_rules=len({r.assertion_id for r in comparison.suite_deltas if r.direction == "loosened"}),
        excused_checks=sum(delta.excused for delta in counted),
        excused_cases=sum(c.case_id in excused and c.passes for c in run.results),
        artifacts_changed=any(d.outcome in CHANGES for d in comparison.artifact_deltas),
        target_config_changed=any(d.outcome in CHANGES for d in comparison.target_config_deltas),
        judge_config_changed=any(d.outcome in CHANGES for d in comparison.judge_config_deltas),
        pinned_drifted=len(pins.drifted),
        pinned_lost=len(pins.lost),
        pinned_unchecked=len(pins.unchecked),
        pinned_unreferenced=len(pins.unreferenced),
        pinned_withdrawn=len(pins.withdrawn),
        scored_in_baseline=len(scored_cases(baseline)),
        lost_cases=len(lost),
        respelt_cases=sum(case.respelt is not None for case in lost),
        known_failures=len({delta.case_id for delta in comparison.deltas if delta.known_failure}),
        other_environment=run.environment != baseline.environment,
    )


def tone_of(state: State, cautions: Sequence[Caution]) -> State:
    """The state whose colour it takes: any caution turns green to the amber of loosened rules."""
    return "loosened" if state == "not_worse" and cautions else state


def echoes(config: SystemConfig) -> bool:
    """Whether the endpoint only repeated the model that was asked for, and so identified nothing."""
    answered = config.values.get("resolved_model")
    return answered is not None and answered == config.values.get("model")


def _pairs_an_ordinary_case(delta: AssertionDelta) -> bool:
    return bool(
        delta.scope == "case" and delta.counted and not delta.canary and delta.current and delta.baseline
    )


def errors_in(run: Run) -> list[Verdict]:
    return [verdict for verdict in run.verdicts() if verdict.status == "error"]


def _headline_alone(run: Run) -> Headline:
    errors = errors_in(run)
    sound = [case for case in run.results if not case.errored] if errors else run.results
    judged = [case for case in sound if case.ordinary and case.verdicts]
    passing = sum(case.passes for case in judged)
    sampled = [v for case in run.results if not case.calibration for v in case.verdicts if v.score.samples]
    return Headline(
        cases=len(run.results),
        checks=sum(len(case.verdicts) for case in run.results),
        passing_cases=passing,
        failing_cases=len(judged) - passing,
        unjudged=len(run.results) - len(sound),
        unjudged_measures=sum(verdict.errored for verdict in run.aggregate),
        suspended=sum(case.suspended is not None for case in run.results),
        out_of_band=sum(case.out_of_band for case in run.results),
        on_the_line=sum(map(on_the_line, (*sampled, *run.aggregate))),
        misnamed=sum(verdict.marked(MISNAMED) for verdict in errors),
        unreconciled=sum(verdict.marked(UNRECONCILED) for verdict in errors),
        modules_unchecked=None if run.modules_unchecked is None else len(run.modules_unchecked),
        nothing_judged=run.nothing_judged,
        rejudged=run.rejudged_from is not None,
        target_echoed=echoes(redact_config(run.target_config)),
    )
