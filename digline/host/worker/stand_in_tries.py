"""Running one stand-in on the commit of the run that it is about. It is given no real case."""

import threading

from cachetools import TTLCache, cached
from msgspec.structs import replace

from digline.cases.stand_in_texts import to_case
from digline.cases.stored_form import case_to_text
from digline.clock import timestamp
from digline.core.policy import Policy
from digline.core.requests import Failure
from digline.core.threads import Subject
from digline.core.validation import storable
from digline.host.threads.stand_in_cases import likeness_of, original_of, troubles
from digline.host.worker.inside.messages import Goal
from digline.host.worker.results import read_result
from digline.host.worker.stages import JobContext, Stages
from digline.store.erasure.guards import writing_run
from digline.store.requests.folders import SCRATCH
from digline.store.threads.notes import NOTES, Attempt, Note, stand_ins_to_try

_LONGEST_KEPT = 5000
_LOOK_EVERY = 1.0


def try_stand_in(context: JobContext, subject: Subject, note: Note, stopping: threading.Event) -> None:
    """It stays asked for until its result is stored, so after a kill it is tried again."""
    stored, asked = context.stored, note.attempt
    assert asked is not None
    with writing_run(stored):
        try:
            attempt = _tried(context, subject, note, asked, stopping)
        except Exception as error:  # or it would be tried for ever
            attempt = replace(asked, failure=Failure("run_failed"), log=str(error))
        finally:
            SCRATCH.remove(stored, note.id)
        if stopping.is_set():
            return
        log, answer = storable(attempt.log[-_LONGEST_KEPT:]), storable(attempt.answer[:_LONGEST_KEPT])
        done = replace(attempt, finished_at=timestamp(), log=log, answer=answer)
        with NOTES.changing(stored) as notes:
            if (now := notes.find(note.id)) and (now[1].text, now[1].attempt) == (note.text, asked):
                notes.put(subject, replace(now[1], attempt=done))


def _tried(
    context: JobContext, subject: Subject, note: Note, asked: Attempt, stopping: threading.Event
) -> Attempt:
    stored, repository = context.stored, context.repository
    original, case = original_of(stored, subject), to_case(note.text, note.id, subject.case)
    if not repository.has(commit := original.commit or ""):
        return replace(asked, failure=Failure("unknown_commit"))

    @cached(TTLCache(1, _LOOK_EVERY))
    def is_unwanted() -> bool:
        return (subject, note) not in stand_ins_to_try(stored)

    scratch = SCRATCH.make(stored, note.id)
    stages = Stages(context, commit, scratch, lambda done: stopping.is_set() or is_unwanted())
    if isinstance(outcome := stages.run([case_to_text(case)], Goal(Policy("rules"))), Failure):
        return replace(asked, failure=outcome, log=stages.setup_log + stages.log)
    [result] = read_result(outcome, [case], context.job, commit=commit, created_at=asked.at).run.results
    return replace(
        asked,
        likeness=likeness_of(original.result, result),
        troubles=tuple(storable(name[:200]) for name in list(troubles(result).values())[:50]),
        answer=next((each.output for each in result.responses if each.output), ""),
        log=stages.log,
    )
