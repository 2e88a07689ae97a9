"""Making the verdict on a run, and keeping it with the documents that it is about."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

from msgspec import structs

from digline.core.comparison.deltas import AssertionDelta, Comparison, compare
from digline.core.comparison.edits import NO_EDITS, Edits
from digline.core.comparison.rules import MovedRule, moved_rules
from digline.core.comparison.setup_changes import artifact_deltas, config_deltas
from digline.core.document.run import Run
from digline.core.evidence.findings import Evidence
from digline.core.gate.counting import count_comparison, count_run, moves_by_evidence
from digline.core.gate.run_facts import OwnersCounts, RunFacts
from digline.core.gate.verdict import BaselineStatus, RunVerdict
from digline.core.perimeter.projection import Minter, project
from digline.core.perimeter.redaction import Disclosure, redact, withhold_setup
from digline.core.policy import NO_OVERRIDES, Overrides, Policy


@dataclass(frozen=True, slots=True)
class Judgement:
    """A run, its baseline and their comparison, with the verdict on them.

    Redacting or projecting keeps the verdict, so it is the same for every reader.
    """

    run: Run
    baseline: Run | None
    comparison: Comparison | None
    verdict: RunVerdict
    edits: Edits = NO_EDITS
    evidence: Evidence | None = None  # for each check, when the evidence gate decides

    @classmethod
    def of(
        cls,
        run: Run,
        baseline: Run | None,
        policy: Policy | None = None,
        overrides: Overrides = NO_OVERRIDES,
        edits: Edits = NO_EDITS,
        *,
        comparison: Comparison | None = None,
        owners_counts: OwnersCounts | None = None,
        absent: BaselineStatus = "none",
    ) -> Self:
        """Make the verdict, by default under the policy that the baseline carries.

        `comparison` saves comparing again, `owners_counts` complete two projections, and `absent` says why
        there is no baseline.
        """
        if baseline is None:
            verdict = RunVerdict(absent, count_run(run))
        else:
            comparison = comparison or compare(run, baseline)
            verdict = count_comparison(run, baseline, comparison, edits)
        if owners_counts:
            verdict = owners_counts.applied_to(verdict)
        judgement = cls(run, baseline, comparison, verdict, edits)
        return judgement._decided(policy or (baseline or run).policy, overrides)

    def under(self, overrides: Overrides) -> Self:
        policy = self.verdict.policy
        return self if overrides.for_one_call(policy) == policy else self._decided(policy, overrides)

    def verdict_with_evidence(self) -> RunVerdict:
        """The verdict as a page shows it: with the summary of the evidence, even where the rules decide."""
        if self.verdict.evidence or self.baseline is None or self.baseline.key == self.run.key:
            return self.verdict
        if not any(each.score.samples for side in (self.run, self.baseline) for each in side.verdicts()):
            return self.verdict
        return structs.replace(self.verdict, evidence=self._weighed().summary)

    def run_facts(self, *, commit_tied: bool) -> RunFacts:
        verdict, baseline_key = self.verdict, self.baseline.key if self.baseline else None
        counts = OwnersCounts.of(verdict)
        return RunFacts(1, self.run.key, baseline_key, verdict.exit_code, verdict.policy, commit_tied, counts)

    @property
    def moved_rules(self) -> list[MovedRule]:
        return moved_rules(self.comparison.suite_deltas, self.edits.settings) if self.comparison else []

    def stops(self, delta: AssertionDelta) -> bool:
        """Whether this one verdict stops the gate by itself."""
        return self.evidence.stops(delta) if self.evidence else delta.stops_the_gate

    def within_chance(self, delta: AssertionDelta) -> bool:
        return self.evidence is not None and self.evidence.within_chance(delta)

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
        return replace(shown, evidence=self.evidence and shown._weighed())  # it names checks and cases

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

    def _decided(self, owners: Policy, overrides: Overrides) -> Self:
        policy = overrides.for_one_call(owners)
        verdict = structs.replace(
            self.verdict,
            policy=policy,
            overridden=policy.differences(owners),
            by_evidence=None,
            evidence=None,
        )
        by_rules = replace(self, verdict=verdict, evidence=None)
        if policy.gate == "rules" or self.comparison is None:
            return by_rules
        evidence = by_rules._weighed()
        moves = moves_by_evidence(verdict.by_rules, self.comparison, evidence)
        verdict = structs.replace(verdict, by_evidence=moves, evidence=evidence.summary)
        return replace(self, verdict=verdict, evidence=evidence)

    def _weighed(self) -> Evidence:
        from digline.core.evidence.significance import weigh_samples

        assert self.comparison is not None and self.baseline is not None
        rate, unjudged = self.verdict.policy.false_alarms, bool(self.verdict.unjudged_causes)
        return weigh_samples(self.comparison, (self.run, self.baseline), rate, unjudged=unjudged)

    def _showing(self, shown: Callable[[Run], Run], edits: Edits) -> Self:
        run, baseline = shown(self.run), self.baseline and shown(self.baseline)
        comparison = compare(run, baseline) if baseline else None
        return replace(self, run=run, baseline=baseline, comparison=comparison, edits=edits)


def headline(comparison: Comparison | None, run: Run, baseline: Run | None) -> RunVerdict:
    """Return the gate's verdict on a run: a `state`, an `exit_code` and `counts`.

    - Exit 1, "worse": a check or an aggregate regressed, or a canary moved either way.
    - Exit 2, "unjudged": otherwise, something could not be judged, a calibration is out of its range, a
      pinned file changed or over a tenth of the baseline's cases were not tried.
      `unjudged_causes` says which.
    - Exit 0: "not_worse", or "loosened" if a rule is looser than the baseline's.

    That is under the default policy. A baseline from a `FileResultStore` brings its suite's policy, and the
    verdict then goes by that. It knows of no edit that the two documents do not show.

    To read a run alone, pass None for `comparison` and `baseline`. It then never exits 1, even if checks
    fail, and its state at exit 0 is "no_baseline".

    >>> suite = Suite("northwind", "ci", "support", [Contains("14 days")], [Case("refund-time")])
    >>> baseline = execute(suite, lambda case: Response("14 days"), created_at="2026-03-01T09:00:00+00:00")
    >>> run = execute(suite, lambda case: Response("Soon"), created_at="2026-03-02T09:00:00+00:00")
    >>> verdict = headline(compare(run, baseline), run, baseline)
    >>> verdict.state, verdict.exit_code
    ('worse', 1)
    """
    if comparison is None or baseline is None:
        return Judgement.of(run, None).verdict
    return Judgement.of(run, baseline, comparison=comparison).verdict
