"""The run that answers a request: whose checks score it, and what is kept with it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from msgspec import structs

from digline.clock import just_after, timestamp
from digline.core.comparison.pairs import identities
from digline.core.document.run import Run
from digline.core.policy import DEFAULT_POLICY
from digline.core.refusals import Refusal, unless_refused
from digline.core.requests import Failed, Request
from digline.core.run_details import ChecksInfo, ControlInfo, Details, RunInfo
from digline.core.scores import Scored, Scores
from digline.core.withholding import copies_in
from digline.host.baselines.approved_checks import approved_run
from digline.host.requests.given_cases import GivenCases
from digline.host.runs.new_details import details_of
from digline.host.worker.context import JobContext
from digline.host.worker.measuring import Commit, Measured, Measuring, Plan
from digline.host.worker.references import (
    ask_controls,
    change_digest,
    digests_of,
    merged_acceptances,
    reference_for,
)
from digline.host.worker.reuse import met_a_drift, twin_of
from digline.host.worker.setups import Trust
from digline.host.worker.stages import Stages
from digline.store.baselines.baseline import read_baseline
from digline.store.baselines.policies import read_policies
from digline.store.baselines.reference import Digests, alike_results
from digline.store.runs import journal
from digline.store.runs.details import RunDetails
from digline.store.runs.proposed import proposed_key


class NewRun(NamedTuple):
    """`proposed` has the same answers, scored by the commit's own checks, if those differ."""

    run: Run
    details: Details
    proposed: tuple[Run, Details] | None


def measure_request(
    stages: Stages, request: Request, given: GivenCases, on_progress: Callable[[int], None]
) -> NewRun:
    context, stored, job = stages.context, stages.context.stored, stages.context.job
    # What cannot be read is for the verdict to report. The run is worth making all the same.
    policy = unless_refused(lambda: read_policies(stored).present, []) or DEFAULT_POLICY
    baseline = unless_refused(lambda: read_baseline(stored), [])
    info = RunInfo(
        request.by,
        "worker",
        request.started_at,
        request.label,
        source=f"{job.file}:suite" if ":" not in job.file else job.file,
        cases_version=given.version,
        request=request.id,
        unconfined=not job.confined,
        change=change_digest(stored, request),
        merged=merged_acceptances(context, request.commit) if request.is_head else (),
        files=_changed_files(context, request.commit, baseline),
    )
    digests = digests_of(given.cases)
    reference = baseline and reference_for(stored, baseline, info, None, digests)
    tested = Commit(request.commit, Trust.BRANCH if request.is_head else Trust.TRIAL)
    checks = _checks_for(context, request)
    plan = Plan(given.cases, copies_in(given.cases), policy)
    measuring = Measuring(stages, plan, checks if checks.id == tested.id else tested, checks)
    scores, by_own = _carried(measuring, request, digests)
    info = structs.replace(info, carried=len(scores.results))
    # Carried answers do not count against the bound on calls. The journal's, which come next, do.
    decide = measuring.gate(reference and reference.run, scores.results.values())
    _go_on(measuring, request, scores, on_progress)
    measuring.ask(decide, scores)
    control = ask_controls(measuring, request, reference, scores) if reference else ControlInfo()
    first = measuring.finish(scores, request.started_at)
    second = (
        measuring.by_own_checks(scores, by_own, just_after(request.started_at))
        if measuring.rules_moved
        else None
    )
    info = structs.replace(
        info,
        finished_at=timestamp(),
        commit_tied=measuring.answered.commit_tied,
        services=tuple(sorted(stages.reached)),
        control=control,
    )
    ancestors = None if request.is_head else tuple(context.repository.ancestors(request.commit))

    def details(measured: Measured, whose: ChecksInfo) -> Details:
        declared = measured.declared
        names = tuple(rule.name for rule in declared.rules.rules) if job.confined else ()
        whose = structs.replace(whose, digest=declared.digest, names=names)
        found = details_of(given.cases, declared.rules, with_answers=declared.with_answers)
        own = structs.replace(info, control=ControlInfo()) if whose.proposed_for else info
        found = found.finished(structs.replace(own, checks=whose), measured.scores.passages)
        return replace(found, ancestors=ancestors)

    judging = ChecksInfo(
        checks.id,
        approved=checks.trust is Trust.APPROVED,
        changed=measuring.checks.declared.changed_in(measuring.own_rules),
        moves=first.declared.moves_to(second.declared) if second else (),
        proposed=second.run.key if second else "",
    )
    return NewRun(
        first.run,
        details(first, judging),
        second and (second.run, details(second, ChecksInfo(request.commit, proposed_for=first.run.key))),
    )


def _carried(measuring: Measuring, request: Request, digests: Digests) -> tuple[Scores, dict[str, Scored]]:
    """An earlier run's answers, if it was of the same files, and the same by the commit's own checks."""
    stored = measuring.stages.context.stored
    earlier = None if request.fresh else twin_of(stored, request.tree, any_cases=True)
    if not earlier or met_a_drift(stored, earlier.run):
        return Scores(), {}
    passages = RunDetails(stored, earlier.run).passages()

    def alike(key: str, checks: Sequence[str]) -> dict[str, Scored]:
        found = (c for c in alike_results(stored, key, digests) if list(identities(c.verdicts)) == checks)
        return {case.case_id: Scored(case, passages=passages.get(case.case_id, ())) for case in found}

    first = alike(earlier.run, measuring.checks.declared.identities)
    if not measuring.rules_moved:
        return Scores(first.values()), {}
    second = alike(proposed_key(stored, earlier.run), measuring.own_rules.identities)
    both = [id for id in first if id in second]
    return Scores(first[id] for id in both), {id: second[id] for id in both}


def _go_on(
    measuring: Measuring, request: Request, scores: Scores, on_progress: Callable[[int], None]
) -> None:
    """Add the answers that this request has paid for already, and journal those to come."""
    stored = measuring.stages.context.stored
    noted = journal.of_request(stored, request, measuring.checks.declared.digest, scores)

    def note(scored: Scored, part: str) -> None:
        noted.add_case(scored, part)
        on_progress(len(scores.results))

    measuring.on_scored, measuring.parts = note, noted.parts
    on_progress(len(scores.results))


def _checks_for(context: JobContext, request: Request) -> Commit:
    """The approved commit, or else the head of the branch."""
    repository = context.repository
    try:
        approved = None if request.own_checks else approved_run(context.stored)
        if approved is None:
            return Commit(request.commit if request.is_head else repository.head(), Trust.BRANCH)
        if not repository.has(commit := approved[0].git_commit or ""):
            raise Failed("run_failed", "checks", f"The repository no longer has the commit {commit}.")
        repository.keep(commit)
    except Refusal as refusal:
        raise Failed("setup_failed", "repository", str(refusal)) from None
    return Commit(commit, Trust.APPROVED)


def _changed_files(context: JobContext, commit: str, baseline: Run | None) -> dict[str, bool]:
    """The baseline's files under test that are in the repository. The house could work this out by itself."""
    approved = baseline and baseline.artifacts and baseline.git_commit
    if not (baseline and approved and approved_run(context.stored) and context.repository.has(approved)):
        return {}
    then, now = (context.repository.files(each, list(baseline.artifacts)) for each in (approved, commit))
    return {path: now.get(path) != entry for path, entry in then.items()}
