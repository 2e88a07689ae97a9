"""What the repository shows: which change a commit belongs to, what it replaces, and what is allowed."""

import threading
from datetime import UTC, datetime, timedelta

from msgspec.structs import replace

from digline.clock import timestamp
from digline.core.refusals import Refusal, unless_refused
from digline.core.requests import Failure, Request, RequestState
from digline.host.activity import Actor
from digline.host.requests.asking import note_head
from digline.host.worker.context import JobContext
from digline.host.worker.endings import WORKER, fail, keep_log
from digline.host.worker.repository import Repository
from digline.store.baselines.baseline import BASELINES, read_baseline
from digline.store.cache.memory import remembered
from digline.store.requests.logs import RUN_LOGS
from digline.store.requests.queue import change_if_open, changing_queue, reading_queue

FETCH_HOLDS = timedelta(seconds=10)
_LATER_COMMITS_FOR = timedelta(days=14)
_CHANGES_FOLLOWED = 25


def look_up(context: JobContext, request: Request, stopping: threading.Event) -> None:
    """It runs nothing of the commit, so it needs no permission, and the owner sees what they are allowing."""
    stored, repository = context.stored, context.repository
    try:
        repository.fetch(max(request.asked_at, timestamp(datetime.now(UTC) - FETCH_HOLDS)))
        head = repository.head()
        commit = head if request.of_head else request.commit
        facts = repository.facts(
            commit, head, remembered(("files", stored), lambda: _under_test(context), len)
        )
    except Refusal as refusal:
        if not stopping.is_set():
            keep_log(RUN_LOGS, stored, request, str(refusal))
            fail(stored, request, Failure("unknown_commit", "repository"))
        return
    if facts is None:
        fail(stored, request, Failure("unknown_commit"))
        return
    if request.facts and request.label_hidden and commit == request.commit:  # an erasure has struck them
        kept = ("subject", "subjects", "author", "ref", "difference", "files")
        facts = replace(facts, **{name: getattr(request.facts, name) for name in kept})
    request = replace(
        request, commit=commit, facts=facts, change="" if facts.is_head else request.change or facts.ref
    )
    with reading_queue(stored) as queue:
        others = [each for each in queue.recent() if each.id != request.id]
    is_covered = not request.was_allowed and _is_covered(repository, request, others)
    permission = {"decided_at": timestamp()} if is_covered else {}
    if change_if_open(stored, request.id, commit=commit, facts=facts, change=request.change, **permission):
        for older, newer in _replaced(repository, request, others):
            # The house is told it, so it has to be a commit that the house named.
            change_if_open(stored, older.id, replaced_by=newer.commit if newer.origin == "house" else "")
            fail(stored, older, Failure("replaced"))


def follow_branch(context: JobContext) -> None:
    """Nobody need request the head of the branch, once there is a baseline to hold it against."""
    stored, repository = context.stored, context.repository
    repository.fetch(timestamp())
    head = repository.head()
    with reading_queue(stored) as queue:
        trials = [each for each in queue.recent() if not each.is_head and each.facts and not each.is_merged]
    newest = list({each.change or each.commit: each for each in reversed(trials)}.values())[
        -_CHANGES_FOLLOWED:
    ]
    merged = {
        each.change or each.commit
        for each in newest
        if not each.is_open and repository.holds(head, each.commit)
    }
    with changing_queue(stored) as queue:
        for each in (each for each in trials if (each.change or each.commit) in merged):
            queue.put(replace(queue.get(each.id), is_merged=True))
    if BASELINES.file(stored).exists():
        note_head(stored, Actor(stored.root, WORKER), head)


def _under_test(context: JobContext) -> list[str]:
    baseline = unless_refused(lambda: read_baseline(context.stored), [])
    return list(baseline.artifacts) if baseline else []


def _replaced(
    repository: Repository, request: Request, others: list[Request]
) -> list[tuple[Request, Request]]:
    """Pairs of open commits of a change. The older is contained in the other, or else was requested first."""
    found = []
    for other in others:
        if (
            other.is_open
            and other.facts
            and other.change == request.change != ""
            and other.commit != request.commit
        ):
            is_older = repository.is_ancestor(request.commit, other.commit) or (
                request.asked_at < other.asked_at and not repository.is_ancestor(other.commit, request.commit)
            )
            found.append((request, other) if is_older else (other, request))
    return [(older, newer) for older, newer in found if older.origin == "house"]


def _is_covered(repository: Repository, request: Request, others: list[Request]) -> bool:
    """Whether another request's permission covers this one too."""
    since = timestamp(datetime.now(UTC) - _LATER_COMMITS_FOR)
    for other in others:
        if other.commit == request.commit and other.was_allowed and other.state is RequestState.DONE:
            return True  # only the cases or the checks have changed
        if other.change == request.change != "":
            if other.state is RequestState.DECLINED:
                break
            if other.allows_later and other.decided_at > since and not other.is_merged:
                return True
    return request.is_head and _has_only_allowed_parts(repository, request.commit, others)


def _has_only_allowed_parts(repository: Repository, head: str, others: list[Request]) -> bool:
    """Whether the head is no more than an earlier head that was allowed, and changes that were."""
    allowed = [each for each in others if each.was_allowed and each.facts]
    start = next(
        (each for each in allowed if each.is_head and repository.is_ancestor(each.commit, head)), None
    )
    if start is None:
        return False
    built = start.commit
    for each in reversed([each for each in allowed if not each.is_head][:_CHANGES_FOLLOWED]):
        if repository.holds(head, each.commit) and (merged := repository.merged(built, each.commit)):
            built = merged
    return repository.tree(built) == repository.tree(head)
