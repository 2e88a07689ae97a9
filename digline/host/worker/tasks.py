"""Carrying a request out, from its cases to its end."""

import threading
import time

from digline.core.events import RequestStarted
from digline.core.refusals import Refusal, unless_refused
from digline.core.requests import Failed, Failure, Request, RequestState
from digline.host.activity import Actor
from digline.host.baselines.approved_checks import approved_digest
from digline.host.requests.board import read_request
from digline.host.requests.given_cases import GivenCases, given_cases
from digline.host.worker.asking_again import add_to_record
from digline.host.worker.context import JobContext
from digline.host.worker.endings import WORKER, discard_journals, fail, finish, keep_log, move, take_back
from digline.host.worker.new_runs import measure_request
from digline.host.worker.stages import Stages
from digline.store.base.layout import StoredSuite
from digline.store.erasure.guards import writing_run
from digline.store.requests.logs import RUN_LOGS, SETUP_LOGS
from digline.store.requests.queue import change_if_open

_NOTE_EVERY = 0.5


def make_run(context: JobContext, request: Request, stopping: threading.Event) -> None:
    """An erasure waits for all of it, so no log or result can bring an erased case back."""
    stored = context.stored
    with writing_run(stored):
        try:
            given = given_cases(stored, context.job.served)
        except Refusal as refusal:
            keep_log(RUN_LOGS, stored, request, str(refusal))
            fail(stored, request, Failure("run_failed", "cases"))
            return
        checks = approved_digest(stored)
        begun = move(stored, request.id, RequestState.RUNNING, cases=given.digest, checks=checks)
        if begun is None:
            return
        event = RequestStarted(
            suite=stored.name, request=begun.id, commit=begun.commit, confined=context.job.confined
        )
        Actor(stored.root, WORKER).record(stored.tenant, event)
        watch = _Watch(stored, begun, len(given.cases), stopping)
        stages = Stages(context, begun.id, watch.should_stop)
        try:
            unless_refused(
                lambda: add_to_record(context, given, stopping), []
            )  # a new failure is then a caution
            with stages:
                outcome = measure_request(stages, begun, given, watch.note)
        except Failed as failed:
            if stopping.is_set():
                take_back(stored, begun.id, counted=False)
                return
            _keep_logs(stored, begun, stages, given)
            fail(stored, begun, failed.failure)
            discard_journals(stored)
            return
        _keep_logs(stored, begun, stages, given)
        info = outcome.details.info
        assert info is not None
        if approved_digest(stored) not in (checks, info.checks.digest):  # other rules were approved meanwhile
            take_back(stored, begun.id, counted=False)
            return
        change_if_open(
            stored, begun.id, checks=checks if info.checks.approved and checks else info.checks.digest
        )
        finish(stored, begun, outcome.run, outcome.details, proposed=outcome.proposed)
        discard_journals(stored)


def _keep_logs(stored: StoredSuite, request: Request, stages: Stages, given: GivenCases) -> None:
    keep_log(SETUP_LOGS, stored, request, stages.shared_log)
    keep_log(RUN_LOGS, stored, request, stages.log, given.cases if stages.has_given_cases else ())


class _Watch:
    """Notes the progress in the queue, and finds there whether the request was cancelled."""

    def __init__(self, stored: StoredSuite, request: Request, total: int, stopping: threading.Event) -> None:
        self._stored, self._id, self._total, self._stopping = stored, request.id, total, stopping
        self._looked, self._noted, self._open = 0.0, 0.0, True

    def should_stop(self) -> bool:
        if time.monotonic() - self._looked > _NOTE_EVERY:
            self._looked = time.monotonic()
            self._open = read_request(self._stored, self._id).is_open
        return self._stopping.is_set() or not self._open

    def note(self, done: int) -> None:
        if not self._noted or done == self._total or time.monotonic() - self._noted > _NOTE_EVERY:
            self._noted = time.monotonic()
            change_if_open(self._stored, self._id, done=done, total=self._total)
