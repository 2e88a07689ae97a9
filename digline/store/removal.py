"""Letting runs go: deleting one, or pruning those that are old, whole or only their answers."""

import re
from collections.abc import Callable, Iterable
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from itertools import chain

import msgspec

from digline.core.document.schema import CaseRecord
from digline.core.events import Deleted, Pruned
from digline.core.identity import slug
from digline.core.phrases import say
from digline.core.refusals import Refusal
from digline.store.activity_log import ActivityLog
from digline.store.areas import AREAS, PERSONAL_AREAS, drop_caches, names_in_use
from digline.store.base.files import Unwritable, read_file
from digline.store.base.layout import StoredSuite
from digline.store.base.locks import exclusive_lock, suite_lock
from digline.store.baselines.approvals import every_approval
from digline.store.baselines.baseline import read_baseline
from digline.store.baselines.register import read_register
from digline.store.erasure.eraser import finish_erasure
from digline.store.name_table import remove_names
from digline.store.name_table.table import stored_names
from digline.store.runs import journal
from digline.store.runs.details import RunDetails
from digline.store.runs.documents import RUNS, TRIALS, is_trial, keys_with_trials, run_file, run_keys
from digline.store.runs.journal_area import unfinished_keys
from digline.store.runs.pruned import note_pruned

_DATED = re.compile(r"\d{4}-\d\d-\d\dT")


class _Origin(msgspec.Struct):
    rejudged_from: str | None = None


@dataclass(slots=True)
class Pruning:
    deleted: list[str] = field(default_factory=list)
    stripped: list[str] = field(default_factory=list)
    kept_as_promoted: int = 0
    versions: int = 0  # of the stored cases
    names: int = 0  # rows of the name table that nothing uses


def delete_run(suite: StoredSuite, key: str, *, at: str, by: str) -> list[str]:
    """Remove a run, and the runs that judged its answers again: they hold a copy. Returns their keys."""
    with suite_lock(suite), journal.holding(suite, key):
        if (baseline := read_baseline(suite)) and baseline.key == key:
            raise Refusal(
                say("The run {key} is the baseline's, and holds the approved answers.", key=key),
                say("Promote another run first."),
            )
        origins = {other: _origin(suite, other) for other in run_keys(suite)}
        doomed = [key]
        for source in doomed:
            doomed += [other for other, origin in origins.items() if origin == source and other not in doomed]
        if info := RunDetails(suite, key).info():
            beside = (info.checks.proposed, info.control.run, info.added)
            doomed += [each for each in beside if each and is_trial(suite, each)]
        event = Deleted(suite=suite.name, run=key, copies=tuple(doomed[1:]))
        with ActivityLog(suite.root, suite.tenant).recording(event, by=by, at=at):
            drop_caches(suite)  # also first: after a kill, a second attempt may find nothing to do
            for each in reversed(doomed):  # copies first, so that a second attempt still finds them
                remove_run(suite, each)
            drop_caches(suite)
    return doomed


def prune(
    suite: StoredSuite,
    *,
    runs_before: str,
    answers_before: str,
    at: str,
    by: str,
    dry_run: bool,
    on_wait: Callable[[], None],
) -> Pruning:
    """Each limit is a time in UTC, or empty for none. Every file is read before any is changed."""
    with suppress(Unwritable):  # this makes the room that it lacks
        finish_erasure(suite)
    with nullcontext() if dry_run else exclusive_lock([suite], on_wait):
        plan = _plan(suite, slug(runs_before), slug(answers_before))
        for area in PERSONAL_AREAS if runs_before else ():
            plan.versions += area.prune_versions(suite, runs_before, dry_run=dry_run)
        used = names_in_use(suite, leaving_out=set(plan.deleted))
        plan.names = len(unused := stored_names(suite) - used)
        if dry_run:
            return plan
        if plan.deleted or plan.stripped or plan.names or plan.versions:
            event = Pruned(
                suite=suite.name, deleted=tuple(plan.deleted), stripped=tuple(plan.stripped), names=plan.names
            )
            with ActivityLog(suite.root, suite.tenant).recording(event, by=by, at=at):
                drop_caches(suite)  # also first, as above
                _carry_out(suite, plan)
                remove_names(suite, unused)
                drop_caches(suite)
        for each in AREAS:  # last, since a request goes only once its run has
            each.prune(suite, max(runs_before, answers_before))
    return plan


def _plan(suite: StoredSuite, runs_before: str, answers_before: str) -> Pruning:
    def older(key: str, limit: str) -> bool:
        return key < limit and _DATED.match(key) is not None

    plan, baseline, either = Pruning(), read_baseline(suite), max(runs_before, answers_before)
    promoted = _ever_promoted(suite) | ({baseline.key} if baseline else set())
    untouched = {key for key in keys_with_trials(suite) if not (older(key, either) or _origin(suite, key))}
    for path, (run, cases) in chain(RUNS.documents(suite, untouched), TRIALS.documents(suite, untouched)):
        if path != run_file(suite, run.key):  # a copy that someone made
            continue
        if older(run.key, runs_before) and run.key not in promoted:
            plan.deleted.append(run.key)
            continue
        plan.kept_as_promoted += older(run.key, runs_before)
        # Answers that were judged again are as old as the run that they came from.
        source_goes = run.rejudged_from in plan.deleted or run.rejudged_from in plan.stripped
        expired = source_goes or older(run.rejudged_from or run.key, answers_before)
        if expired and _has_answers(cases) and not (baseline and baseline.key == run.key):
            plan.stripped.append(run.key)
    plan.deleted += [key for key in reversed(unfinished_keys(suite)) if older(key, either)]
    return plan


def _carry_out(suite: StoredSuite, plan: Pruning) -> None:
    if (newest := max([*run_keys(suite), *unfinished_keys(suite)], default="")) in plan.deleted:
        note_pruned(suite, newest)
    for key in plan.stripped:  # first, so that a second attempt still finds the copies of a deleted run
        for area in PERSONAL_AREAS:
            area.remove_answers(suite, key)
    for key in sorted(plan.deleted):
        remove_run(suite, key)
    for area in PERSONAL_AREAS:
        area.sweep(suite)


def remove_run(suite: StoredSuite, key: str) -> None:
    for area in AREAS:
        area.remove_run(suite, key)


def _ever_promoted(suite: StoredSuite) -> set[str]:
    """The register also knows of baselines that another program promoted."""
    promotions = [
        each for _, made in every_approval(suite) for each in (made.promotion, made.replaced) if each
    ]
    decided_against = {decision.baseline.key for decision in read_register(suite).decisions}
    return {promotion.run_key for promotion in promotions} | decided_against


def _has_answers(cases: Iterable[CaseRecord]) -> bool:
    return any(not response.withheld for case in cases for response in case.responses)


def _origin(suite: StoredSuite, key: str) -> str | None:
    try:
        return msgspec.json.decode(read_file(RUNS.file(suite, key)) or b"", type=_Origin).rejudged_from
    except ValueError:
        return None
