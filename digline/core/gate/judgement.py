"""A run, its baseline if there is one, and the verdict on them under the owner's policy."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from digline.core.comparison.deltas import AssertionDelta, Comparison, compare
from digline.core.comparison.edits import NO_EDITS, Edits
from digline.core.comparison.rules import MovedRule, moved_rules
from digline.core.comparison.setup_changes import artifact_deltas, config_deltas
from digline.core.document.run import Run
from digline.core.evidence.findings import Evidence, EvidenceSummary
from digline.core.gate.headline import Headline, headline
from digline.core.gate.policy import DEFAULT_POLICY, NO_OVERRIDES, Overrides, Policy
from digline.core.perimeter.projection import Minter, project
from digline.core.perimeter.redaction import Disclosure, redact, withhold_setup


@dataclass(frozen=True, slots=True)
class Judgement:
    """`headline` is the verdict. Redacting or projecting keeps it, so it is the same for every reader."""

    run: Run
    baseline: Run | None
    comparison: Comparison | None
    headline: Headline
    by_rules: Headline  # what the verdict is, or would be, check by check
    policy: Policy = DEFAULT_POLICY  # the one in force for this call
    edits: Edits = NO_EDITS
    evidence: Evidence | None = None  # when the evidence gate decides

    @classmethod
    def of(
        cls,
        run: Run,
        baseline: Run | None,
        policy: Policy = DEFAULT_POLICY,
        overrides: Overrides = NO_OVERRIDES,
        edits: Edits = NO_EDITS,
        counts: Mapping[str, Any] | None = None,
    ) -> Self:
        """For two projections, `counts` are fields of the headline as the owner counted them."""
        comparison = compare(run, baseline) if baseline else None
        edited = {
            "edited_cases": len(edits.cases),
            "changed_code": len(edits.code),
            "disclosure_changed": edits.disclosure,
            "edits_unknown": edits.unknown,
            "behind_baseline": edits.behind,
        }
        counted = replace(headline(comparison, run, baseline), **(counts or edited))
        return cls(run, baseline, comparison, counted, counted, policy, edits)._decided(overrides)

    def under(self, overrides: Overrides) -> Self:
        return self if overrides.for_one_call(self.policy) == self.policy else self._decided(overrides)

    @property
    def moved_rules(self) -> list[MovedRule]:
        return moved_rules(self.comparison.suite_deltas, self.edits.settings) if self.comparison else []

    def stops(self, delta: AssertionDelta) -> bool:
        """Whether this one verdict stops the gate by itself."""
        return self.evidence.stops(delta) if self.evidence else delta.stops_the_gate

    def within_chance(self, delta: AssertionDelta) -> bool:
        return self.evidence is not None and self.evidence.within_chance(delta)

    def weighed(self) -> Evidence:
        """The test of the whole run, whichever gate decides. There has to be a baseline."""
        from digline.core.evidence.significance import weigh_samples

        assert self.comparison is not None and self.baseline is not None
        rate = self.policy.false_alarms
        unjudged = bool(self.by_rules.unjudged_causes)
        return weigh_samples(self.comparison, (self.run, self.baseline), rate, unjudged=unjudged)

    def evidence_summary(self, known: EvidenceSummary | None = None) -> EvidenceSummary | None:
        """None where there is nothing to weigh. One that is `known` saves the work."""
        if self.baseline is None or self.baseline.key == self.run.key:
            return None
        return self.headline.evidence or known or self.weighed().summary

    def redacted(self, disclosure: Disclosure) -> Self:
        return self._showing(lambda run: redact(run, disclosure), replace(self.edits, settings={}))

    def projected(self, mint: Minter) -> Self:
        edits = Edits(
            {mint("case", case_id): () for case_id in self.edits.cases},
            tuple(sorted(mint("check", name) for name in self.edits.code)),
            self.edits.disclosure,
            unknown=self.edits.unknown,
            behind=self.edits.behind,
        )
        shown = self._showing(
            lambda run: project(run, mint), replace(edits, cases=dict(sorted(edits.cases.items())))
        )
        return replace(shown, evidence=self.evidence and shown.weighed())  # it names checks and cases

    def with_setup_withheld(self, disclosure: Disclosure) -> Self:
        run = withhold_setup(self.run, disclosure)
        if self.baseline is None or self.comparison is None:
            return replace(self, run=run)
        baseline = withhold_setup(self.baseline, disclosure)
        comparison = replace(
            self.comparison,
            artifact_deltas=artifact_deltas(run, baseline),
            target_config_deltas=config_deltas(run.target_config, baseline.target_config),
            judge_config_deltas=config_deltas(run.judge_config, baseline.judge_config),
        )
        return replace(self, run=run, baseline=baseline, comparison=comparison)

    def _decided(self, overrides: Overrides) -> Self:
        policy = overrides.for_one_call(self.policy)
        by_rules = replace(
            self.by_rules, may_lose=policy.may_lose, overridden=policy.differences(self.policy)
        )
        judged = replace(self, headline=by_rules, by_rules=by_rules, policy=policy, evidence=None)
        if policy.gate == "rules" or self.comparison is None:
            return judged
        evidence = judged.weighed()
        return replace(judged, evidence=evidence, headline=_by_evidence(by_rules, self.comparison, evidence))

    def _showing(self, shown: Callable[[Run], Run], edits: Edits) -> Self:
        run, baseline = shown(self.run), self.baseline and shown(self.baseline)
        comparison = compare(run, baseline) if baseline else None
        return replace(self, run=run, baseline=baseline, comparison=comparison, edits=edits)


def _by_evidence(by_rules: Headline, comparison: Comparison, evidence: Evidence) -> Headline:
    """Canaries, the causes of exit 2 and the cautions are as they were."""
    if not evidence.tested:
        return replace(by_rules, evidence=evidence.summary)
    fallen = [delta for delta in comparison.regressed if not evidence.within_chance(delta)]
    risen = [delta for delta in comparison.moved if delta.outcome == "improved"]
    ruled = list(filter(evidence.stops, fallen))
    return replace(
        by_rules,
        evidence=evidence.summary,
        worse_cases=len({delta.case_id for delta in ruled if delta.scope == "case"}),
        worse_measures=sum(delta.scope == "run" for delta in ruled),
        fallen_cases=len({delta.case_id for delta in fallen if delta.scope == "case"}),
        better_cases=0 if any(map(evidence.within_chance, risen)) else by_rules.better_cases,
    )
