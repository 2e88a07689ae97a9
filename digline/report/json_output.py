"""The JSON that commands print. It holds no reason and no answer."""

from dataclasses import asdict
from typing import Any

from msgspec import structs, to_builtins

from digline.core.comparison.deltas import AssertionDelta
from digline.core.comparison.diff import CheckDifference, Difference
from digline.core.comparison.noise_floor import Floor
from digline.core.comparison.rules import Redefinition
from digline.core.comparison.setup_changes import any_change, config_deltas
from digline.core.comparison.shape import shapes
from digline.core.document.parts import CallTotals, Tokens
from digline.core.document.run import Run
from digline.core.evidence.evidence import Evidence
from digline.core.gate.facts import CheckFact, Fact, SettingFact, TallyFact, facts
from digline.core.gate.judgement import Judgement
from digline.core.gate.verdict import RunVerdict
from digline.core.perimeter.redaction import redact_config
from digline.core.verdicts import Verdict
from digline.report.gate.summary import GateSummary
from digline.report.language import Language

OUTPUT_VERSION = 3

Json = dict[str, Any]


def gate_json(summary: GateSummary, words: Language, *, full: bool) -> Json:
    """What `compare` prints. Give it a judgement whose settings were withheld as the suite asks."""
    judgement, comparison = summary.judgement, summary.comparison
    run, baseline, verdict = judgement.run, judgement.baseline, judgement.verdict
    assert baseline is not None
    document = {
        "output_version": OUTPUT_VERSION,
        "run_key": run.key,
        "baseline_key": baseline.key,
        "sentence": " ".join(map(words, summary.opening)),
        "note": " ".join(map(words, summary.notes)),
        **verdict_json(verdict),
        "policy": asdict(verdict.policy),
        "overridden": list(verdict.overridden),
        **verdict_fields(verdict),
        "reasons_available": not (run.redacted or baseline.redacted),
        # As far as the settings that are shown tell.
        "target_config_changed": any_change(comparison.target_config_deltas),
        "judge_config_changed": any_change(comparison.judge_config_deltas),
        "findings": to_builtins(judgement.findings),
    }
    if full:
        document |= {
            "deltas": [_delta(delta) for delta in comparison.deltas],
            "shape": [asdict(shape) for shape in shapes(run, baseline)],
            **{
                name: [asdict(delta) for delta in getattr(comparison, name)]
                for name in ("suite_deltas", "target_config_deltas", "judge_config_deltas")
            },
        }
    if judgement.evidence:
        document |= {
            "gate": "evidence",
            "better": verdict.better,
            "rules_exit_code": verdict.rules_exit_code,
            "evidence": _evidence(judgement.evidence, with_cases=full),
        }
    return document


def verdict_json(verdict: RunVerdict) -> Json:
    """The keys that every JSON with a verdict has."""
    return {name: getattr(verdict, name) for name in ("exit_code", "state", "unjudged_causes", "cautions")}


def verdict_fields(verdict: RunVerdict) -> Json:
    """The verdict's counts and flags, under the flat names that JSON and the register give them."""
    return {
        "worse": verdict.worse,
        "counts": verdict.counts,
        "cases": verdict.run.cases,
        "worse_cases": verdict.moves.worse_cases,
        "worse_measures": verdict.moves.worse_measures,
        "unjudged": verdict.run.unjudged,
        "nothing_judged": verdict.run.nothing_judged,
        "suspended": verdict.run.suspended,
        "within_noise": verdict.moves.within_noise,
        "on_the_line": verdict.run.on_the_line,
        "denominator_moved": verdict.moves.denominator_moved,
        "misnamed": verdict.run.misnamed,
        "unreconciled": verdict.run.unreconciled,
        "reference_unreconciled": verdict.coverage.reference_unreconciled,
        "modules_unchecked": verdict.run.modules_unchecked,
        "rejudged": verdict.run.rejudged,
        "target_echoed": verdict.run.target_echoed,
        "config_changed": verdict.rules.changed,
        "loosened_rules": verdict.rules.loosened,
        "excused_checks": verdict.rules.excused_checks,
        "artifacts_changed": verdict.setup.artifacts,
        "pinned_unchecked": verdict.pins.unchecked,
        "pinned_unreferenced": verdict.pins.unreferenced,
        "pinned_withdrawn": verdict.pins.withdrawn,
        "lost_cases": verdict.coverage.lost_cases,
        "respelt_cases": verdict.coverage.respelt_cases,
        "edited_cases": verdict.edits.cases,
        "edits_unknown": verdict.edits.unknown,
        "known_failures": verdict.moves.known_failures,
        "canary_moved": bool(verdict.moves.moved_canaries),
        "scale_lost": bool(verdict.run.out_of_band),
        "pinned_drifted": bool(verdict.pins.drifted),
        "pinned_lost": bool(verdict.pins.lost),
        "target_config_changed": verdict.setup.target,
        "judge_config_changed": verdict.setup.judge,
    }


