"""Asking a finished run's commit again: for a record, for cases that are new to it, or to settle a doubt."""

import secrets
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from msgspec import structs

from digline.core.answers import short_of_record
from digline.core.cases import Case
from digline.core.document.run import Run
from digline.core.phrases import say
from digline.core.refusals import Refusal
from digline.core.requests import Failed, Request
from digline.core.scores import Scored, Scores, unasked
from digline.core.withholding import copies_in
from digline.host.baselines.acceptance import promote_if_accepted
from digline.host.baselines.approved_checks import approved_run
from digline.host.requests.given_cases import GivenCases, given_cases
from digline.host.runs.lookup import require_baseline
from digline.host.runs.records import keep_record
from digline.host.worker.context import JobContext
from digline.host.worker.measuring import Commit, Measuring, Plan
from digline.host.worker.references import ask_controls, digests_of, reference_for, save_side_run
from digline.host.worker.setups import Trust
from digline.host.worker.stages import Stages
from digline.run.extending import decide_on, extended, scores_of
from digline.store.base.layout import StoredSuite
from digline.store.base.locks import suite_lock
from digline.store.baselines.acceptances import read_acceptance
from digline.store.baselines.policies import read_policies
from digline.store.baselines.reference import added_results
from digline.store.erasure.guards import writing_run
from digline.store.removal import remove_run
from digline.store.requests.queue import changing_queue
from digline.store.runs.details import RunDetails, change_info
from digline.store.runs.documents import is_trial, keys_with_trials, read_run
from digline.store.runs.saving import save_later_answers

_adding = threading.Lock()


def make_record(context: JobContext, stopping: threading.Event) -> None:
    """By running the approved commit, which needs no permission."""
    with writing_run(stored := context.stored):
        baseline = require_baseline(stored)
        scores = _record(context, baseline, _unchanged_cases(context, baseline), stopping)
        keep_record(stored, baseline, extended(baseline, scores).without_responses())


def measure_accepted(context: JobContext, key: str, stopping: threading.Event) -> None:
    """Give the accepted cases of a trial their record, to which its change's later commits are held."""
    with writing_run(stored := context.stored):
        run, acceptance = read_run(stored, key), read_acceptance(stored, key)
        ids = {run.results[place].case_id for place in (acceptance.worse if acceptance else ())}
        scores = _record(context, run, [c for c in _unchanged_cases(context, run) if c.id in ids], stopping)
        save_later_answers(stored, extended(run, scores), scores.passages)


def cover_new_cases(context: JobContext, stopping: threading.Event) -> None:
    with writing_run(context.stored):
        add_to_record(context, given_cases(context.stored, context.job.served), stopping)


def add_to_record(context: JobContext, given: GivenCases, stopping: threading.Event) -> None:
    """Ask the approved commit about the cases that are new or edited. Call this inside `writing_run`."""
    stored = context.stored
    with _adding:
        if not (approved := approved_run(stored)) or read_policies(stored).present.gate == "rules":
            return
        had, digests = RunDetails(stored, approved[0].key).fingerprints(), digests_of(given.cases)
        cases = [c for c in given.cases if had and c.id in digests and had.cases.get(c.id) != digests[c.id]]
        if not (had and cases):
            return
        baseline = require_baseline(stored)
        scores = Scores(map(Scored, added_results(stored, baseline, digests)))
        if scores.results.keys() >= {case.id for case in cases}:
            return
        with _measuring(context, baseline, cases, stopping) as measuring:
            ids, samples = [case.id for case in cases], measuring.checks.declared.samples
            measuring.ask(lambda now: unasked(ids, samples, now) or short_of_record(now.values()), scores)
        key = save_side_run(stored, baseline, list(scores.results.values()), cases, had.suite, given.version)
        change_info(stored, baseline.key, added=key)
        earlier = approved[1].added
        if not any(earlier < other != key for other in keys_with_trials(stored)):  # no run was held to it
            _discard(stored, earlier)


def settle(context: JobContext, request: Request, doubt: str, stopping: threading.Event) -> None:
    """One try for each `doubt`. Whatever comes of it, the request then has its verdict."""
    stored = context.stored
    try:
        with writing_run(stored):
            _settle(context, request, stopping)
            promote_if_accepted(stored, request.run)
    finally:
        if not stopping.is_set():
            with changing_queue(stored) as queue:
                for each in queue.of_run(request.run):
                    queue.put(structs.replace(each, settled=doubt))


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


def _settle(context: JobContext, request: Request, stopping: threading.Event) -> None:
    stored = context.stored
    run, info = read_run(stored, request.run), RunDetails(stored, request.run).info()
    if info is None:
        return
    cases = _unchanged_cases(context, run)
    reference = reference_for(stored, require_baseline(stored), info, run, digests_of(cases))
    with _measuring(context, run, cases, stopping) as measuring:
        identities, ids = measuring.checks.declared.identities, {case.id for case in cases}
        scores = scores_of(replace(run, results=[case for case in run.results if case.case_id in ids]))
        decide = decide_on(
            measuring.gate(reference.run, run.results), cases, identities, run, to_record=False
        )
        control = ask_controls(measuring, request, reference, measuring.ask(decide, scores))
    scores.results = {case.case_id: case for case in run.results} | scores.results
    save_later_answers(stored, extended(run, scores), scores.passages)
    change_info(stored, run.key, control=control)
    _discard(stored, info.control.run)


def _record(context: JobContext, run: Run, cases: Sequence[Case], stopping: threading.Event) -> Scores:
    with _measuring(context, run, cases, stopping) as measuring:
        return measuring.ask(
            decide_on(None, cases, measuring.checks.declared.identities, run, to_record=True), scores_of(run)
        )


def _unchanged_cases(context: JobContext, run: Run) -> list[Case]:
    """A case that was edited since is another question."""
    cases = given_cases(context.stored, context.job.served).cases
    had, now = RunDetails(context.stored, run.key).fingerprints(), digests_of(cases)
    ids = {case.case_id for case in run.results if not case.suspended}
    return [
        c for c in cases if c.id in ids and c.id in now and (had is None or had.cases.get(c.id) == now[c.id])
    ]


@contextmanager
def _measuring(
    context: JobContext, run: Run, cases: Sequence[Case], stopping: threading.Event
) -> Iterator[Measuring]:
    stored = context.stored
    plan = Plan(
        cases, copies_in(given_cases(stored, context.job.served).cases), read_policies(stored).present
    )
    try:
        if not cases:
            raise Failed("run_failed", "cases")
        with Stages(context, secrets.token_hex(6), stopping.is_set) as stages:
            yield Measuring(stages, plan, *commits_of(context, run))
    except Failed as failed:
        raise Refusal(
            say("The cases of the run {key} could not be asked again.", key=run.key),
            say("Run the branch again on the Requests page, whose log says why."),
            cause=" ".join(filter(None, (failed.failure.cause, failed.failure.detail))),
        ) from None


def _discard(stored: StoredSuite, side_run: str) -> None:
    if side_run:
        with suite_lock(stored):
            remove_run(stored, side_run)
