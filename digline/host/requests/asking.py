"""Putting a request in the queue, and deciding about it."""

import secrets
from datetime import UTC, datetime, timedelta
from typing import Any

from msgspec.structs import replace

from digline.clock import timestamp
from digline.core.events import RequestDecided, Requested
from digline.core.phrases import say
from digline.core.refusals import Conflict, Forbidden, Refusal
from digline.core.requests import UNTRUSTED, Decision, Origin, Request, RequestState, change_name, full_commit
from digline.host.activity import Actor
from digline.host.baselines.approved_checks import are_approved
from digline.host.requests.given_cases import present_digest
from digline.host.requests.superseded import superseded_by
from digline.host.runs.labels import require_label
from digline.store.base.layout import StoredSuite
from digline.store.baselines.policies import read_request_policy
from digline.store.requests.queue import Queue, changing_queue
from digline.store.runs.documents import read_run, run_file

MOST_OPEN = 200


class OverTheLimit(Forbidden):
    """Too many requests were made."""


def ask_as_house(
    stored: StoredSuite, actor: Actor, commit: str, label: str, *, again: bool, change: str = ""
) -> Request:
    """For the same commit and cases it is the same request. The worker knows a tree under another commit."""
    new = _new("house", actor, commit=full_commit(commit), label=label, change=change_name(change))
    policy, cases = read_request_policy(stored), present_digest(stored)
    if policy.requests == "off":
        raise Forbidden(
            say("This suite takes no requests."), say("Ask the owner of the data to turn them on.")
        )
    with changing_queue(stored) as queue:
        earlier = _answer_about(queue, new.commit)
        retry = bool(again and earlier and _failed_to_run(stored, earlier))
        if earlier and not retry and _stands(stored, queue, earlier, cases):
            return queue.put(replace(earlier, asked_again_at=new.asked_at)) if earlier.trial else earlier
        if earlier and earlier.origin == "house" and not earlier.label_hidden:
            new = replace(new, label=new.label or earlier.label, change=new.change or earlier.change)
        if earlier and retry and earlier.state is RequestState.DONE:
            new = replace(new, fresh=True)
        if used_today(queue) >= policy.daily_limit:
            raise OverTheLimit(
                say("The daily limit of requests, {most}, has been reached.", most=policy.daily_limit),
                say("Try again later, or ask the owner of the data to raise it."),
            )
        return _add(stored, queue, new, actor)


def ask_as_owner(stored: StoredSuite, actor: Actor, commit: str, label: str = "") -> Request:
    """It needs no permission. One that is waiting for the same commit is allowed instead."""
    new = _new("owner", actor, commit=full_commit(commit), label=label)
    with changing_queue(stored) as queue:
        if (same := next((each for each in queue.open() if each.commit == new.commit), None)) is None:
            return _add(stored, queue, new, actor)
    return decide_request(stored, actor, same.id, "allowed")


def run_now(stored: StoredSuite, actor: Actor, origin: Origin = "owner") -> Request:
    """The head of the branch, afresh. While one such is waiting its turn, there is no second."""
    with changing_queue(stored) as queue:
        same = next(
            (each for each in queue.open() if each.of_head and each.state is RequestState.QUEUED), None
        )
        return same or _add(stored, queue, _new(origin, actor, of_head=True, fresh=True), actor)


def run_again(stored: StoredSuite, actor: Actor, request_id: str) -> Request:
    with changing_queue(stored) as queue:
        earlier = queue.get(request_id)
        if earlier.commit:
            new = _new(
                "owner", actor, commit=earlier.commit, label=earlier.label, change=earlier.change, fresh=True
            )
            new = replace(new, own_checks=earlier.needs_own_checks)
            same = next((each for each in queue.open() if each.commit == new.commit and each.fresh), None)
            return same or _add(stored, queue, new, actor)
    return run_now(stored, actor)


def note_head(stored: StoredSuite, actor: Actor, commit: str) -> None:
    """Request the head of the branch, unless it has an answer. The owner's rules hold as for the house."""
    policy, cases = read_request_policy(stored), present_digest(stored)
    with changing_queue(stored) as queue:
        for each in queue.open():
            if each.origin == "merge" and each.commit != commit and each.state is RequestState.QUEUED:
                queue.remove(each)
        earlier = _answer_about(queue, commit)
        is_answered = earlier and (
            earlier.is_open or (earlier.is_head and _stands(stored, queue, earlier, cases))
        )
        is_free = (
            any(each.trial for each in queue.of_commit(commit)) or used_today(queue) < policy.daily_limit
        )
        if cases and is_free and not is_answered and not any(each.of_head for each in queue.open()):
            queue.put(_new("merge", actor, commit=commit))


