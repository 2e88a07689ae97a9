"""What the worker holds a commit against: its reference, and the commits that can be controls."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from digline.clock import timestamp
from digline.core.cases import Case
from digline.core.comparison.edits import RuleFingerprints
from digline.core.document.run import CaseResult, Run
from digline.core.evidence.controls import with_results
from digline.core.gate.verdict import DRIFTS
from digline.core.identity import digest
from digline.core.refusals import unless_refused
from digline.core.requests import Request
from digline.core.run_details import ControlInfo, RunInfo
from digline.core.scores import Scores
from digline.host.baselines.approved_checks import approved_run
from digline.host.runs.new_details import details_of
from digline.host.worker.context import JobContext
from digline.host.worker.controls import Controls, Setting
from digline.host.worker.measuring import Commit, Measuring
from digline.host.worker.setups import Trust
from digline.run.fingerprints import case_details
from digline.store.base.layout import StoredSuite
from digline.store.baselines.acceptances import ACCEPTANCES
from digline.store.baselines.accepted import acceptances_for, accepted_results
from digline.store.baselines.approvals import promotion_of
from digline.store.baselines.reference import (
    Digests,
    added_key,
    alike_results,
)
from digline.store.index.summaries import RunSummary, Summaries
from digline.store.requests.queue import reading_queue
from digline.store.runs.details import RunDetails
from digline.store.runs.documents import run_keys
from digline.store.runs.saving import save_run

_LOOKED_AT, _SUSPECTS_NAMED = 25, 20


class Reference(NamedTuple):
    """The baseline with the added and the accepted answers, and the cases that the latter are of."""

    run: Run
    accepted: set[str]
    digests: Digests
    added: str  # the key of the added answers


def digests_of(cases: Iterable[Case]) -> Digests:
    found = ((case.id, case_details(case, with_inputs=False).digested()) for case in cases)
    return {id: digests for id, digests in found if digests is not None}


def reference_for(
    stored: StoredSuite, baseline: Run, info: RunInfo, run: Run | None, digests: Digests
) -> Reference:
    added = added_key(stored, baseline)
    reference = with_results(baseline, alike_results(stored, added, digests))
    keys = acceptances_for(stored, info, run.key if run else "", promotion_of(baseline))
    accepted = accepted_results(stored, keys, reference, digests, run, info)
    return Reference(with_results(reference, accepted), {case.case_id for case in accepted}, digests, added)


def change_digest(stored: StoredSuite, request: Request) -> str:
    """In the place of its name, which may be a person's. A name that is used again after a merge is new."""
    if request.is_head or not request.change:
        return ""
    with reading_queue(stored) as queue:
        merged = (each for each in queue.all() if each.is_merged and each.change == request.change)
        last = next((each.id for each in merged if each.commit != request.commit), "")
    return digest([request.change, last] if last else request.change)


def merged_acceptances(context: JobContext, head: str) -> tuple[str, ...]:
    """The accepted trials whose changes are in a commit of the branch, and not yet in the baseline's."""
    stored, repository = context.stored, context.repository
    approved = found[0].git_commit if (found := approved_run(stored)) else None
    with reading_queue(stored) as queue:
        recent = [each for each in queue.recent() if each.trial]

    def is_merged(key: str) -> bool:
        own = [each for each in recent if each.run == key]
        changes = {each.change for each in own if each.change}
        commits = {each.commit for each in recent if each.run == key or each.change in changes}
        held = [each for each in commits if repository.holds(head, each)]
        return any(
            not (approved and repository.has(approved) and repository.holds(approved, each)) for each in held
        )

    return tuple(filter(is_merged, ACCEPTANCES.keys(stored)))


def ask_controls(measuring: Measuring, request: Request, reference: Reference, scores: Scores) -> ControlInfo:
    """Ask whichever controls are called for, and store their answers."""
    context, commit = measuring.stages.context, measuring.tested.id
    stored, repository = context.stored, context.repository
    if measuring.plan.policy.gate == "rules":
        return ControlInfo(reference.run.key)
    approved = found[0].git_commit if (found := approved_run(stored)) else None
    earlier = _runs_of_the_branch(context, commit, request.run)
    if request.is_head:
        base = earlier[0].git_commit if earlier else None
    else:
        base = request.facts.base if request.facts else None
    setting = Setting(
        not request.is_head,
        Commit(approved, Trust.APPROVED) if approved and repository.has(approved) else None,
        Commit(base, Trust.APPROVED if base == approved else Trust.BRANCH) if base else None,
        {
            c.case_id: c
            for each in earlier[:1]
            if base != approved
            for c in alike_results(stored, each.key, reference.digests)
        },
        any(DRIFTS.intersection(each.verdict.cautions) for each in earlier[:1]),
        any(each.verdict.worse and "drift" not in each.verdict.cautions for each in earlier[:1]),
        reference.accepted,
        reference.digests,
    )
    shown = Controls(measuring, setting, reference.run, scores).run()
    key = ""
    if shown.results and base and not request.is_head:
        rules, cases = measuring.checks.declared.rules, measuring.plan.cases
        results = [replace(case, responses=()) for case in shown.results.values()]
        key = save_side_run(stored, replace(reference.run, git_commit=base), results, cases, rules)
    is_suspect = request.is_head and shown.sources != {"drift"}
    suspects = _suspects(context, commit, earlier) if is_suspect else ()
    return ControlInfo(reference.run.key, key, tuple(sorted(shown.sources)), suspects, reference.added)


def save_side_run(
    stored: StoredSuite,
    like: Run,
    results: Sequence[CaseResult],
    cases: Iterable[Case],
    rules: RuleFingerprints,
    cases_version: int = 0,
) -> str:
    """Store answers that take the place of some of the record. Call this inside `writing_run`."""
    now, ids = timestamp(), {case.case_id for case in results}
    run = replace(
        like,
        created_at=now,
        promoted_at="",
        results=results,
        aggregate=(),
        artifacts={},
        pinned=(),
        usage=None,
    )
    details = details_of(
        (c for c in cases if c.id in ids), rules, with_answers=any(c.responses for c in results)
    )
    info = RunInfo("worker", "worker", now, finished_at=now, cases_version=cases_version, is_side_run=True)
    return save_run(stored, run, replace(details, info=info), trial=True).key


def suspects_of(context: JobContext, commit: str) -> tuple[str, ...]:
    return _suspects(context, commit, _runs_of_the_branch(context, commit, ""))


def _runs_of_the_branch(context: JobContext, commit: str, but: str) -> list[RunSummary]:
    """The newest ones that the commit contains, back to the baseline's, with today's verdict."""
    summaries, ancestors = Summaries(context.stored), set(context.repository.ancestors(commit))
    since = summaries.baseline.key if summaries.baseline else ""
    keys = [key for key in run_keys(context.stored)[:_LOOKED_AT] if key >= since and key != but]
    found = unless_refused(lambda: summaries.of(keys).found, []) or {}
    runs = (run for key in keys if isinstance(run := found.get(key), RunSummary))
    return [run for run in runs if run.git_commit in ancestors and RunDetails(context.stored, run.key).info()]


def _suspects(context: JobContext, commit: str, earlier: Sequence[RunSummary]) -> tuple[str, ...]:
    """If this run is bad, the commits after the last good run, up to the first bad one."""
    for run in earlier:
        if run.verdict.exit_code == 0:
            return tuple(context.repository.between(run.git_commit or "", commit, _SUSPECTS_NAMED))
        commit = (run.git_commit if run.verdict.state == "worse" else None) or commit
    return ()
