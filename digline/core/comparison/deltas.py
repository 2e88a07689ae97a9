"""A run against its baseline, verdict by verdict."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, get_args

from msgspec import Struct

from digline.core.aggregates import coverage
from digline.core.answers import AnswerCounts, usually_fails
from digline.core.comparison.noise_floor import Floor, noise_floor
from digline.core.comparison.pairs import Pair, Scope, paired, pairs
from digline.core.comparison.rules import SuiteDelta, suite_deltas
from digline.core.comparison.setup_changes import (
    ArtifactDelta,
    ConfigDelta,
    Pins,
    artifact_deltas,
    config_deltas,
    pins,
)
from digline.core.document.run import CaseResult, Run
from digline.core.limits import at_precision, meets, within
from digline.core.verdicts import Verdict

DeltaOutcome = Literal["regressed", "improved", "unchanged", "new", "missing", "errored"]


class AssertionDelta(Struct, frozen=True, gc=False):
    """How one check of one case, or one aggregate, moved from the baseline."""

    case_id: str
    assertion: str
    scope: Scope
    current: Verdict | None
    baseline: Verdict | None
    canary: bool
    calibration: bool
    outcome: DeltaOutcome
    delta: float | None = None
    within_noise: bool = False
    denominator_moved: bool = False
    # Under the evidence gate.
    unsteady: bool = False  # its first answers moved, and the others do not bear that out
    answers: AnswerCounts | None = None  # if it got worse

    @property
    def floor(self) -> Floor | None:
        """How far it moves by itself. None where that had no say, as when it went from pass to fail."""
        now, before = self.current, self.baseline
        if now is None or before is None or now.status != before.status or self.unsteady or self.answers:
            return None
        return noise_floor(before, self.scope, now.floor_standard_errors)

    @property
    def counted(self) -> bool:
        """Whether it counts towards the verdict.

        A calibration measures the judge, and a moved denominator compares different cases.
        """
        return not (self.calibration or self.denominator_moved)

    @property
    def excused(self) -> bool:
        """Whether it passes, and would fail at the baseline's threshold."""
        now, before = self.current, self.baseline
        if now is None or before is None or now.score.score is None or now.threshold >= before.threshold:
            return False
        return self.counted and now.passed and not meets(now.score.score, before.threshold)

    @property
    def newly_failing(self) -> bool:
        """Whether it fails, and has nothing to be worse than."""
        return (
            self.counted
            and self.baseline is None
            and self.current is not None
            and self.current.status == "fail"
        )

    @property
    def known_failure(self) -> bool:
        """Whether an ordinary case fails this check, and did when the baseline was approved."""
        now, before = self.current, self.baseline
        if now is None or now.status != "fail" or before is None or not usually_fails(before):
            return False
        return self.scope == "case" and not (self.canary or self.calibration or self.answers)

    @property
    def fall(self) -> float:
        """How far it fell, over all its answers where the evidence gate found that."""
        return self.answers.fall if self.answers else -(self.delta or 0.0)

    @property
    def stops_the_gate(self) -> bool:
        return self.counted and (self.outcome == "regressed" or (self.canary and self.outcome == "improved"))


@dataclass(frozen=True, slots=True)
class Comparison:
    tenant: str
    suite: str
    config_changed: bool
    environment: str
    baseline_environment: str
    deltas: tuple[AssertionDelta, ...]
    artifact_deltas: tuple[ArtifactDelta, ...]
    target_config_deltas: tuple[ConfigDelta, ...]
    judge_config_deltas: tuple[ConfigDelta, ...]
    suite_deltas: tuple[SuiteDelta, ...]
    pins: Pins

    @property
    def moved(self) -> list[AssertionDelta]:
        """All but those whose score and status are exactly the baseline's."""
        return [
            delta for delta in self.deltas if delta.delta or delta.outcome != "unchanged" or delta.unsteady
        ]

    @property
    def notable(self) -> list[AssertionDelta]:
        """Those that moved, but for the many that stayed within their tolerance."""
        return [
            d for d in self.moved if d.outcome != "unchanged" or d.within_noise or d.unsteady or d.excused
        ]

    def of(self, outcome: DeltaOutcome) -> tuple[AssertionDelta, ...]:
        return tuple(delta for delta in self.deltas if delta.outcome == outcome and delta.counted)

    @property
    def regressed(self) -> tuple[AssertionDelta, ...]:
        return self.of("regressed")

    @property
    def errored(self) -> tuple[AssertionDelta, ...]:
        return self.of("errored")

    @property
    def has_regressions(self) -> bool:
        """Whether any verdict regressed. To gate, use `headline`, which knows what was not checked."""
        return bool(self.regressed)

    @property
    def counts(self) -> dict[DeltaOutcome, int]:
        found = Counter(delta.outcome for delta in self.deltas if delta.counted)
        return {outcome: found[outcome] for outcome in get_args(DeltaOutcome)}


