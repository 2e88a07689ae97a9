"""Making a run the baseline, from the command line or from the form."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Literal, get_args

from msgspec import structs

from digline.clock import timestamp
from digline.core.answers import RECORD
from digline.core.document.run import Run
from digline.core.gate.judgement import Judgement
from digline.core.gate.verdict import RunVerdict
from digline.core.phrases import say
from digline.core.promotion import obstacles, obstacles_from, require_promotable
from digline.core.refusals import Conflict, Refusal
from digline.host.baselines.approved_checks import approved_digest
from digline.report.pages.run_report import RunReport
from digline.store.base.layout import StoredSuite
from digline.store.baselines.baseline import NO_BASELINE, swap_baseline
from digline.store.requests.queue import changing_queue
from digline.store.runs.details import RunDetails
from digline.store.runs.documents import is_trial, run_keys

Consent = Literal[
    "lost", "worse", "rules", "pins", "cases_lost", "cases_edited", "code_changed", "other_environment"
]


@dataclass(frozen=True, slots=True)
class Proposal:
    """What promoting a run would mean."""

    replacing: str
    since: str  # when that was approved, since the same run may have been replaced and approved again
    obstacles: list[Refusal]
    consents: list[Consent]
    newer_rules: bool  # a newer run was judged by yet other rules
    failing: int  # the cases that would become known failures, or stay so
    crossing: int  # the scores that the house would get, once the record is made
    names: list[str]  # of the checks and measures, if the house would get them too


def promote(
    stored: StoredSuite,
    key: str,
    *,
    replacing: str,
    rules: str | None,
    accepting_pins: Collection[str] = (),
    by: str,
    reason: str = "",
    promoted_at: str | None = None,
    verify: Callable[[Run], None] = lambda run: None,
    on_accept: Callable[[Judgement], None] = lambda judgement: None,
) -> Run:
    """Make a run the baseline, from the command line.

    `rules` is the hash in force, by default the baseline's. `on_accept` is shown what is let through.
    """

    def require(shown: Judgement, judgement: Judgement) -> None:
        run, baseline = judgement.run, judgement.baseline
        verify(run)
        in_force = rules or (baseline or run).config_hash
        if not rules and run.config_hash != in_force and not obstacles(judgement):
            raise Refusal(
                say("This run was judged by other rules than the baseline."),
                say("Read the change, then add: {flags}", flags=f"--accepting-rules {run.config_hash}"),
            )
        require_promotable(judgement, in_force, accepting_pins)
        on_accept(judgement)

    return _swap(stored, key, replacing, require, promoted_at or timestamp(), by, reason)


def propose(stored: StoredSuite, shown: RunReport, report: RunReport) -> Proposal:
    """`report` is of what would become the baseline: the run that is `shown`, or its second scoring."""
    run, baseline, trial = report.run, report.baseline, is_trial(stored, shown.run.key)
    newer = [] if trial else [key for key in run_keys(stored) if key > run.key]
    info, counts = RunDetails(stored, run.key).info(), report.verdict.run
    return Proposal(
        baseline.key if baseline else NO_BASELINE,
        baseline.promoted_at if baseline else "",
        [_nothing_to_accept()]
        if trial and not baseline
        else obstacles_from(run, baseline, counts, report.errors),
        consents_needed(shown.verdict, report.verdict),
        newer_rules=any(not key.endswith(run.config_hash) for key in newer),
        failing=report.failing_cases,
        crossing=counts.checks * RECORD,
        names=sorted(set(info.checks.names)) if info else [],
    )


def approve(
    stored: StoredSuite,
    key: str,
    *,
    replacing: str,
    consents: Collection[str],
    by: str,
    reason: str,
    since: str = "",
) -> Run:
    """The form's promotion: it needs a reason, and the owner's consent to each thing that it lets through."""

    def require(shown: Judgement, judgement: Judgement) -> None:
        require_same_approval(shown.baseline, since)
        pins = judgement.comparison.pins.to_accept if judgement.comparison else ()
        require_promotable(judgement, judgement.run.config_hash, pins)
        require_consent(consents_needed(shown.verdict, judgement.verdict), consents, reason)

    return _swap(stored, key, replacing, require, timestamp(), by, reason.strip())


def _swap(
    stored: StoredSuite,
    key: str,
    replacing: str,
    require: Callable[[Judgement, Judgement], None],
    at: str,
    by: str,
    reason: str,
) -> Run:
    named = None if replacing == NO_BASELINE else replacing
    baseline = swap_baseline(
        stored, key, replacing=named, require=require, promoted_at=at, by=by, reason=reason
    )
    if baseline.key != key:  # its commit's own checks are the rules now, and their result answers for it
        with changing_queue(stored) as queue:
            for request in list(queue.of_run(key)):
                queue.put(structs.replace(request, run=baseline.key, checks=approved_digest(stored)))
    return baseline


def require_same_approval(baseline: Run | None, since: str) -> None:
    if since and baseline and baseline.promoted_at != since:
        raise Conflict(say("The baseline changed while you were reading. Nothing was changed."))


def obstacles_to_accepting(judgement: Judgement) -> list[Refusal]:
    return obstacles(judgement) if judgement.baseline else [_nothing_to_accept()]


def _nothing_to_accept() -> Refusal:
    return Refusal(say("This suite has no baseline yet."), say("Approve a run of the branch first."))


def require_consent(needed: Collection[str], consents: Collection[str], reason: str) -> None:
    if not reason.strip():
        raise Refusal(say("The reason is missing."), say("Write why you approve this run."))
    if not set(needed) <= set(consents):
        raise Refusal(say("Not everything was confirmed."), say("Tick each box to show that you accept it."))


def consents_needed(*verdicts: RunVerdict) -> list[Consent]:
    return [consent for consent in get_args(Consent) if any(_needs(each)[consent] for each in verdicts)]


def _needs(verdict: RunVerdict) -> dict[Consent, object]:
    return {
        "lost": verdict.baseline == "lost",
        "worse": verdict.state == "worse",
        "rules": verdict.rules.changed or verdict.rules.loosened or verdict.edits.proposes,
        "pins": verdict.pins.drifted or verdict.pins.lost or verdict.pins.withdrawn,
        "cases_lost": verdict.coverage.lost_cases,
        "cases_edited": verdict.edits.cases,
        "code_changed": "code_changed" in verdict.cautions,
        "other_environment": verdict.setup.environment,
    }
