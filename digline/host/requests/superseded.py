"""Whether a request's result has been superseded, and by what."""

from typing import Literal

from digline.core.requests import Request, RequestState
from digline.host.baselines.approved_checks import are_approved
from digline.host.requests.given_cases import present_digest
from digline.store.base.layout import StoredSuite
from digline.store.requests.queue import Queue, reading_queue

Superseded = Literal["merged", "run_again", "cases_changed", "checks_changed"]


def superseded_by(stored: StoredSuite, queue: Queue, request: Request) -> Superseded | None:
    if request.state is not RequestState.DONE:
        return None
    done = [each for each in queue.of_tree(request.tree) if each.state is RequestState.DONE]
    later = [each for each in done if each.run > request.run]
    if any(each.reused == request.run for each in later):
        return "merged" if request.trial else None
    if any(each.fresh for each in later):
        return "run_again"
    if not are_approved(stored, request.checks):
        return "checks_changed"
    if present_digest(stored) not in ("", request.cases):
        return "cases_changed"
    return "merged" if request.is_merged else None


def superseded_now(stored: StoredSuite, request: Request) -> Superseded | None:
    if request.state is not RequestState.DONE:
        return None
    with reading_queue(stored) as queue:
        return superseded_by(stored, queue, request)


def run_superseded_by(stored: StoredSuite, key: str) -> Superseded | None:
    with reading_queue(stored) as queue:
        request = next(queue.of_run(key), None)
        return superseded_by(stored, queue, request) if request else None