def compare(run: Run, baseline: Run) -> Comparison:
    """Compare a run with its baseline, verdict by verdict.

    Verdicts pair by case id and by the check's identity. The result's `deltas` give each an outcome:
    "regressed", "improved", "unchanged", "new", "missing" or "errored". A move within the tolerance or the
    baseline's noise is unchanged, unless it goes from pass to fail or back. The result also has `counts`,
    `regressed`, `errored`, `of(outcome)`, and what changed in rules, files and settings.

    To gate on it, use `headline`: `has_regressions` ignores what could not be judged. Runs of different
    suites or tenants raise `Refusal`, as does a projection with anything but one from the same name table.

    >>> suite = Suite("northwind", "ci", "support", [Contains("14 days")], [Case("refund-time")])
    >>> baseline = execute(suite, lambda case: Response("14 days"), created_at="2026-03-01T09:00:00+00:00")
    >>> run = execute(suite, lambda case: Response("Soon"), created_at="2026-03-02T09:00:00+00:00")
    >>> [(delta.case_id, delta.outcome) for delta in compare(run, baseline).deltas]
    [('refund-time', 'regressed')]
    """
    cases = {case.case_id: case for case in (*baseline.results, *run.results)}
    deltas = []
    for scope, case_id, verdicts in pairs(run, baseline):
        deltas += _deltas(cases[case_id] if scope == "case" else None, verdicts)
    artifacts = artifact_deltas(run, baseline)
    return Comparison(
        tenant=run.tenant,
        suite=run.suite,
        config_changed=run.config_hash != baseline.config_hash,
        environment=run.environment,
        baseline_environment=baseline.environment,
        deltas=tuple(deltas),
        artifact_deltas=artifacts,
        target_config_deltas=config_deltas(run.target_config, baseline.target_config),
        judge_config_deltas=config_deltas(run.judge_config, baseline.judge_config),
        suite_deltas=suite_deltas(run, baseline),
        pins=pins(artifacts, run, baseline),
    )


def case_deltas(now: CaseResult | None, before: CaseResult | None) -> list[AssertionDelta]:
    """One case's part of `compare`."""
    return _deltas(now or before, paired(now.verdicts if now else (), before.verdicts if before else ()))


def _deltas(case: CaseResult | None, verdicts: Iterable[Pair]) -> list[AssertionDelta]:
    """The deltas of one case, or without a case, of the aggregates."""
    scope: Scope = "case" if case else "run"
    case_id, canary, calibration = (
        (case.case_id, case.canary, case.calibration is not None) if case else ("", False, False)
    )
    deltas = []
    for now, before in verdicts:
        verdict = now or before
        assert verdict is not None
        movement = _movement(scope, now, before)
        deltas.append(
            AssertionDelta(case_id, verdict.score.name, scope, now, before, canary, calibration, *movement)
        )
    return deltas


def _movement(
    scope: Scope, now: Verdict | None, before: Verdict | None
) -> tuple[DeltaOutcome, float | None, bool, bool]:
    """The last four fields of a delta. The first rule that applies decides."""
    if now is None or before is None:
        return "new" if now else "missing", None, False, False
    score, earlier = now.score.score, before.score.score
    if score is None or earlier is None:
        return "errored", None, False, False
    delta = 0.0 if score == earlier else at_precision(score - earlier)
    direction: DeltaOutcome = "regressed" if delta < 0 else "improved"
    recounted = scope == "run" and _denominator_moved(now, before)
    if now.status != before.status:
        # Falling below the threshold gates whatever was counted. Rising above it may be an artefact.
        return "improved" if now.passed else "regressed", delta, False, recounted and now.passed
    if recounted:
        return direction, delta, False, True
    if within(abs(delta), now.tolerance):
        return "unchanged", delta, False, False
    if (floor := noise_floor(before, scope, now.floor_standard_errors)) and floor.covers(score):
        return "unchanged", delta, True, False
    return direction, delta, False, False


def _denominator_moved(now: Verdict, before: Verdict) -> bool:
    new, old = coverage(now.score.metadata), coverage(before.score.metadata)
    return new is not None and old is not None and new[0] != old[0] and new[1] == old[1]
