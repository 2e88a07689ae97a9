"""The approved run: reading another run against it, and replacing it."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from msgspec import structs

from digline.core.answers import usually_fails
from digline.core.comparison.edits import Edits, Source, edits_between
from digline.core.document.codec import run_to_bytes, run_to_chunks, verdicts_digest
from digline.core.document.run import Run
from digline.core.document.schema import SCHEMA_VERSION
from digline.core.events import Promoted
from digline.core.evidence.controls import discounted, with_results
from digline.core.gate.judgement import Judgement
from digline.core.gate.verdict import BaselineStatus
from digline.core.phrases import say
from digline.core.policy import NO_OVERRIDES, Overrides, Policy
from digline.core.refusals import Conflict, Refusal, Unreadable
from digline.core.run_details import RunInfo
from digline.store.activity_log import ActivityLog
from digline.store.base.files import make_private, read_file, remove_file
from digline.store.base.layout import StoredSuite, no_such_run, tenants_in
from digline.store.base.locks import suite_lock
from digline.store.baselines.accepted import acceptances_for, accepted_results, accepting_its_checks
from digline.store.baselines.approvals import (
    APPROVALS,
    Approval,
    Promotion,
    promotion_of,
    promotions_up_to,
    write_approval,
)
from digline.store.baselines.policies import read_policies
from digline.store.baselines.reference import (
    added_results,
    control_results,
    digests_in,
    excusing,
)
from digline.store.people.accounts import ACCOUNTS
from digline.store.runs.details import RunDetails
from digline.store.runs.documents import (
    RUNS,
    TRIALS,
    DocumentArea,
    is_trial,
    read_document,
    read_run,
    run_file,
)
from digline.store.runs.proposed import proposed_key

NO_BASELINE = "none"

# A lone developer commits these. A store that has a perimeter closes the folder.
BASELINES = DocumentArea("{tenant}/baselines/{suite}.json", version=SCHEMA_VERSION, committed=True)
# Earlier baselines that had a record, or whose run was not in the store.
REPLACED = DocumentArea("{tenant}/replaced/{suite}/{run}.json", version=SCHEMA_VERSION)


def read_baseline(suite: StoredSuite) -> Run | None:
    return read_document(suite, BASELINES.file(suite))


def read_earlier_baseline(suite: StoredSuite, promotion: Promotion) -> Run:
    """Read an earlier baseline as it was while it was in force."""
    key = promotion.run_key
    run = read_document(suite, REPLACED.file(suite, key)) or read_document(suite, RUNS.file(suite, key))
    if run is None:
        raise no_such_run(key)
    return replace(run.without_responses(), promoted_at=promotion.promoted_at)


def read_judgement(
    suite: StoredSuite, key: str, baseline: Run | None, policy: Policy | None = None
) -> Judgement:
    return judge_stored(suite, read_run(suite, key), baseline, policy)


def judge_stored(
    suite: StoredSuite,
    run: Run,
    baseline: Run | None,
    policy: Policy | None = None,
    overrides: Overrides = NO_OVERRIDES,
) -> Judgement:
    """A stored run against a baseline, or alone, by default under the present policy.

    Every verdict on a stored run starts here.
    """
    key, policy = run.key, policy or read_policies(suite).present
    if baseline and baseline.key != key:
        judgement = _with_blame(suite, _against(suite, run, baseline, policy, overrides))
    else:
        absent: BaselineStatus = "lost" if baseline is None and baseline_lost(suite) else "none"
        edits = Edits(carried=_carried(run, RunDetails(suite, key).info()))
        judgement = Judgement.of(run, baseline, policy, overrides, edits, absent=absent)
    if (evidence := judgement.evidence) and any(fall.member for fall in evidence.falls):
        groups = {id: note.group or "" for id, note in RunDetails(suite, key).notes().items()}
        falls = (
            f if f.by_label else structs.replace(f, group=groups.get(f.member, "")) for f in evidence.falls
        )
        return replace(judgement, evidence=structs.replace(evidence, falls=tuple(falls)))
    return judgement


def _against(suite: StoredSuite, run: Run, baseline: Run, policy: Policy, overrides: Overrides) -> Judgement:
    now, before = RunDetails(suite, run.key), RunDetails(suite, baseline.key)
    edits = edits_between(fingerprints := now.fingerprints(), before.fingerprints())
    is_behind = _lacks(now.ancestors(), baseline) and not _is_copy(before, of=run.key)
    edits = replace(edits, behind=is_behind, proposes=_proposes(suite, run.key, baseline, is_behind))
    if not (fingerprints and (info := now.info())):
        return Judgement.of(run, baseline, policy, overrides, edits)
    added = added_results(suite, baseline, digests := digests_in(run, fingerprints), info)
    covered, reference = {case.case_id for case in added}, with_results(baseline, added)
    control = control_results(suite, baseline, run, info, digests)
    accepted_trials = partial(acceptances_for, suite, info, run.key, promotion_of(baseline))
    told = ("drift", "inherited") if is_trial(suite, run.key) else ("drift", "gain_lost")
    edits = replace(
        edits,
        cases={id: fields for id, fields in edits.cases.items() if id not in covered},
        controlled=frozenset(case.case_id for case in control),
        checks_accepted=edits.proposes
        and bool(accepting_its_checks(suite, [*accepted_trials(), run.key], info)),
        carried=_carried(run, info),
        covered=len(added),
        covered_failing=sum(any(map(usually_fails, case.verdicts)) for case in added),
        sources=tuple(s for s in info.control.sources if s in told and info.control.against == baseline.key),
    )
    if control and edits.sources:
        edits = replace(edits, discounted=discounted(run, reference, control))
    judgement = Judgement.of(run, excusing(reference, run, control), policy, overrides, edits)
    keys = accepted_trials() if judgement.verdict.exit_code else []
    if not (keys and (accepted := accepted_results(suite, keys, reference, digests, run, info))):
        return judgement
    edits = replace(
        edits,
        sources=(*edits.sources, "accepted"),
        discounted={**discounted(run, reference, accepted), **edits.discounted},
    )
    reference = excusing(excusing(reference, run, accepted), run, control)
    return Judgement.of(run, reference, policy, overrides, edits)


def _with_blame(suite: StoredSuite, judgement: Judgement) -> Judgement:
    """A drift is only part of it in a trial that is still worse, and on a branch that is at fault."""
    key, verdict = judgement.run.key, judgement.verdict
    if not (verdict.worse and "drift" in verdict.cautions):
        return judgement
    info = RunDetails(suite, key).info()
    if not (is_trial(suite, key) or (info and "inherited" in info.control.sources)):
        return judgement
    sources: tuple[Source, ...] = tuple(
        "partly_drift" if each == "drift" else each for each in verdict.edits.sources
    )
    verdict = structs.replace(verdict, edits=structs.replace(verdict.edits, sources=sources))
    return replace(judgement, verdict=verdict, edits=replace(judgement.edits, sources=sources))


def complete_baseline(suite: StoredSuite, baseline: Run, measured: Run) -> Run:
    """Give the baseline its record, unless it was replaced or changed meanwhile."""
    with suite_lock(suite):
        if read_baseline(suite) != baseline:
            raise Conflict(
                say("The baseline changed while it was measured, so these answers were discarded.")
            )
        BASELINES.write(suite, run_to_bytes(measured))
    return measured


def swap_baseline(
    suite: StoredSuite,
    key: str,
    *,
    replacing: str | None,
    require: Callable[[Judgement, Judgement], None],
    promoted_at: str,
    by: str = "",
    reason: str = "",
) -> Run:
    """Make a run the baseline, if `replacing` still is it and `require` does not refuse.

    `require` is given the run's judgement, and that of what would become the baseline.
    """
    with suite_lock(suite):
        if is_trial(suite, key):
            raise trial_not_promotable()
        judgement = read_judgement(suite, key, present := read_baseline(suite))
        run = (candidate := to_be_approved(suite, judgement)).run
        if (found := present.key if present else None) != replacing:
            raise Conflict(
                say(
                    "The baseline is {found}, not {named}.",
                    found=found or NO_BASELINE,
                    named=replacing or NO_BASELINE,
                ),
                say(
                    "Compare again, and if you still approve, use: --replacing {key}",
                    key=found or NO_BASELINE,
                ),
            )
        require(judgement, candidate)
        baseline = replace(run.without_responses(), promoted_at=promoted_at)
        if present:
            _keep_if_only_copy(suite, present)
        if has_perimeter(suite.root):
            make_private(BASELINES.top(suite))
        answers = tuple(len(case.responses) for case in run.results)
        replaced = promotion_of(present) if present else None
        event = Promoted(suite=suite.name, run=run.key, replacing=replacing, reason=reason)
        with ActivityLog(suite.root, suite.tenant).recording(event, by=by, at=promoted_at):
            write_approval(suite, Approval(1, promotion_of(baseline), replaced, by, reason, answers))
            BASELINES.write(suite, run_to_bytes(baseline))
        if run.key != key:  # the two scorings change places
            for moved, to, away in ((run, RUNS, TRIALS), (judgement.run, TRIALS, RUNS)):
                to.write(suite, run_to_chunks(moved), moved.key)
                remove_file(away.file(suite, moved.key))
        return baseline


def to_be_approved(suite: StoredSuite, judgement: Judgement) -> Judgement:
    """The same, or that of the same answers by the commit's own checks, which an approval makes the rules."""
    info = RunDetails(suite, judgement.run.key).info()
    if not (info and (key := info.checks.proposed)):
        return judgement
    if not run_file(suite, key).exists():
        raise Refusal(
            say("This commit changes the checks, and its result by the new ones has been deleted."),
            say("Run it again, and approve the new run."),
        )
    return read_judgement(suite, key, read_baseline(suite))


