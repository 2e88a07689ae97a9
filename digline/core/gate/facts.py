"""What `explain` states. No type here can hold a reason or an answer, and none computes anything new."""

from collections.abc import Iterator
from dataclasses import dataclass
from operator import itemgetter
from typing import Literal, get_args

from msgspec import Struct

from digline.core.answers import AnswerCounts
from digline.core.comparison.deltas import AssertionDelta, Comparison
from digline.core.comparison.noise_floor import Floor
from digline.core.comparison.pairs import Scope, verdict_lists
from digline.core.comparison.rules import Direction, Expansion, MovedRule, Redefinition
from digline.core.comparison.setup_changes import SettingChange
from digline.core.comparison.shape import Shape, shapes
from digline.core.document.parts import ConfigValue, SystemConfig
from digline.core.document.run import Run
from digline.core.gate.judgement import Judgement
from digline.core.gate.verdict import RunVerdict
from digline.core.verdicts import Verdict

TallyKind = Literal[
    "unreconciled",
    "reference_unreconciled",
    "misnamed",
    "calibration",
    "cases",
    "checks",
    "unjudged",
    "suspended",
    "denominator_moved",
    "within_noise",
    "on_the_line",
    "suite_config",
    "comparability",
    "rejudged",
    "canary",
    "echoed",
    "shape",
    "lost_cases",
    "edited_cases",
    "changed_code",
    "disclosure_changed",
    "other_environment",
]
SettingKind = Literal["rule", "artifact", "target", "judge"]
# In the order in which they are read.
CheckKind = Literal[
    "regressed", "failing", "errored", "suspended", "new", "missing", "improved", "within_noise", "unchanged"
]


@dataclass(frozen=True, slots=True)
class TallyFact:
    kind: TallyKind
    count: int = 0
    state: bool | None = None
    shape: Shape | None = None


@dataclass(frozen=True, slots=True)
class SettingFact:
    """A rule, file or setting that changed. Without a baseline it was only in place, with no `outcome`."""

    kind: SettingKind
    name: str
    outcome: SettingChange | None = None
    before: ConfigValue = None
    after: ConfigValue = None
    withheld: bool = False
    added: int = 0
    removed: int = 0
    field: str = ""
    direction: Direction = ""
    expansion: Expansion = ""


class CheckFact(Struct, frozen=True, gc=False):
    kind: CheckKind
    scope: Scope
    case_id: str
    assertion: str = ""
    assertion_id: str = ""
    before: float | None = None
    after: float | None = None
    delta: float | None = None
    threshold: float | None = None
    floor: Floor | None = None
    before_samples: tuple[float, ...] = ()
    denominator_moved: bool = False
    answers: AnswerCounts | None = None


Fact = TallyFact | SettingFact | CheckFact | Redefinition
_PLACES = {kind: place for place, kind in enumerate(get_args(CheckKind))}


def facts(judgement: Judgement, *, for_people: bool = False, briefly: bool = False) -> list[Fact]:
    """The tallies, then what differed in the set-up, then the checks. People get a redefinition as one.

    `briefly` leaves out the moves within a tolerance, of which a cost or a time makes one for each case.
    """
    run, comparison = judgement.run, judgement.comparison
    found: list[Fact] = [*_tallies(judgement.verdict)]
    checks = [CheckFact("suspended", "case", c.case_id) for c in run.results if c.suspended is not None]
    if comparison and judgement.baseline:
        found += [TallyFact("shape", shape=shape) for shape in shapes(run, judgement.baseline)]
        found += changed_settings(comparison)
        found += map(_rule, judgement.moved_rules if for_people else comparison.suite_deltas)
        moved = comparison.notable if briefly else comparison.moved
        checks += [moved_check(delta) for delta in moved if not delta.calibration]
    else:
        found += _settings_in_place(run)
        checks += _checks_not_passing(run)
    return found + sorted(checks, key=_section)


def _section(fact: CheckFact) -> tuple[int, float]:
    """Where the evidence gate found falls, the largest comes first."""
    return _PLACES["unchanged" if fact.kind == "within_noise" else fact.kind], -(
        fact.answers.fall if fact.answers else 0
    )


