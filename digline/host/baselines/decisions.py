"""Recording what a person made of a comparison. It promotes nothing."""

from dataclasses import dataclass

from digline.core.comparison.judgement import Judgement
from digline.host.clock import timestamp
from digline.host.runs.lookup import find_run, require_baseline
from digline.store.activity import ActivityLog, Event
from digline.store.layout import StoredSuite
from digline.store.register import DecidedAgainst, DecidedRun, Decision, Disposition, append_decision
from digline.version import VERSION

_RECORDED_FACTS = (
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
)


@dataclass(frozen=True, slots=True)
class Opinion:
    """A decision as people read it. Who and why are never given to the house."""

    disposition: Disposition
    at: str
    by: str
    reason: str
    reason_erased: bool


def decide(stored: StoredSuite, key: str, disposition: Disposition, *, by: str, reason: str = "") -> Decision:
    """The register, which may be committed, gets the counts. Who and why go to the activity log."""
    run, baseline = find_run(stored, key), require_baseline(stored)
    headline = Judgement.of(run, baseline).headline
    outcome = {name: getattr(headline, name) for name in _RECORDED_FACTS}
    outcome |= dict(headline.counts.items(), canary_moved=bool(headline.moved_canaries))
    decision = Decision(
        register_version=1,
        digline_version=VERSION,
        recorded_at=timestamp(),
        disposition=disposition,
        exit_code=headline.exit_code,
        run=DecidedRun(
            run.key, run.config_hash, run.created_at, run.digline_version, run.environment, headline.rejudged
        ),
        baseline=DecidedAgainst(baseline.key, baseline.config_hash, baseline.promoted_at or None),
        outcome=outcome,
    )
    details = {"disposition": disposition, "against": baseline.key}
    event = Event(decision.recorded_at, by, "decided", stored.name, run.key, details, reason.strip())
    with ActivityLog(stored.root, stored.tenant).entering(event):
        append_decision(stored, decision)
    return decision


def decisions_about(stored: StoredSuite, key: str) -> list[Opinion]:
    """Newest first."""
    entries = ActivityLog(stored.root, stored.tenant).entries(["decided"], suite=stored.name, run=key)
    return [
        Opinion(e.event.details["disposition"], e.event.at, e.event.actor, e.event.text, e.text_erased)
        for e in entries
    ]
