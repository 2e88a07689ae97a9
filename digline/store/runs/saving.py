"""Saving a run. Every run that reaches the store goes through `save_run`."""

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial

from digline.clock import timestamp
from digline.core.aggregates import split_grouped_name
from digline.core.ceilings import DOCUMENT
from digline.core.document.classification import is_run_key
from digline.core.document.codec import run_to_chunks, shortened_to
from digline.core.document.run import CaseResult, Run
from digline.core.events import RunMade
from digline.core.perimeter.erased_cases import is_erased_label, marker_for
from digline.core.perimeter.mentions import ERASED
from digline.core.phrases import say
from digline.core.refusals import Refusal, Unreadable, unless_refused
from digline.core.run_details import Details
from digline.core.scores import Passages
from digline.store.activity_log import ActivityLog
from digline.store.base.files import Unwritable, write_file
from digline.store.base.layout import StoredSuite
from digline.store.base.locks import suite_lock
from digline.store.name_table import ErasedCases, erased_cases
from digline.store.runs.details import RunDetails, write_details
from digline.store.runs.documents import read_run, require_storable, run_file, run_keys, write_run
from digline.store.runs.journal_area import discard

_RUNS_LOOKED_AT = 10


def save_run(suite: StoredSuite, run: Run, details: Details | None = None, *, trial: bool = False) -> Run:
    """Store a run, and return it as it was stored. Call this inside `writing_run`.

    Erased cases are set aside. If the document is over its limit, it loses its longest answers.
    """
    erased = erased_cases(suite)
    run = _with_erased_groups_paired(suite, _without_erased(run, erased))
    require_storable(suite, run, trial=trial)
    if details:  # first, so that no reader finds the run without them
        kept = [case for case in details.cases if not erased.token_of(case.id)]
        write_details(suite, run.key, replace(details, cases=kept))
        if not trial:
            _note_overlaps(suite, run.key)
    faults: list[Refusal] = []

    def enter_in_the_log() -> None:
        """The run is worth keeping even if this fails."""
        if details and (info := details.info) and not info.is_side_run:
            unless_refused(lambda: _log_once(suite, run.key, by=info.started_by, trial=trial), faults)

    try:
        write_run(suite, run, trial=trial, when_safe=enter_in_the_log)
    except Refusal:
        if (shorter := shortened_to(run, DOCUMENT.most(os.environ))) is run:
            raise
        write_run(suite, run := shorter, trial=trial, when_safe=enter_in_the_log)
    discard(suite, run.key)
    for fault in faults:
        if isinstance(fault, Unwritable):
            message = say("The run {key} is stored, but the activity log could not be written.", key=run.key)
            raise type(fault)(message, fault.fix, cause=fault.cause)
    return run


def _log_once(suite: StoredSuite, key: str, *, by: str, trial: bool) -> None:
    """A kill may have come between the entry and the run."""
    log = ActivityLog(suite.root, suite.tenant)
    if not log.entries([RunMade], suite=suite.name, run=key, count=1):
        log.record(RunMade(suite=suite.name, run=key, trial=trial), by=by, at=timestamp())


def _without_erased(run: Run, erased: ErasedCases) -> Run:
    """A run that was made elsewhere may still have them."""

    def kept(case: CaseResult) -> CaseResult:
        token = erased.token_of(case.case_id)
        is_named = token and case.case_id != marker_for(token)
        return CaseResult(marker_for(token), suspended=ERASED) if token and is_named else case

    if not erased.tokens:
        return run
    return replace(run, results=list({case.case_id: case for case in map(kept, run.results)}.values()))


def _with_erased_groups_paired(suite: StoredSuite, run: Run) -> Run:
    """A group's measure has its label in its identity. Once that is erased, it goes on with the old one."""
    lacking = {each.name for each in run.aggregate if is_erased_label(split_grouped_name(each.name)[1])}
    if not lacking:
        return run
    found: dict[str, str] = {}
    for key in run_keys(suite)[:_RUNS_LOOKED_AT]:
        if lacking - found.keys() and (earlier := unless_refused(partial(read_run, suite, key), [])):
            found = {
                each.name: each.assertion_id for each in earlier.aggregate if each.name in lacking
            } | found
    aggregate = [
        replace(each, assertion_id=found.get(each.name, each.assertion_id)) for each in run.aggregate
    ]
    return replace(run, aggregate=aggregate)


def _note_overlaps(suite: StoredSuite, key: str) -> None:
    """Mark each stored run that started after this one. Whoever asks for `latest` may mean either."""
    for later in (other for other in run_keys(suite) if other > key and is_run_key(other)):
        with suite_lock(suite), suppress(Unreadable):  # damaged details hold `latest` back by themselves
            details = RunDetails(suite, later).whole()
            write_details(suite, later, replace(details, overlapped_by=(*details.overlapped_by, key)))


def save_later_answers(suite: StoredSuite, run: Run, passages: Mapping[str, Passages]) -> Run:
    """Store a run again, with the answers that were added. `passages` are empty for its earlier ones."""
    with suite_lock(suite):
        stored = RunDetails(suite, run.key)
        if passages and (details := stored.whole()).info:
            earlier = stored.passages(passages)
            merged = {
                id: [*earlier.get(id, ()), *each[len(earlier.get(id, ())) :]] for id, each in passages.items()
            }
            write_details(suite, run.key, details.finished(details.info, merged))
        run = shortened_to(run, DOCUMENT.most(os.environ))
        write_file(run_file(suite, run.key), run_to_chunks(run))
    return run
