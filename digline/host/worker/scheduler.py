"""Deciding what the worker does next. One thread decides, and each task has a thread of its own."""

import threading
from collections.abc import Callable, Iterator, MutableMapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Literal, NamedTuple

from cachetools import TTLCache

from digline.clock import timestamp
from digline.core.requests import Request, RequestState
from digline.host.activity import Actor
from digline.host.requests.asking import run_now
from digline.host.requests.board import read_board, read_request
from digline.host.requests.doubts import (
    acceptances_to_measure,
    cases_to_cover,
    record_to_make,
    requests_in_doubt,
)
from digline.host.worker.asking_again import cover_new_cases, make_record, measure_accepted, settle
from digline.host.worker.changes import FETCH_HOLDS, follow_branch, look_up
from digline.host.worker.context import JobContext
from digline.host.worker.endings import WORKER, take_back
from digline.host.worker.reuse import last_news, result_for, reuse
from digline.host.worker.stand_in_tries import try_stand_in
from digline.host.worker.tasks import make_run
from digline.store.base.layout import StoredSuite
from digline.store.base.locks import erasure_waits
from digline.store.cache.memory import remembered
from digline.store.requests.queue import reading_queue
from digline.store.threads.notes import stand_ins_to_try

Kind = Literal["fetch", "reuse", "run", "try", "again"]

_LOOK_EVERY = 0.2
_FOLLOW_EVERY, _MEASURE_EVERY = 60, 3600


class _Task(NamedTuple):
    kind: Kind
    stored: StoredSuite
    request: Request | None
    thread: threading.Thread
    ended: threading.Event


class _Yielding(threading.Event):
    """Tells the tasks of one suite to put their work down. It is also set when the worker stops."""

    def __init__(self, stopping: threading.Event) -> None:
        super().__init__()
        self._stopping = stopping

    def is_set(self) -> bool:
        return super().is_set() or self._stopping.is_set()


