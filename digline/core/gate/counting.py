"""Counting the parts of a verdict from a run, its baseline and their comparison."""

from collections.abc import Iterable, Sequence

from digline.core.comparison.coverage import lost_cases, scored_cases
from digline.core.comparison.deltas import AssertionDelta, Comparison, DeltaOutcome
from digline.core.comparison.edits import Edits
from digline.core.comparison.noise_floor import on_the_line
from digline.core.comparison.rules import MovedRule, moved_rules
from digline.core.comparison.setup_changes import any_change
from digline.core.document.parts import SystemConfig
from digline.core.document.run import Run
from digline.core.gate.verdict import (
    Coverage,
    EditCounts,
    Moves,
    PinCounts,
    RuleChanges,
    RunCounts,
    RunVerdict,
    SetupChanges,
)
from digline.core.perimeter.erased_cases import erased_token
from digline.core.perimeter.redaction import redact_config
from digline.core.verdicts import MISNAMED, UNRECONCILED, Verdict


def count_run(run: Run) -> RunCounts:
    errors = errors_in(run)
    sound = [case for case in run.results if not case.errored] if errors else run.results
    judged = [case for case in sound if case.ordinary and case.verdicts]
    passing = sum(case.passes for case in judged)
    sampled = [v for case in run.results if not case.calibration for v in case.verdicts if v.score.samples]
    return RunCounts(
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


def count_comparison(run: Run, baseline: Run, comparison: Comparison, edits: Edits) -> RunVerdict:
    """Count every part that does not depend on the policy."""
    notable = comparison.notable
    counted = [delta for delta in notable if delta.counted]
    of_cases = [delta for delta in counted if delta.scope == "case"]
    canaries = {delta.case_id for delta in of_cases if delta.canary and delta.stops_the_gate}
    excused = {delta.case_id for delta in of_cases if delta.excused}
    failing = [delta for delta in comparison.deltas if delta.current and delta.current.status == "fail"]

    def having(outcome: DeltaOutcome) -> set[str]:
        return {delta.case_id for delta in of_cases if delta.outcome == outcome}

    better = having("improved") - having("regressed") - having("errored") - canaries - excused
    loosened = _loosened(comparison.suite_deltas)
    surely_looser = _loosened(r for r in moved_rules(comparison.suite_deltas, {}) if r.outcome != "redefined")
    discounted = edits.discounted.keys() - having("regressed") - having("errored")
    known_failures = {delta.case_id for delta in failing if delta.known_failure}
    return RunVerdict(
        "present",
        count_run(run),
        comparison.counts,
        Moves(
            worse_cases=len(having("regressed")),
            worse_measures=sum(d.outcome == "regressed" for d in counted if d.scope == "run"),
            better_cases=len(better),
            moved_canaries=len(canaries),
            within_noise=sum(delta.within_noise for delta in counted),
            denominator_moved=sum(delta.denominator_moved for delta in notable),
            known_failures=len(known_failures - having("regressed") - discounted),
            discounted_cases=len(discounted),
        ),
        _coverage(run, baseline, comparison, counted),
        RuleChanges(
            changed=comparison.config_changed,
            loosened=len(loosened),
            excused_checks=sum(delta.excused for delta in counted),
            excused_cases=sum(case.case_id in excused and case.passes for case in run.results),
            redefined=len(loosened - surely_looser),
        ),
        SetupChanges(
            artifacts=any_change(comparison.artifact_deltas),
            target=any_change(comparison.target_config_deltas),
            judge=any_change(comparison.judge_config_deltas),
            environment=run.environment != baseline.environment,
        ),
        PinCounts(*(len(getattr(comparison.pins, name)) for name in PinCounts.__struct_fields__)),
        EditCounts(
            len(edits.cases),
            len(edits.code),
            edits.disclosure,
            edits.unknown,
            edits.behind,
            edits.proposes,
            edits.sources,
            edits.carried,
            edits.checks_accepted,
        ),
    )


def echoes(config: SystemConfig) -> bool:
    """Whether the endpoint only repeated the model that was asked for, and so identified nothing."""
    answered = config.values.get("resolved_model")
    return answered is not None and answered == config.values.get("model")


def errors_in(run: Run) -> list[Verdict]:
    return [verdict for verdict in run.verdicts() if verdict.status == "error"]


def _loosened(rules: Iterable[MovedRule]) -> set[str]:
    return {rule.assertion_id for rule in rules if rule.direction == "loosened"}


def _coverage(run: Run, baseline: Run, comparison: Comparison, counted: Sequence[AssertionDelta]) -> Coverage:
    now, before = ({case.case_id for case in side.results} for side in (run, baseline))
    lost = lost_cases(run, baseline)
    failing = {delta.case_id for delta in counted if delta.scope == "case" and delta.newly_failing}
    return Coverage(
        scored_in_baseline=len(scored_cases(baseline, run)),
        lost_cases=len(lost),
        respelt_cases=sum(case.respelt is not None for case in lost),
        dropped_cases=sum(not erased_token(id) for id in before - now),
        new_cases=len(now - before),
        newly_failing_cases=len(failing),
        new_failures=len(failing - before),
        nothing_paired=not run.nothing_judged and not any(map(_pairs_an_ordinary_case, comparison.deltas)),
        reference_unjudged=sum(bool(d.current and d.baseline and d.baseline.errored) for d in counted),
        reference_unreconciled=sum(verdict.marked(UNRECONCILED) for verdict in errors_in(baseline)),
    )


def _pairs_an_ordinary_case(delta: AssertionDelta) -> bool:
    return bool(
        delta.scope == "case" and delta.counted and not delta.canary and delta.current and delta.baseline
    )
