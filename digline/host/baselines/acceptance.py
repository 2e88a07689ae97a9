"""Accepting a trial: its request passes, and its result becomes the baseline once its change is merged."""

from collections.abc import Collection
from contextlib import suppress

from digline.clock import timestamp
from digline.core.document.run import Run
from digline.core.events import TrialAccepted
from digline.core.gate.verdict import RunVerdict
from digline.core.phrases import say
from digline.core.refusals import Conflict, Refusal
from digline.core.validation import storable
from digline.host.baselines.approval import approve, consents_needed, obstacles_to_accepting, require_consent
from digline.store.activity_log import ActivityLog
from digline.store.base.layout import StoredSuite
from digline.store.base.locks import suite_lock
from digline.store.baselines.acceptances import ACCEPTANCES, Acceptance, read_acceptance, write_acceptance
from digline.store.baselines.approvals import promotion_of
from digline.store.baselines.baseline import read_baseline, read_judgement, to_be_approved
from digline.store.index.summaries import RunSummary
from digline.store.runs.details import RunDetails
from digline.store.runs.documents import is_trial


def accept_trial(
    stored: StoredSuite, key: str, *, against: str, consents: Collection[str], by: str, reason: str
) -> None:
    """Accept a trial. `against` is the key of the baseline that the owner compared it with."""
    with suite_lock(stored):
        if not is_trial(stored, key) or (
            (info := RunDetails(stored, key).info()) and info.checks.proposed_for
        ):
            raise Refusal(say("This run is not a trial."), say("Approve it as the baseline instead."))
        judgement = read_judgement(stored, key, baseline := read_baseline(stored))
        if found := obstacles_to_accepting(candidate := to_be_approved(stored, judgement)):
            raise found[0]
        assert baseline is not None
        if baseline.key != against:
            raise Conflict(say("The baseline changed while you were reading. Nothing was changed."))
        given = tuple(consents_needed(judgement.verdict, candidate.verdict))
        require_consent(given, consents, reason)
        reason = storable(reason.strip())
        in_force = acceptance_in_force(stored, key, baseline, judgement.verdict)
        if in_force and (in_force.by, in_force.reason) == (by, reason):  # a form that was sent twice
            return
        acceptance = Acceptance(1, promotion_of(baseline), by, timestamp(), reason, given)
        event = TrialAccepted(suite=stored.name, run=key, against=against, reason=reason)
        with ActivityLog(stored.root, stored.tenant).recording(event, by=by, at=acceptance.at):
            write_acceptance(stored, key, acceptance)


def acceptance_in_force(
    stored: StoredSuite, key: str, baseline: Run | RunSummary | None, verdict: RunVerdict
) -> Acceptance | None:
    """The trial's acceptance, unless it has lapsed.

    It lapses with its baseline, or if a new policy asks for a tick that was not given.
    """
    found = read_acceptance(stored, key)
    if found is None or baseline is None or found.against != promotion_of(baseline):
        return None
    return found if set(consents_needed(verdict)) <= set(found.consents) else None


def promote_if_accepted(stored: StoredSuite, key: str, trial: str) -> None:
    """Make a merged trial the baseline, if it was accepted.

    `key` is the trial's ordinary copy. If this fails, an owner can still approve it.
    """
    if not ACCEPTANCES.file(stored, trial).exists():
        return
    with suppress(Refusal):
        verdict = read_judgement(stored, key, baseline := read_baseline(stored)).verdict
        if found := acceptance_in_force(stored, trial, baseline, verdict):
            replacing = found.against.run_key
            approve(
                stored, key, replacing=replacing, consents=found.consents, by=found.by, reason=found.reason
            )