class Scheduler:
    """`on_end` is told of each request that a task ended, and `on_fault` of what went wrong besides."""

    def __init__(
        self,
        contexts: Sequence[JobContext],
        parallel: int,
        stopping: threading.Event,
        on_end: Callable[[StoredSuite, Request], None],
        on_fault: Callable[[Exception], object],
    ) -> None:
        self._settings, self._parallel, self._stopping = contexts, parallel, stopping
        self._on_end, self._on_fault = on_end, on_fault
        self._tasks: list[_Task] = []
        self._yielding = {context.stored: _Yielding(stopping) for context in contexts}
        self._woken, self._telling = threading.Event(), threading.Lock()
        self._looked_up: MutableMapping[str, bool] = TTLCache(10_000, FETCH_HOLDS.total_seconds())
        self._followed: MutableMapping[tuple[StoredSuite, str], bool] = TTLCache(10_000, _FOLLOW_EVERY)
        self._measured: MutableMapping[tuple[StoredSuite, str], bool] = TTLCache(10_000, _MEASURE_EVERY)
        self._told: MutableMapping[str, bool] = TTLCache(100, 600)

    def work(self, *, once: bool) -> None:
        """With `once`, until nothing more can be done without an owner."""
        self._each_suite(self._keep_schedule)
        try:
            while not self._stopping.is_set():
                self._woken.clear()
                self._clear_away()
                self._give_way()
                self._each_suite(self._try_stand_ins)  # first, since someone is waiting at the page
                self._each_suite(self._ask_again)
                self._hand_out()
                self._each_suite(self._follow)
                if once and not self._tasks and not any(each.is_set() for each in self._yielding.values()):
                    break
                if not once:
                    self._each_suite(self._keep_schedule)
                self._woken.wait(_LOOK_EVERY)
        finally:
            self._stopping.set()
            for task in self._tasks:
                task.thread.join()

    def _clear_away(self) -> None:
        for task in [each for each in self._tasks if each.ended.is_set()]:
            self._tasks.remove(task)
            if task.kind == "fetch" and task.request:
                self._looked_up[task.request.id] = True

    def _give_way(self) -> None:
        """An erasure goes next. A request that it cuts short goes on afterwards, from its answers."""
        for stored, yielding in self._yielding.items():
            with self._telling_faults():
                if erasure_waits(stored):
                    yielding.set()
                elif yielding.is_set() and not any(task.stored == stored for task in self._tasks):
                    yielding.clear()
                    self._measured.clear()

    def _hand_out(self) -> None:
        """The oldest request first, whichever suite it is of."""
        queued: list[tuple[Request, JobContext, bool]] = []

        def gather(context: JobContext) -> None:
            board = read_board(context.stored)
            queued.extend(
                (each, context, board.state_of(each) is not RequestState.WAITING) for each in board.open
            )

        self._each_suite(gather)
        busy = {task.request.id for task in self._tasks if task.request}
        for request, context, allowed in sorted(queued, key=lambda each: each[0].asked_at):
            if request.id not in busy:
                with self._telling_faults():
                    self._advance(context, request, allowed)

    def _advance(self, context: JobContext, request: Request, allowed: bool) -> None:
        stored = context.stored
        if request.state is RequestState.RUNNING:  # its task could not even put it back
            take_back(stored, request.id, counted=True)
            return
        kind = "fetch" if request.facts is None else self._next_for(context, request, allowed)
        if kind and request.id not in self._looked_up:  # the branch may have moved while it waited
            kind = "fetch"
        if kind == "fetch" and not self._running("fetch", stored):
            self._begin(kind, stored, request, partial(look_up, context, request, self._stopping))
        elif kind == "reuse":
            self._begin(kind, stored, request, partial(reuse, context, request))
        elif kind == "run":
            self._begin(kind, stored, request, partial(make_run, context, request, self._yielding[stored]))

    def _next_for(self, context: JobContext, request: Request, allowed: bool) -> Kind | None:
        stored = context.stored
        under_way = [*self._running("run", stored), *self._running("reuse", stored)]
        others = [task.request for task in under_way if task.request]
        # The first may give the second its result, and the runs of the branch have to end in their order.
        if any(other.tree == request.tree or (other.is_head and request.is_head) for other in others):
            return None
        if result_for(stored, request):
            return "reuse"
        # A run waits for the baseline's record, or its verdict would have no rate.
        return "run" if allowed and not self._running("again", stored) and self._has_room(context) else None

    def _has_room(self, context: JobContext) -> bool:
        busy = [*self._running("run"), *self._running("try"), *self._running("again")]
        deploying = context.job.deploy and any(task.stored == context.stored for task in busy)
        return not deploying and len(busy) < self._parallel

    def _try_stand_ins(self, context: JobContext) -> None:
        if not self._running("try", context.stored) and self._has_room(context):
            for found in stand_ins_to_try(context.stored)[:1]:
                self._begin(
                    "try",
                    context.stored,
                    None,
                    partial(try_stand_in, context, *found, self._yielding[context.stored]),
                )

    def _ask_again(self, context: JobContext) -> None:
        """First what the records lack, which is tried again only after a while, and then the doubts."""
        stored, stopping = context.stored, self._yielding[context.stored]
        if self._running("again", stored) or not self._has_room(context):
            return
        accepted = remembered(("accepted", stored), partial(acceptances_to_measure, stored), len)
        wanted: dict[str, Callable[[], None]] = {
            remembered(("record", stored), partial(record_to_make, stored), len): partial(
                make_record, context, stopping
            ),
            remembered(("cover", stored), partial(cases_to_cover, stored), len): partial(
                cover_new_cases, context, stopping
            ),
            **{key: partial(measure_accepted, context, key, stopping) for key in accepted},
        }
        for name, work in wanted.items():
            if name and (stored, name) not in self._measured:
                self._measured[stored, name] = True
                self._begin("again", stored, None, work)
                return
        for found in remembered(("doubts", stored), partial(requests_in_doubt, stored), lambda found: 0)[:1]:
            self._begin("again", stored, None, partial(settle, context, *found, stopping))

    def _follow(self, context: JobContext) -> None:
        stored = context.stored
        news = str(remembered(("news", stored), partial(last_news, stored), len))
        if (stored, news) not in self._followed and not self._running("fetch", stored):
            self._followed[stored, news] = True
            self._begin("fetch", stored, None, partial(follow_branch, context))

    def _keep_schedule(self, context: JobContext) -> None:
        if hours := context.job.every_hours:
            with reading_queue(context.stored) as queue:
                last = next(queue.of_origin("schedule", 1), None)
            due = timestamp(datetime.now(UTC) - timedelta(hours=hours))
            if last is None or (not last.is_open and last.asked_at <= due):
                run_now(context.stored, Actor(context.stored.root, WORKER), "schedule")

    def _running(self, kind: Kind, stored: StoredSuite | None = None) -> list[_Task]:
        return [task for task in self._tasks if task.kind == kind and stored in (None, task.stored)]

    def _begin(
        self, kind: Kind, stored: StoredSuite, request: Request | None, work: Callable[[], None]
    ) -> None:
        def carry_out() -> None:
            with self._telling_faults():
                try:
                    work()
                except Exception:
                    is_cut_short = self._yielding[stored].is_set()
                    if request:
                        take_back(stored, request.id, counted=not is_cut_short)
                    if not is_cut_short:
                        raise
            with self._telling_faults():
                if request and not (now := read_request(stored, request.id)).is_open:
                    self._on_end(stored, now)
            task.ended.set()
            self._woken.set()

        task = _Task(kind, stored, request, threading.Thread(target=carry_out), threading.Event())
        self._tasks.append(task)
        task.thread.start()

    def _each_suite(self, step: Callable[[JobContext], None]) -> None:
        for context in self._settings:
            with self._telling_faults():
                if not self._yielding[context.stored].is_set():
                    step(context)

    @contextmanager
    def _telling_faults(self) -> Iterator[None]:
        """One suite's damaged file stops no other, and is not told five times a second."""
        try:
            yield
        except Exception as error:
            with self._telling:
                if str(error) not in self._told and not self._stopping.is_set():
                    self._told[str(error)] = True
                    self._on_fault(error)