def trial_not_promotable() -> Refusal:
    return Refusal(
        say("This run is a trial, and cannot be the baseline."),
        say("Accept it instead. It then becomes the baseline when its change is merged."),
    )


def baseline_lost(suite: StoredSuite) -> bool:
    """Whether a baseline was approved in this store, and its file is gone."""
    return not BASELINES.file(suite).exists() and bool(APPROVALS.keys(suite))


def has_perimeter(root: Path) -> bool:
    """Whether the store has an account, or has closed its baselines on handing over a projection."""
    folders = (BASELINES.at(root, tenant).parent for tenant in tenants_in(root))
    return ACCOUNTS.at(root).exists() or any(any(folder.glob(".gitignore")) for folder in folders)


def source_run(suite: StoredSuite, baseline: Run) -> Run | None:
    """The run that became this baseline, which still has its answers."""
    try:
        return read_run(suite, baseline.key) if RUNS.file(suite, baseline.key).exists() else None
    except Unreadable:
        return None


def _keep_if_only_copy(suite: StoredSuite, baseline: Run) -> None:
    files = (BASELINES.file(suite), RUNS.file(suite, baseline.key))
    with suppress(Unreadable):  # a run with the very same text is as sound, and need not be built
        ours, its = (verdicts_digest(read_file(file) or b"") for file in files)
        if ours and ours == its:
            return
    run = source_run(suite, baseline)
    if run is None or [c.verdicts for c in run.results] != [c.verdicts for c in baseline.results]:
        REPLACED.write(suite, run_to_bytes(baseline), baseline.key)


def _lacks(ancestors: Iterable[str] | None, baseline: Run) -> bool:
    """Whether a trial's commit does not contain the baseline's."""
    commit = (baseline.git_commit or "").removesuffix("-dirty")
    return bool(commit) and ancestors is not None and not any(each.startswith(commit) for each in ancestors)


def _proposes(suite: StoredSuite, key: str, baseline: Run, is_behind: bool) -> bool:
    """Whether a run's commit has checks of its own. One that is behind may have an earlier baseline's."""
    if not (second := proposed_key(suite, key)):
        return False
    present = promotion_of(baseline)
    approved = promotions_up_to(suite, present) if is_behind else [present]
    infos = (RunDetails(suite, each.run_key).info() for each in approved)
    own = RunDetails(suite, second).info()
    return not (own and any(info and info.checks.digest == own.checks.digest for info in infos))


def _carried(run: Run, info: RunInfo | None) -> int:
    return 0 if info is None else len(run.results) if info.reused else info.carried


def _is_copy(details: RunDetails, *, of: str) -> bool:
    return (info := details.info()) is not None and info.reused == of
