"""Running one stand-in on the commit of the run that it is about. It is given no real case."""

import threading

from cachetools import TTLCache, cached
from msgspec.structs import replace

from digline.cases.stand_in_texts import to_case
from digline.clock import timestamp
from digline.core.policy import Policy
from digline.core.requests import Failed, Failure
from digline.core.scores import Scores
from digline.core.threads import Subject
from digline.core.validation import storable
from digline.core.withholding import Copies
from digline.host.threads.stand_in_cases import likeness_of, original_of, troubles
from digline.host.worker.asking_again import commits_of
from digline.host.worker.context import JobContext
from digline.host.worker.measuring import Measuring, Plan
from digline.host.worker.stages import Stages
from digline.store.baselines.baseline import read_baseline
from digline.store.erasure.guards import writing_run
from digline.store.runs.documents import read_answers, read_run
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
    stored = context.stored
    original, case = original_of(stored, subject), to_case(note.text, note.id, subject.case)

    @cached(TTLCache(1, _LOOK_EVERY), lock=threading.Lock())
    def is_unwanted() -> bool:
        return (subject, note) not in stand_ins_to_try(stored)

    stages = Stages(context, note.id, lambda: stopping.is_set() or is_unwanted())
    try:
        with stages:
            commits = commits_of(context, read_run(stored, subject.run))
            measuring = Measuring(stages, Plan([case], Copies(), Policy("rules")), *commits)
            [result] = measuring.finish(measuring.ask(None, Scores()), asked.at).run.results
    except Failed as failed:
        return replace(asked, failure=failed.failure, log=stages.shared_log + stages.log)
    approved = read_answers(stored, baseline.key) if (baseline := read_baseline(stored)) else {}
    return replace(
        asked,
        likeness=likeness_of(original.result, result, approved.get(original.result.case_id, ())),
        troubles=tuple(storable(name[:200]) for name in list(troubles(result).values())[:50]),
        answer=next((each.output for each in result.responses if each.output), ""),
        log=stages.log,
    )
