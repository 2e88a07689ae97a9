"""Recording what a person made of a comparison. It promotes nothing."""

from digline.clock import timestamp
from digline.core.decisions import RecordedDecision
from digline.core.events import Decided, Disposition, TrialAccepted
from digline.host.activity import Actor
from digline.host.runs.lookup import judge_run
from digline.report.json_output import verdict_fields
from digline.store.activity_log import ActivityLog
from digline.store.base.layout import StoredSuite
from digline.store.baselines.acceptances import ACCEPTANCES
from digline.store.baselines.accepted import acceptances_for
from digline.store.baselines.approvals import promotion_of
from digline.store.baselines.register import DecidedAgainst, DecidedRun, Decision, append_decision
from digline.store.runs.details import RunDetails
from digline.store.runs.documents import is_trial
from digline.version import VERSION

_RECORDED_FIELDS = (
    "worse",
    "unjudged",
    "suspended",
    "within_noise",
    "on_the_line",
    "nothing_judged",
    "rejudged",
    "config_changed",
    "artifacts_changed",
    "target_config_changed",
    "judge_config_changed",
    "canary_moved",
)


def decide(stored: StoredSuite, key: str, disposition: Disposition, *, by: str, reason: str = "") -> Decision:
    """Record a decision on a run.

    The register, which may be committed, gets the counts. Who and why go to the activity log.
    """
    judgement = judge_run(stored, key, needs_baseline=True)
    run, baseline, verdict = judgement.run, judgement.baseline, judgement.verdict
    assert baseline is not None
    fields = verdict_fields(verdict)
    outcome = {name: fields[name] for name in _RECORDED_FIELDS} | dict(verdict.counts.items())
    decision = Decision(
        register_version=1,
        digline_version=VERSION,
        recorded_at=timestamp(),
        disposition=disposition,
        exit_code=verdict.exit_code,
        run=DecidedRun(
            run.key,
            run.config_hash,
            run.created_at,
            run.digline_version,
            run.environment,
            verdict.run.rejudged,
        ),
        baseline=DecidedAgainst(baseline.key, baseline.config_hash, baseline.promoted_at or None),
        outcome=outcome,
    )
    info = RunDetails(stored, run.key).info() if is_trial(stored, run.key) else None
    withdrawn = {run.key, *(acceptances_for(stored, info, run.key, promotion_of(baseline)) if info else ())}
    event = Decided(
        suite=stored.name, run=run.key, disposition=disposition, against=baseline.key, reason=reason.strip()
    )
    with ActivityLog(stored.root, stored.tenant).recording(event, by=by, at=decision.recorded_at):
        for each in withdrawn if disposition != "accepted" else ():
            ACCEPTANCES.remove_run(stored, each)
        append_decision(stored, decision)
    return decision


def decide_on_first_run(
    stored: StoredSuite, key: str, disposition: Disposition, *, by: str, reason: str
) -> None:
    """Record a decision on a run that has no baseline.

    A line of the register is about a comparison, so without a baseline only the activity log has it.
    """
    event = Decided(suite=stored.name, run=key, disposition=disposition, against="", reason=reason.strip())
    Actor(stored.root, by).record(stored.tenant, event)


def dispositions(stored: StoredSuite) -> dict[str, Disposition]:
    """The last decision on each run that has one, by its key."""
    entries = ActivityLog(stored.root, stored.tenant).entries([Decided], suite=stored.name)
    return {e.event.run: e.event.disposition for e in reversed(entries) if isinstance(e.event, Decided)}


def decisions_about(stored: StoredSuite, key: str = "") -> list[RecordedDecision]:
    """The decisions on a run or on all, newest first. Accepting a trial is one too."""
    log, kinds = ActivityLog(stored.root, stored.tenant), (Decided, TrialAccepted)
    entries = log.entries(kinds, suite=stored.name, run=key) if key else log.entries(kinds, suite=stored.name)
    return [
        RecordedDecision(
            entry.event.run,
            entry.event.disposition if isinstance(entry.event, Decided) else "accepted",
            entry.at,
            entry.actor,
            entry.event.reason,
            entry.reason_erased,
        )
        for entry in entries
        if isinstance(entry.event, Decided | TrialAccepted)
    ]
