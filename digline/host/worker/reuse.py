"""Answering a request from an earlier one that had the same tree and the same cases."""

from dataclasses import replace

from msgspec import structs

from digline.clock import just_after, timestamp
from digline.core.document.run import Run
from digline.core.requests import Request, RequestState
from digline.core.run_details import Details, RunInfo
from digline.host.baselines.approved_checks import are_approved
from digline.host.requests.given_cases import present_digest
from digline.host.requests.superseded import excuse_has_lapsed
from digline.host.worker.context import JobContext
from digline.host.worker.endings import finish, move
from digline.host.worker.references import merged_acceptances, suspects_of
from digline.store.base.layout import StoredSuite
from digline.store.base.locks import suite_lock
from digline.store.erasure.guards import writing_run
from digline.store.requests.queue import change_if_open, reading_queue
from digline.store.runs.details import RunDetails, write_details
from digline.store.runs.documents import is_trial, read_run, run_file
from digline.store.runs.proposed import proposed_key

_RECENT = 200


def twin_of(stored: StoredSuite, tree: str, *, any_cases: bool = False) -> Request | None:
    """The newest such request, if its run is still there."""
    with reading_queue(stored) as queue:
        done = [each for each in queue.of_tree(tree) if each.state is RequestState.DONE]
    cases = present_digest(stored) if done else ""
    alike = (
        each for each in done if (any_cases or each.cases == cases) and are_approved(stored, each.checks)
    )
    return next(
        (
            each
            for each in alike
            if run_file(stored, each.run).exists() and not excuse_has_lapsed(stored, each)
        ),
        None,
    )


def met_a_drift(stored: StoredSuite, key: str) -> bool:
    """Its answers are then of a model that may have recovered, and today's controls would not excuse them."""
    info = RunDetails(stored, key).info()
    return info is not None and info.control.met_a_drift


def result_for(stored: StoredSuite, request: Request) -> Request | None:
    """The twin whose result it can take. A drift is never copied, as if it had been met today."""
    twin = None if request.fresh else twin_of(stored, request.tree)
    is_stale = twin and request.is_head and met_a_drift(stored, twin.run) and not _is_newest(stored, twin)
    return None if is_stale else twin


def reuse(context: JobContext, request: Request) -> None:
    """The head of the branch gets a copy, unless that result is its newest run already."""
    stored = context.stored
    with writing_run(stored):
        if (twin := result_for(stored, request)) is None:
            return
        change_if_open(stored, request.id, cases=twin.cases, checks=twin.checks)
        if request.is_head and not _is_newest(stored, twin):
            if move(stored, request.id, RequestState.RUNNING):
                _copy(context, request, twin.run)
            return
        if trial := is_trial(stored, twin.run):
            _add_ancestors(stored, twin.run, context.repository.ancestors(request.commit))
        move(stored, request.id, RequestState.DONE, run=twin.run, reused=twin.run, trial=trial)


def last_news(stored: StoredSuite) -> tuple[str, ...]:
    """What, when it changes, is a reason to look at the branch at once."""
    with reading_queue(stored) as queue:
        trials = [each for each in queue.ended(most=_RECENT) if each.trial]
    asked = max((max(each.finished_at, each.asked_again_at) for each in trials), default="")
    return asked, present_digest(stored)


def _is_newest(stored: StoredSuite, twin: Request) -> bool:
    with reading_queue(stored) as queue:
        last = next(
            (each for each in queue.ended(most=_RECENT) if each.is_head and (each.run or each.failure)), None
        )
    return last is not None and last.run == twin.run and not is_trial(stored, twin.run)


def _copy(context: JobContext, request: Request, source: str) -> None:
    stored, now = context.stored, timestamp()
    merged, suspects = merged_acceptances(context, request.commit), suspects_of(context, request.commit)

    def copy(key: str, created_at: str) -> tuple[Run, Details]:
        run = replace(read_run(stored, key), created_at=created_at, git_commit=request.commit)
        details = RunDetails(stored, key).whole()
        earlier = details.info or RunInfo(request.by, "worker", now)
        label = request.label or earlier.label
        info = structs.replace(
            earlier, started_at=now, finished_at=now, label=label, request=request.id, reused=source
        )
        control = structs.replace(info.control, run="", suspects=suspects)
        info = structs.replace(info, change="", merged=merged, control=control, added="")
        return run, Details(info, details.rules, details.cases)

    first, second = copy(source, now), None
    if (key := proposed_key(stored, source)) and run_file(stored, key).exists():
        second = _with_checks(*copy(key, just_after(now)), proposed_for=first[0].key)
        first = _with_checks(*first, proposed=second[0].key)
    finish(stored, request, *first, reused=source, proposed=second)


def _with_checks(run: Run, details: Details, **changes: str) -> tuple[Run, Details]:
    assert details.info
    checks = structs.replace(details.info.checks, **changes)
    return run, replace(details, info=structs.replace(details.info, checks=checks))


def _add_ancestors(stored: StoredSuite, key: str, commits: list[str]) -> None:
    """A trial stands for every commit that has its tree."""
    with suite_lock(stored):
        details = RunDetails(stored, key).whole()
        ancestors = tuple(dict.fromkeys([*(details.ancestors or ()), *commits]))
        write_details(stored, key, replace(details, ancestors=ancestors))
