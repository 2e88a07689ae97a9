"""Asking a finished run's cases again in the sandbox: for the baseline's record, or to settle a doubt."""

import secrets
import threading

from msgspec.structs import replace

from digline.core.document.run import Run
from digline.core.phrases import say
from digline.core.refusals import Refusal
from digline.core.requests import Failed, Failure, Request
from digline.core.scores import Scores
from digline.core.withholding import copies_in
from digline.host.requests.given_cases import given_cases
from digline.host.runs.lookup import require_baseline
from digline.host.runs.records import keep_record
from digline.host.worker.context import JobContext
from digline.host.worker.measuring import Commit, Measuring, Plan
from digline.host.worker.setups import Trust
from digline.host.worker.stages import Stages
from digline.run.extending import extended
from digline.run.fingerprints import case_details
from digline.store.baselines.policies import read_policies
from digline.store.erasure.guards import writing_run
from digline.store.requests.queue import changing_queue
from digline.store.runs.details import RunDetails
from digline.store.runs.documents import is_trial, read_run
from digline.store.runs.saving import save_later_answers


def make_record(context: JobContext, stopping: threading.Event) -> None:
    """By running the approved commit, which needs no permission."""
    stored = context.stored
    with writing_run(stored):
        baseline = require_baseline(stored)
        scores = _ask(context, baseline, None, stopping)
        keep_record(stored, baseline, extended(baseline, scores).without_responses())


def settle(context: JobContext, request: Request, doubt: str, stopping: threading.Event) -> None:
    """One try for each `doubt`. Whatever comes of it, the request then has its verdict."""
    stored = context.stored
    try:
        with writing_run(stored):
            run = read_run(stored, request.run)
            scores = _ask(context, run, require_baseline(stored), stopping)
            save_later_answers(stored, extended(run, scores), scores.passages)
    finally:
        if not stopping.is_set():
            with changing_queue(stored) as queue:
                for each in queue.of_run(request.run):
                    queue.put(replace(each, settled=doubt))


def _ask(context: JobContext, run: Run, baseline: Run | None, stopping: threading.Event) -> Scores:
    stored, given = context.stored, given_cases(context.stored, context.job.served).cases
    # A case that was edited since is another question.
    had, ids = RunDetails(stored, run.key).fingerprints(), {case.case_id for case in run.results}
    cases = [
        case
        for case in given
        if case.id in ids
        and (had is None or had.cases.get(case.id) == case_details(case, with_inputs=False).digested())
    ]
    plan = Plan(cases, copies_in(given), read_policies(stored).present, baseline)
    try:
        if not cases:
            raise Failed("run_failed", "cases")
        with Stages(context, secrets.token_hex(6), stopping.is_set) as stages:
            return Measuring(stages, plan, *commits_of(context, run)).later_answers(run)
    except Failed as failed:
        raise _not_asked(run, failed.failure) from None


def commits_of(context: JobContext, run: Run) -> tuple[Commit, Commit]:
    """The commit that answered in a stored run, and the one whose checks scored it."""
    stored, commit = context.stored, run.git_commit or ""
    if run.promoted_at:
        tested = checks = Commit(commit, Trust.APPROVED)
    else:
        tested = checks = Commit(commit, Trust.TRIAL if is_trial(stored, run.key) else Trust.BRANCH)
        if (info := RunDetails(stored, run.key).info()) and (whose := info.checks).commit not in ("", commit):
            checks = Commit(whose.commit, Trust.APPROVED if whose.approved else Trust.BRANCH)
    if not all(context.repository.has(each.id) for each in (tested, checks)):
        raise Failed("unknown_commit")
    return tested, checks


def _not_asked(run: Run, failure: Failure) -> Refusal:
    return Refusal(
        say("The cases of the run {key} could not be asked again.", key=run.key),
        say("Run the branch again on the Requests page, whose log says why."),
        cause=" ".join(filter(None, (failure.cause, failure.detail))),
    )
