"""What the worker does for a request: look its commit up, and make its run."""

import threading
import time
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from digline.clock import timestamp
from digline.core.events import RequestStarted
from digline.core.policy import DEFAULT_POLICY
from digline.core.refusals import Refusal, unless_refused
from digline.core.requests import Failure, Request, RequestState
from digline.core.run_details import RunInfo
from digline.host.activity import Actor
from digline.host.requests.asking import note_merge
from digline.host.requests.board import read_request
from digline.host.requests.given_cases import GivenCases, given_cases
from digline.host.runs.new_details import details_of
from digline.host.worker.endings import fail, finish, keep_log, move, take_back
from digline.host.worker.inside.messages import goal_of
from digline.host.worker.results import Result, read_result
from digline.host.worker.reuse import twin_of
from digline.host.worker.stages import JobContext, Stages
from digline.store.base.layout import StoredSuite
from digline.store.baselines.baseline import read_baseline
from digline.store.baselines.policies import read_policies
from digline.store.erasure.guards import writing_run
from digline.store.requests.folders import SCRATCH
from digline.store.requests.logs import RUN_LOGS, SETUP_LOGS
from digline.store.requests.queue import change_if_open

WORKER = "worker"  # in the activity log
FETCH_HOLDS = timedelta(seconds=10)
_NOTE_EVERY = 0.5


def look_up(context: JobContext, request: Request, stopping: threading.Event) -> None:
    """It runs nothing of the commit, so it needs no permission, and the owner sees what they are allowing."""
    stored, repository = context.stored, context.repository
    try:
        repository.fetch(max(request.asked_at, timestamp(datetime.now(UTC) - FETCH_HOLDS)))
        head = repository.head()
        facts = repository.facts(commit := head if request.of_head else request.commit, head)
    except Refusal as refusal:
        if not stopping.is_set():
            keep_log(RUN_LOGS, stored, request, str(refusal))
            fail(stored, request, Failure("unknown_commit", "repository"))
        return
    if facts is None:
        fail(stored, request, Failure("unknown_commit"))
    else:
        change_if_open(stored, request.id, commit=commit, facts=facts)


def follow_branch(context: JobContext) -> None:
    """Nobody need request a merge: its trial becomes the ordinary run as soon as it is seen."""
    stored, repository = context.stored, context.repository
    repository.fetch(timestamp())
    facts = repository.facts(head := repository.head(), head)
    if facts and (twin := twin_of(stored, facts.tree)) and twin.trial:
        note_merge(stored, Actor(stored.root, WORKER), head)


def make_run(context: JobContext, request: Request, stopping: threading.Event) -> None:
    """An erasure waits for all of it, so no log or result can bring an erased case back."""
    stored = context.stored
    with writing_run(stored):
        try:
            given = given_cases(stored, context.job.served)
            # What cannot be read is for the verdict to report. The run is worth making all the same.
            policy = unless_refused(lambda: read_policies(stored).present, []) or DEFAULT_POLICY
            goal = goal_of(policy, given.cases, unless_refused(lambda: read_baseline(stored), []))
        except Refusal as refusal:
            keep_log(RUN_LOGS, stored, request, str(refusal))
            fail(stored, request, Failure("run_failed", "cases"))
            return
        begun = move(stored, request.id, RequestState.RUNNING, cases=given.digest)
        if begun is None:
            return
        event = RequestStarted(
            suite=stored.name, request=begun.id, commit=begun.commit, confined=context.job.confined
        )
        Actor(stored.root, WORKER).record(stored.tenant, event)
        watch = _Watch(stored, begun, len(given.cases), stopping)
        try:
            stages = Stages(context, begun.commit, SCRATCH.make(stored, begun.id), watch)
            outcome = stages.run(given.texts, goal)
        finally:
            SCRATCH.remove(stored, begun.id)
        if isinstance(outcome, Failure) and stopping.is_set():
            take_back(stored, begun.id, counted=False)
        else:
            _record(context, begun, given, stages, outcome)


def _record(
    context: JobContext, request: Request, given: GivenCases, stages: Stages, outcome: Failure | bytes
) -> None:
    stored, job, log = context.stored, context.job, stages.log
    result: Failure | Result
    try:
        result = (
            outcome
            if isinstance(outcome, Failure)
            else read_result(outcome, given.cases, job, commit=request.commit, created_at=request.started_at)
        )
    except Refusal as refusal:
        result, log = Failure("run_failed", "result"), f"{log}\n{refusal}"
    keep_log(SETUP_LOGS, stored, request, stages.setup_log)
    keep_log(RUN_LOGS, stored, request, log, given.cases)
    if isinstance(result, Failure):
        fail(stored, request, result)
        return
    run, report = result
    info = RunInfo(
        request.by,
        "worker",
        request.started_at,
        request.label,
        timestamp(),
        source=f"{job.file}:suite" if ":" not in job.file else job.file,
        commit_tied=report.commit_tied,
        cases_version=given.version,
        request=request.id,
        unconfined=not job.confined,
        services=stages.reached,
    )

    details = details_of(given.cases, report.rules, with_answers=report.with_answers)
    ancestors = None if request.is_head else tuple(context.repository.ancestors(request.commit))
    details = details.finished(info, report.passages if report.with_answers else {})
    finish(stored, request, run, replace(details, ancestors=ancestors))


class _Watch:
    """Notes the progress in the queue, and finds there whether the request was cancelled."""

    def __init__(self, stored: StoredSuite, request: Request, total: int, stopping: threading.Event) -> None:
        self._stored, self._id, self._total, self._stopping = stored, request.id, total, stopping
        self._noted: int | None = None
        self._looked, self._open = 0.0, True

    def __call__(self, done: int | None) -> bool:
        begins = self._noted is None and done is not None
        if begins or time.monotonic() - self._looked > _NOTE_EVERY:
            self._looked = time.monotonic()
            if done is not None and done != self._noted:
                self._noted = done
                change_if_open(self._stored, self._id, done=done, total=self._total)
            self._open = read_request(self._stored, self._id).is_open
        return self._stopping.is_set() or not self._open
