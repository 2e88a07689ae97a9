"""Asking a finished run's cases again in the sandbox: for the baseline's record, or to settle a doubt."""

import secrets
import threading

from msgspec.structs import replace

from digline.cases.stored_form import case_to_text
from digline.core.document.run import Run
from digline.core.phrases import say
from digline.core.refusals import Refusal
from digline.core.requests import Failure, Request
from digline.core.scores import Scores
from digline.host.requests.given_cases import given_cases
from digline.host.runs.lookup import require_baseline
from digline.host.runs.records import keep_record
from digline.host.worker.inside.messages import Goal, goal_of
from digline.host.worker.results import read_later_answers
from digline.host.worker.stages import JobContext, Stages
from digline.run.extending import extended
from digline.run.fingerprints import case_details
from digline.store.baselines.policies import read_policies
from digline.store.erasure.guards import writing_run
from digline.store.requests.folders import SCRATCH
from digline.store.requests.queue import changing_queue
from digline.store.runs.details import RunDetails
from digline.store.runs.documents import read_run
from digline.store.runs.saving import save_later_answers


def make_record(context: JobContext, stopping: threading.Event) -> None:
    """By running the approved commit, which needs no permission."""
    stored = context.stored
    with writing_run(stored):
        baseline = require_baseline(stored)
        scores = _ask(context, baseline, None, stopping)
        keep_record(stored, baseline, extended(baseline, scores))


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
    stored, commit = context.stored, run.git_commit or ""
    if not context.repository.has(commit):
        raise _not_asked(run, Failure("unknown_commit"))
    # A case that was edited since is another question.
    had, ids = RunDetails(stored, run.key).fingerprints(), {case.case_id for case in run.results}
    cases = [
        case
        for case in given_cases(stored, context.job.served).cases
        if case.id in ids
        and (had is None or had.cases.get(case.id) == case_details(case, with_inputs=False).digested())
    ]
    goal: Goal = goal_of(read_policies(stored).present, cases, baseline, run)
    name = secrets.token_hex(6)
    try:
        stages = Stages(context, commit, SCRATCH.make(stored, name), lambda done: stopping.is_set())
        outcome = (
            stages.run(list(map(case_to_text, cases)), goal) if cases else Failure("run_failed", "cases")
        )
    finally:
        SCRATCH.remove(stored, name)
    if isinstance(outcome, Failure):
        raise _not_asked(run, outcome)
    return read_later_answers(outcome, cases, run)


def _not_asked(run: Run, failure: Failure) -> Refusal:
    return Refusal(
        say("The cases of the run {key} could not be asked again.", key=run.key),
        say("Run the branch again on the Requests page, whose log says why."),
        cause=" ".join(filter(None, (failure.cause, failure.detail))),
    )
