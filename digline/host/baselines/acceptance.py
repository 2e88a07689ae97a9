"""Accepting a trial: its request passes, and its result becomes the baseline once its change is merged."""

from collections.abc import Collection
from operator import attrgetter

from digline.clock import timestamp
from digline.core.document.run import Run
from digline.core.events import TrialAccepted
from digline.core.evidence.weighing import Scales
from digline.core.gate.judgement import Judgement
from digline.core.gate.verdict import DRIFTS, RunVerdict
from digline.core.phrases import say
from digline.core.refusals import Conflict, Refusal
from digline.core.run_details import RunInfo
from digline.core.validation import storable
from digline.host.baselines.approval import (
    approve,
    consents_needed,
    obstacles_to_accepting,
    require_consent,
    require_same_approval,
)
from digline.store.activity_log import ActivityLog
from digline.store.base.files import unless_unwritten
from digline.store.base.layout import StoredSuite
from digline.store.base.locks import suite_lock
from digline.store.baselines.acceptances import Acceptance, read_acceptance, write_acceptance
from digline.store.baselines.accepted import acceptances_for
from digline.store.baselines.approvals import promotion_of
from digline.store.baselines.baseline import read_baseline, read_judgement, to_be_approved
from digline.store.index.summaries import RunSummary
from digline.store.runs.details import RunDetails
from digline.store.runs.documents import is_trial


def accept_trial(
    stored: StoredSuite,
    key: str,
    *,
    against: str,
    consents: Collection[str],
    by: str,
    reason: str,
    since: str = "",
) -> None:
    """Accept a trial. `against` is the key of the baseline that the owner compared it with."""
    with suite_lock(stored):
        if not is_trial(stored, key) or (
            (info := RunDetails(stored, key).info()) and (info.checks.proposed_for or info.is_side_run)
        ):
            raise Refusal(say("This run is not a trial."), say("Approve it as the baseline instead."))
        judgement = read_judgement(stored, key, baseline := read_baseline(stored))
        if found := obstacles_to_accepting(candidate := to_be_approved(stored, judgement)):
            raise found[0]
        assert baseline is not None
        if baseline.key != against:
            raise Conflict(say("The baseline changed while you were reading. Nothing was changed."))
        require_same_approval(baseline, since)
        given = tuple(consents_needed(judgement.verdict, candidate.verdict))
        require_consent(given, consents, reason)
        reason = storable(reason.strip())
        in_force = acceptance_in_force(stored, key, baseline, judgement.verdict)
        if in_force and (in_force.by, in_force.reason) == (by, reason):  # a form that was sent twice
            return
        worse = _worse_in(judgement)
        acceptance = Acceptance(
            2, promotion_of(baseline), by, timestamp(), reason, given, tuple(worse), tuple(worse.values())
        )
        event = TrialAccepted(suite=stored.name, run=key, against=against, reason=reason)
        with ActivityLog(stored.root, stored.tenant).recording(event, by=by, at=acceptance.at):
            write_acceptance(stored, key, acceptance)


def acceptance_in_force(
    stored: StoredSuite, key: str, baseline: Run | RunSummary | None, verdict: RunVerdict
) -> Acceptance | None:
    """The trial's acceptance, unless it has lapsed.

    It lapses with its baseline, or if a new policy asks for a tick that was not given. What it says of the
    cases that got worse outlasts that: see `store/baselines/accepted.py`.
    """
    found = read_acceptance(stored, key)
    if found is None or baseline is None or found.against != promotion_of(baseline):
        return None
    return found if set(consents_needed(verdict)) <= set(found.consents) else None


def acceptance_behind(
    stored: StoredSuite, key: str, baseline: Run | RunSummary | None, verdict: RunVerdict
) -> Acceptance | None:
    """The one by which a run passes: its own, or the newest of its change."""
    if own := acceptance_in_force(stored, key, baseline, verdict):
        return own
    info = RunDetails(stored, key).info() if verdict.passes_as_accepted else None
    keys = acceptances_for(stored, info, key, promotion_of(baseline)) if info and baseline else []
    return read_acceptance(stored, keys[-1]) if keys else None


def promote_if_accepted(stored: StoredSuite, key: str) -> None:
    """Make a run of the branch the baseline, if it holds an accepted change and nothing else is worse in it.

    If this is refused, an owner can still approve it.
    """
    info = RunDetails(stored, key).info()
    if not info or is_trial(stored, key) or not (info.merged or info.reused):
        return
    with unless_unwritten():
        verdict = read_judgement(stored, key, baseline := read_baseline(stored)).verdict
        if baseline is None or key < baseline.key or {*DRIFTS, "gain_lost"} & set(verdict.cautions):
            return
        same = acceptance_in_force(stored, info.reused, baseline, verdict) if info.reused else None
        found = [same] if same else [] if verdict.exit_code else _that_cover(stored, info, verdict)
        if found:
            consents, last = (
                {each for one in found for each in one.consents},
                max(found, key=attrgetter("at")),
            )
            approve(stored, key, replacing=baseline.key, consents=consents, by=last.by, reason=last.reason)


def _that_cover(stored: StoredSuite, info: RunInfo, verdict: RunVerdict) -> list[Acceptance]:
    """The acceptances of the changes that a run holds. None, if it has other new checks than they had."""
    found = [each for key in info.merged if (each := read_acceptance(stored, key))]
    return found if verdict.edits.checks_accepted or not verdict.edits.proposes else []


def _worse_in(judgement: Judgement) -> dict[int, tuple[str, ...]]:
    """The identities of the checks on which each case is worse, by its place."""
    assert judgement.baseline and judgement.comparison
    results, rate = judgement.run.results, judgement.verdict.policy.false_alarms
    worse = Scales(judgement.baseline, rate).fallen(results) if judgement.evidence else {}
    for delta in judgement.comparison.deltas:
        if delta.stops_the_gate and delta.baseline:
            worse.setdefault(delta.case_id, set()).add(delta.baseline.assertion_id)
    return {n: tuple(sorted(worse[c.case_id])) for n, c in enumerate(results) if c.case_id in worse}