def explain_json(judgement: Judgement, *, note: str) -> Json:
    return {
        "output_version": OUTPUT_VERSION,
        "scope": "comparison" if judgement.baseline else "run",
        "run_key": judgement.run.key,
        **({"baseline_key": judgement.baseline.key} if judgement.baseline else {}),
        **verdict_json(judgement.verdict),
        "overridden": list(judgement.verdict.overridden),
        "note": note,
        "findings": to_builtins(judgement.findings),
        "facts": [_fact(fact) for fact in facts(judgement)],
    }


def diff_json(difference: Difference, left: Run, right: Run, *, sentence: str, full: bool) -> Json:
    settings = config_deltas(redact_config(right.target_config), redact_config(left.target_config))
    document = {
        "output_version": OUTPUT_VERSION,
        "tenant": difference.tenant,
        "suite": difference.suite,
        "runs": {"left": _side(left), "right": _side(right)},
        "counts": difference.counts,
        "sentence": sentence,
        "judges": list(difference.judges),
        "systems_differ": any_change(settings),
        "artifacts_differ": any_change(difference.artifact_deltas),
    }
    if full:
        document["checks"] = [_check_difference(check) for check in difference.checks]
        document["target_config_deltas"] = [asdict(delta) for delta in settings]
    return document


def run_json(run: Run, *, sentence: str, reused: int) -> Json:
    document = {
        "output_version": OUTPUT_VERSION,
        "key": run.key,
        "tenant": run.tenant,
        "suite": run.suite,
        "sentence": sentence,
        "resumed": bool(run.resumed_at),
        "reused": reused,
        "notes": [],
        "errored_checks": sum(verdict.errored for verdict in run.verdicts()),
    }
    if run.usage:
        document["usage"] = {"target": _totals(run.usage.target), "judge": _totals(run.usage.judge)}
    return document


def _evidence(evidence: Evidence, *, with_cases: bool) -> Json:
    summary = evidence.summary
    hidden = () if with_cases else ("member", "group")
    falls = [{k: v for k, v in structs.asdict(each).items() if k not in hidden} for each in evidence.falls]
    return {**structs.asdict(summary), "fell": summary.fell, "rate_holds": summary.rate_holds, "falls": falls}


def _delta(delta: AssertionDelta) -> Json:
    shared = ("case_id", "assertion", "scope", "outcome", "delta", "within_noise", "canary", "calibration")
    return {
        **{name: getattr(delta, name) for name in (*shared, "denominator_moved")},
        "before": _score(delta.baseline),
        "after": _score(delta.current),
        "before_interval": _interval(delta.baseline.score.samples if delta.baseline else ()),
        **_floor(delta.floor),
    }


def _fact(fact: Fact) -> Json:
    match fact:
        case TallyFact():
            shape = {"shape": asdict(fact.shape)} if fact.shape else {}
            return {"about": "run", "kind": fact.kind, "count": fact.count, "state": fact.state, **shape}
        case SettingFact():
            fields = {key: v for key, v in asdict(fact).items() if v or key not in ("direction", "expansion")}
            field = fields.pop("field")
            return {"about": "setting", **fields, "name": f"{fact.name}.{field}" if field else fact.name}
        case CheckFact():
            fields = structs.asdict(fact) | {"answers": fact.answers and structs.asdict(fact.answers)}
            del fields["floor"], fields["before_samples"]
            source = "" if fact.floor is None else "run" if fact.before is None else "reference"
            interval = _interval(fact.before_samples)
            return {
                "about": "check",
                **fields,
                **_floor(fact.floor),
                "noise_source": source,
                "before_interval": interval,
            }
        case Redefinition():
            raise AssertionError("JSON has a row for the rule that went, and one for the rule that came")


def _floor(floor: Floor | None) -> Json:
    return {
        "noise_min": floor and floor.low,
        "noise_max": floor and floor.high,
        "noise_samples": len(floor.samples) if floor else 0,
        "noise_width": floor and floor.width,
        "noise_sd": floor and floor.sd,
        "noise_judged": list(floor.samples) if floor and floor.width else [],
    }


def _interval(samples: tuple[float, ...]) -> Json | None:
    return {"min": min(samples), "max": max(samples), "samples": len(samples)} if samples else None


def _score(verdict: Verdict | None) -> float | None:
    return verdict.score.score if verdict else None


def _side(run: Run) -> Json:
    label = run.created_at[:19].replace("T", " ")
    return {
        "key": run.key,
        "created_at": run.created_at,
        "environment": run.environment,
        "label": label,
        "note": "",
    }


def _check_difference(check: CheckDifference) -> Json:
    shared = ("case_id", "assertion", "scope", "outcome", "favours", "delta", "tolerance", "flipped")
    overlap = check.intervals_overlap
    document = {name: getattr(check, name) for name in shared}
    for side, verdict in (("left", check.left), ("right", check.right)):
        document[side] = _score(verdict)
        document[f"{side}_interval"] = (
            _interval(verdict.score.samples) if verdict and overlap is not None else None
        )
    return document | {"intervals_overlap": overlap is True, "intervals_disjoint": overlap is False}


def _totals(totals: CallTotals) -> Json:
    tokens = totals.tokens or Tokens(0, 0)
    return {
        **{name: getattr(totals, name) for name in totals.__struct_fields__ if name != "tokens"},
        **{name: getattr(tokens, name) for name in tokens.__struct_fields__},
        "partial": totals.counted < totals.calls,
    }
