"""Answering a request from an earlier one that had the same tree and the same cases."""

from dataclasses import replace

from msgspec import structs

from digline.core.requests import Request, RequestState
from digline.host.clock import timestamp
from digline.host.requests.given_cases import present_digest
from digline.host.runs.side_records import enter_run
from digline.host.worker.endings import move, store_run
from digline.host.worker.stages import Setting
from digline.store.case_notes import CASE_NOTES
from digline.store.erasure.guards import writing_run
from digline.store.files import read_file
from digline.store.layout import StoredSuite
from digline.store.passages import PASSAGES
from digline.store.requests.queue import change_if_open, reading_queue
from digline.store.run_info import RunInfo, intact_run_info, write_run_info
from digline.store.run_inputs import CASE_FIELDS, FINGERPRINTS
from digline.store.runs import is_trial, read_run, run_file
from digline.store.trials import add_ancestors

_RECENT = 200


def twin_of(stored: StoredSuite, tree: str) -> Request | None:
    """The newest such request, if its run is still there."""
    with reading_queue(stored) as queue:
        done = [each for each in queue.of_tree(tree) if each.state is RequestState.DONE]
    cases = present_digest(stored) if done else ""
    return next((each for each in done if each.cases == cases and run_file(stored, each.run).exists()), None)


def reuse(setting: Setting, request: Request) -> None:
    """The head of the branch gets a copy, unless that result is its newest run already."""
    stored = setting.stored
    with writing_run(stored):
        if (twin := twin_of(stored, request.tree)) is None:
            return
        change_if_open(stored, request.id, cases=twin.cases)
        if request.is_head and not _is_newest(stored, twin):
            if move(stored, request.id, RequestState.RUNNING):
                _copy(stored, request, twin.run)
            return
        if trial := is_trial(stored, twin.run):
            add_ancestors(stored, twin.run, setting.repository.ancestors(request.commit))
        move(stored, request.id, RequestState.DONE, run=twin.run, reused=twin.run, trial=trial)


def last_news_of_trials(stored: StoredSuite) -> str:
    """When one last ended or was asked about, which is a reason to look for its merge. Empty without any."""
    with reading_queue(stored) as queue:
        trials = [each for each in queue.ended(most=_RECENT) if each.trial]
    return max((max(each.finished_at, each.asked_again_at) for each in trials), default="")


def _is_newest(stored: StoredSuite, twin: Request) -> bool:
    with reading_queue(stored) as queue:
        last = next(
            (each for each in queue.ended(most=_RECENT) if each.is_head and (each.run or each.failure)), None
        )
    return last is not None and last.run == twin.run and not is_trial(stored, twin.run)


def _copy(stored: StoredSuite, request: Request, source: str) -> None:
    now = timestamp()
    run = replace(read_run(stored, source), created_at=now, git_commit=request.commit)
    earlier = intact_run_info(stored, source) or RunInfo(1, request.by, "worker", now)
    info = structs.replace(
        earlier,
        started_at=now,
        finished_at=now,
        label=request.label or earlier.label,
        request=request.id,
        reused=source,
    )

    def beside(key: str) -> None:
        for area in (CASE_NOTES, FINGERPRINTS, CASE_FIELDS, PASSAGES):
            if (data := read_file(area.file(stored, source))) is not None:
                area.write(stored, data, key)
        write_run_info(stored, key, info)
        enter_run(stored, key, request.by, trial=False)

    store_run(stored, request, run, beside, reused=source)
