"""Whether a request's result has been superseded, and by what."""

from itertools import takewhile

from digline.core.gate.request_status import Lapse, Superseded, lapse_of
from digline.core.requests import Request, RequestState
from digline.host.baselines.approved_checks import approved_run, are_approved
from digline.host.requests.given_cases import present_digest
from digline.store.base.layout import StoredSuite
from digline.store.requests.queue import Queue, reading_queue
from digline.store.runs.details import RunDetails
from digline.store.runs.documents import is_trial, run_file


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
    if request.is_merged:
        return "merged"
    return "baseline_changed" if excuse_has_lapsed(stored, request) else None


def excuse_has_lapsed(stored: StoredSuite, request: Request) -> bool:
    """A trial's answers from a drift may be of a model that is gone, so no new baseline can judge them."""
    info = RunDetails(stored, request.run).info() if request.trial else None
    approved = approved_run(stored) if info and info.control.met_a_drift else None
    return bool(info and approved and info.control.against != approved[0].key)


def superseded_now(stored: StoredSuite, request: Request) -> Superseded | None:
    if request.state is not RequestState.DONE:
        return None
    with reading_queue(stored) as queue:
        return superseded_by(stored, queue, request)


def run_superseded_by(stored: StoredSuite, key: str) -> Superseded | None:
    with reading_queue(stored) as queue:
        request = next(queue.of_run(key), None)
        return superseded_by(stored, queue, request) if request else None


def trial_lapse(stored: StoredSuite, key: str) -> Lapse | None:
    return lapse_of(run_superseded_by(stored, key)) if is_trial(stored, key) else None


def later_trials(stored: StoredSuite, key: str) -> list[str]:
    """Those of the same change, as they were last requested. A revert gets the result of an older one."""
    with reading_queue(stored) as queue:
        changes = {each.change for each in queue.of_run(key) if each.change}
        done = (each for each in queue.recent() if each.change in changes and each.state is RequestState.DONE)
        keys = list(takewhile(key.__ne__, (each.run for each in done if each.trial)))
    return [each for each in keys if run_file(stored, each).exists()]