def decide_request(
    stored: StoredSuite, actor: Actor, request_id: str, decision: Decision, *, later: bool = False
) -> Request:
    """Deciding the same twice changes nothing. With `later`, its change's later commits are allowed too."""
    with changing_queue(stored) as queue:
        request, now = queue.get(request_id), timestamp()
        to = None if decision == "allowed" else RequestState(decision)
        if to is None and request.state in (RequestState.DECLINED, RequestState.CANCELLED):
            raise _too_late(request)
        if request.state is to or (to is None and request.state_under("ask") is not RequestState.WAITING):
            return request
        if to and (request.run or not request.may_move(to, "owner")):
            raise _too_late(request)
        event = RequestDecided(
            suite=stored.name, request=request.id, commit=request.commit, decision=decision
        )
        actor.record(stored.tenant, event)
        request = replace(request, decided_by=actor.name, decided_at=now, allows_later=later and to is None)
        return queue.put(request.moved(to, "owner", now) if to else request)


def used_today(queue: Queue) -> int:
    """The house's requests that started in the last 24 hours, and those of that time that may yet."""
    since = timestamp(datetime.now(UTC) - timedelta(days=1))
    return sum(
        each.started_at > since or (each.is_open and each.asked_at > since)
        for origin in UNTRUSTED
        for each in queue.of_origin(origin)
        if not each.reused
    )


def _answer_about(queue: Queue, commit: str) -> Request | None:
    """Its newest request. Running it again and cancelling that leaves the earlier result standing."""
    found = list(queue.of_commit(commit))
    standing = (each for each in found if not (each.fresh and each.state is RequestState.CANCELLED))
    return next(standing, found[0] if found else None)


def _failed_to_run(stored: StoredSuite, earlier: Request) -> bool:
    """A run that judged nothing, as when the model was down, has no red to be rolled again."""
    if earlier.state is RequestState.DONE and run_file(stored, earlier.run).exists():
        return read_run(stored, earlier.run).nothing_judged
    return earlier.state in (RequestState.FAILED, RequestState.CANCELLED)


def _stands(stored: StoredSuite, queue: Queue, earlier: Request, cases: str) -> bool:
    """Whether it is still the answer about its commit."""
    if earlier.is_open:
        return True
    if earlier.failure and earlier.failure.cause == "replaced":
        return True
    if earlier.failure and earlier.failure.detail == "cases":
        return not cases
    gone = earlier.state is RequestState.DONE and not run_file(stored, earlier.run).exists()
    is_current = earlier.cases in ("", cases) and are_approved(stored, earlier.checks)
    return (
        is_current
        and not gone
        and superseded_by(stored, queue, earlier) not in ("run_again", "baseline_changed")
    )


def _new(origin: Origin, actor: Actor, label: str = "", **known: Any) -> Request:
    return Request(secrets.token_hex(6), origin, actor.name, timestamp(), label=require_label(label), **known)


def _add(stored: StoredSuite, queue: Queue, request: Request, actor: Actor) -> Request:
    if len(queue.open()) >= MOST_OPEN:
        raise OverTheLimit(
            say("This suite has {most} open requests, and takes no more.", most=MOST_OPEN),
            say("Try again when some have been run or declined."),
        )
    actor.record(stored.tenant, Requested(suite=stored.name, request=request.id, commit=request.commit))
    return queue.put(request)


def _too_late(request: Request) -> Refusal:
    if request.state is RequestState.RUNNING and not request.run:
        return Conflict(
            say("This request is running already. Nothing was changed."), say("Cancel it to stop it.")
        )
    if request.state is RequestState.DECLINED:
        return Conflict(say("{who} has declined this request. Nothing was changed.", who=request.decided_by))
    if request.state is RequestState.CANCELLED:
        return Conflict(say("{who} has cancelled this request. Nothing was changed.", who=request.decided_by))
    return Conflict(say("This request has ended already. Nothing was changed."))