def _tallies(verdict: RunVerdict) -> Iterator[TallyFact]:
    def counted(kind: TallyKind, count: int) -> list[TallyFact]:
        return [TallyFact(kind, count)] if count else []

    def flagged(kind: TallyKind, state: bool) -> list[TallyFact]:
        return [TallyFact(kind, state=True)] if state else []

    yield from counted("unreconciled", verdict.run.unreconciled)
    yield from counted("reference_unreconciled", verdict.coverage.reference_unreconciled)
    yield from counted("misnamed", verdict.run.misnamed)
    yield from counted("calibration", verdict.run.out_of_band)
    yield from flagged("comparability", verdict.setup.judge)
    yield TallyFact("cases", verdict.run.cases)
    yield TallyFact("checks", verdict.run.checks)
    yield TallyFact("unjudged", verdict.run.unjudged)
    yield TallyFact("suspended", verdict.run.suspended)
    yield from counted("lost_cases", verdict.coverage.lost_cases)
    yield from counted("edited_cases", verdict.edits.cases)
    yield from counted("changed_code", verdict.edits.code)
    yield from counted("disclosure_changed", int(verdict.edits.disclosure))
    yield from flagged("other_environment", verdict.setup.environment)
    yield from counted("on_the_line", verdict.run.on_the_line)
    yield from counted("denominator_moved", verdict.moves.denominator_moved)
    yield from counted("within_noise", verdict.moves.within_noise)
    if verdict.baseline == "present":
        yield TallyFact("suite_config", state=verdict.rules.changed)
    yield from flagged("rejudged", verdict.run.rejudged)
    yield from flagged("canary", bool(verdict.moves.moved_canaries))
    yield from flagged("echoed", verdict.run.target_echoed)


def changed_settings(comparison: Comparison) -> Iterator[SettingFact]:
    for file in comparison.artifact_deltas:
        if file.outcome != "same":
            signs = [line[0] for line in file.changed_lines()]
            added, removed = signs.count("+"), signs.count("-")
            yield SettingFact("artifact", file.path, file.outcome, None, None, file.withheld, added, removed)
    sides: tuple[SettingKind, SettingKind] = ("target", "judge")
    for kind, deltas in zip(
        sides, (comparison.target_config_deltas, comparison.judge_config_deltas), strict=True
    ):
        for d in deltas:
            if d.outcome != "same":
                yield SettingFact(kind, d.field, d.outcome, d.before, d.after, d.withheld)


def _rule(rule: MovedRule) -> Fact:
    if isinstance(rule, Redefinition):
        return rule
    return SettingFact(
        "rule",
        rule.rule,
        rule.outcome,
        rule.before,
        rule.after,
        field=rule.field,
        direction=rule.direction,
        expansion=rule.expansion,
    )


def _settings_in_place(run: Run) -> Iterator[SettingFact]:
    def of_config(kind: SettingKind, config: SystemConfig) -> Iterator[SettingFact]:
        yield from (SettingFact(kind, name, after=value) for name, value in sorted(config.values.items()))
        yield from (SettingFact(kind, name, withheld=True) for name in config.withheld)

    for path in sorted(run.artifacts):
        yield SettingFact("artifact", path, withheld=run.artifacts[path].withheld)
    yield from of_config("target", run.target_config)
    yield from of_config("judge", run.judge_config)


def moved_check(delta: AssertionDelta) -> CheckFact:
    now, before = delta.current, delta.baseline
    verdict = now or before
    assert verdict is not None
    return CheckFact(
        "within_noise" if delta.within_noise else delta.outcome,
        delta.scope,
        delta.case_id,
        verdict.name,
        verdict.assertion_id,
        before.score.score if before else None,
        now.score.score if now else None,
        delta.delta,
        now.threshold if now else None,
        delta.floor,
        before.score.samples if before else (),
        delta.denominator_moved,
        delta.answers,
    )


def _checks_not_passing(run: Run) -> Iterator[CheckFact]:
    calibrations = {case.case_id for case in run.results if case.calibration}
    lists = sorted(verdict_lists(run), key=itemgetter(0))
    for scope, case_id, verdict in ((scope, id, each) for scope, id, verdicts in lists for each in verdicts):
        if verdict.errored or not (verdict.passed or case_id in calibrations):
            yield CheckFact(
                "errored" if verdict.errored else "failing",
                scope,
                case_id,
                verdict.name,
                verdict.assertion_id,
                after=verdict.score.score,
                threshold=verdict.threshold,
                floor=_own_range(verdict),
            )


def _own_range(verdict: Verdict) -> Floor | None:
    samples = verdict.score.samples
    return Floor(min(samples), max(samples), samples) if samples else None
