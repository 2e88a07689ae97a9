"""Making the verdict on a run, and keeping it with the documents that it is about."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

from msgspec import structs

from digline.core.answers import scores_of, was_asked_again
from digline.core.comparison.deltas import Comparison, compare
from digline.core.comparison.edits import NO_EDITS, Edits
from digline.core.comparison.rules import MovedRule, moved_rules
from digline.core.comparison.setup_changes import artifact_deltas, config_deltas
from digline.core.document.run import Run
from digline.core.evidence.evidence import Evidence, decided
from digline.core.evidence.weighing import Scales
from digline.core.findings.finding import Finding
from digline.core.gate.counting import count_comparison, count_run
from digline.core.gate.run_facts import OwnersCounts, RunFacts
from digline.core.gate.verdict import BaselineStatus, EditCounts, RunVerdict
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
    evidence: Evidence | None = None  # where that gate decides, and then the comparison is as it shows it
    findings: tuple[Finding, ...] = ()  # only where they were asked for, since they need the store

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
        owners = policy or (baseline or run).policy
        policy, evidence = overrides.for_one_call(owners), None
        if baseline is None:
            verdict = RunVerdict(absent, count_run(run), edits=EditCounts(carried=edits.carried))
        else:
            comparison = comparison or compare(run, baseline)
            by_rules = any(d.outcome != "unchanged" and d.stops_the_gate for d in comparison.deltas)
            if policy.gate == "evidence" and _has_evidence(run) and run.key != baseline.key:
                evidence = Scales(baseline, policy.false_alarms).evidence(run)
            comparison = decided(comparison, evidence)
            verdict = count_comparison(run, baseline, comparison, edits)
            verdict = structs.replace(
                verdict, evidence=evidence and evidence.summary, stopped_by_rules=by_rules
            )
        if owners_counts:
            verdict = owners_counts.applied_to(verdict)
        verdict = structs.replace(verdict, policy=policy, overridden=policy.differences(owners))
        return cls(run, baseline, comparison, verdict, edits, evidence)

    def under(self, overrides: Overrides) -> Self:
        """The verdict on the same two runs under other settings."""
        if overrides.for_one_call(policy := self.verdict.policy) == policy:
            return self
        counts = OwnersCounts.of(self.verdict) if self.baseline else None
        return self.of(
            self.run,
            self.baseline,
            policy,
            overrides,
            self.edits,
            owners_counts=counts,
            absent=self.verdict.baseline,
        )

    def run_facts(self, *, commit_tied: bool) -> RunFacts:
        verdict, baseline_key = self.verdict, self.baseline.key if self.baseline else None
        counts = OwnersCounts.of(verdict)
        findings = self.findings if self.run.projected else ()
        return RunFacts(
            1, self.run.key, baseline_key, verdict.exit_code, verdict.policy, commit_tied, counts, findings
        )

    @property
    def moved_rules(self) -> list[MovedRule]:
        return moved_rules(self.comparison.suite_deltas, self.edits.settings) if self.comparison else []

    def redacted(self, disclosure: Disclosure) -> Self:
        return self._showing(
            lambda run: redact(run, disclosure), replace(self.edits, settings={}), self.evidence
        )

    def projected(self, mint: Minter) -> Self:
        edits = Edits(
            {mint("case", case_id): () for case_id in self.edits.cases},
            tuple(sorted(mint("check", name) for name in self.edits.code)),
            self.edits.disclosure,
            unknown=self.edits.unknown,
            behind=self.edits.behind,
            proposes=self.edits.proposes,
            checks_accepted=self.edits.checks_accepted,
            sources=self.edits.sources,
            carried=self.edits.carried,
            controlled=frozenset(mint("case", case_id) for case_id in self.edits.controlled),
            discounted=dict(
                sorted(
                    (mint("case", case_id), tuple(sorted(mint("check", name) for name in names)))
                    for case_id, names in self.edits.discounted.items()
                )
            ),
        )
        edits = replace(edits, cases=dict(sorted(edits.cases.items())))
        shown = self._showing(
            lambda run: project(run, mint), edits, self.evidence and self.evidence.projected(mint)
        )
        return replace(shown, findings=tuple(each.projected(mint) for each in self.findings))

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

    def _showing(self, shown: Callable[[Run], Run], edits: Edits, evidence: Evidence | None) -> Self:
        run, baseline = shown(self.run), self.baseline and shown(self.baseline)
        comparison = decided(compare(run, baseline), evidence) if baseline else None
        return replace(
            self, run=run, baseline=baseline, comparison=comparison, edits=edits, evidence=evidence
        )


def _has_evidence(run: Run) -> bool:
    """One answer a case, with no chance to ask again, can only be judged by the rules."""
    return was_asked_again(run) or any(len(scores_of(v)) > 1 for case in run.results for v in case.verdicts)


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
