"""Letting old runs go, or only their answers."""

import re
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path

from digline.core.document.codec import run_to_bytes
from digline.core.document.parts import WITHHELD_RESPONSE
from digline.core.document.run import Run
from digline.core.identity import slug
from digline.core.perimeter.projection import TokenKind, names_of
from digline.store import journal
from digline.store.activity import ActivityLog, Event
from digline.store.approvals import Approval
from digline.store.baselines import read_baseline
from digline.store.files import read_record, remove_leftovers, write_file
from digline.store.forgetting.erasure import finish_erasure
from digline.store.forgetting.holdings import (
    FOLDERS,
    documents,
    files_in,
    groups_in_notes,
    journalled_cases,
    journals,
)
from digline.store.forgetting.tombstone import note_pruned
from digline.store.forgetting.writers import alone
from digline.store.index import drop_index
from digline.store.layout import StoredSuite
from digline.store.name_table import remove_names, unused_names
from digline.store.register import read_register
from digline.store.runs import read_run, run_keys
from digline.store.upkeep import remove_run

_DATED = re.compile(r"\d{4}-\d\d-\d\dT")


@dataclass(slots=True)
class Pruning:
    deleted: list[str] = field(default_factory=list)
    stripped: list[str] = field(default_factory=list)
    kept_as_promoted: int = 0
    names: int = 0  # rows of the name table that nothing uses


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
    finish_erasure(suite)
    with nullcontext() if dry_run else alone(suite, on_wait):
        plan, used = _plan(suite, slug(runs_before), slug(answers_before))
        unused = unused_names(suite, used | groups_in_notes(suite, leaving_out=plan.deleted))
        plan.names = len(unused)
        if dry_run or not (plan.deleted or plan.stripped or plan.names):
            return plan
        details = {"deleted": plan.deleted, "stripped": plan.stripped, "names": plan.names}
        with ActivityLog(suite.root, suite.tenant).entering(Event(at, by, "pruned", suite.name, "", details)):
            _carry_out(suite, plan)
            remove_names(suite, unused)
            drop_index(suite)
    return plan


def _plan(
    suite: StoredSuite, runs_before: str, answers_before: str
) -> tuple[Pruning, set[tuple[TokenKind, str]]]:
    def older(key: str, limit: str) -> bool:
        return key < limit and _DATED.match(key) is not None

    plan, used, baseline = Pruning(), set[tuple[TokenKind, str]](), read_baseline(suite)
    promoted = _ever_promoted(suite) | ({baseline.key} if baseline else set())
    for path, run in documents(suite):
        is_run = path == suite.run(run.key)
        if is_run and older(run.key, runs_before) and run.key not in promoted:
            plan.deleted.append(run.key)
            continue
        used |= names_of(run)
        if not is_run:
            continue
        plan.kept_as_promoted += older(run.key, runs_before)
        # Answers that were judged again are as old as the run that they came from.
        source_goes = run.rejudged_from in plan.deleted or run.rejudged_from in plan.stripped
        expired = source_goes or older(run.rejudged_from or run.key, answers_before)
        if expired and _has_answers(run) and not (baseline and baseline.key == run.key):
            plan.stripped.append(run.key)
    for path in journals(suite):
        if older(key := _key_of(path), max(runs_before, answers_before)) and not suite.run(key).exists():
            plan.deleted += [] if key in plan.deleted else [key]
        else:
            used |= {("case", case.case_id) for case in journalled_cases(path)}
    return plan, used


def _carry_out(suite: StoredSuite, plan: Pruning) -> None:
    if (newest := max([*run_keys(suite), *journal.unfinished_keys(suite)], default="")) in plan.deleted:
        note_pruned(suite, newest)
    for key in plan.stripped:  # first, so that a second attempt still finds the copies of a deleted run
        run = read_run(suite, key)
        results = [replace(case, responses=[WITHHELD_RESPONSE] * len(case.responses)) for case in run.results]
        journal.discard(suite, key)
        write_file(suite.run(key), run_to_bytes(replace(run, results=results)))
    for key in sorted(plan.deleted):
        remove_run(suite, key)
    for area in FOLDERS:
        remove_leftovers(suite.folder(area))


def _ever_promoted(suite: StoredSuite) -> set[str]:
    """The register also knows of baselines that another program promoted."""
    approvals = [found for path in files_in(suite, "approvals") if (found := read_record(path, Approval))]
    promotions = [each for approval in approvals for each in (approval.promotion, approval.replaced) if each]
    decided_against = {decision.baseline.key for decision in read_register(suite).decisions}
    return {promotion.run_key for promotion in promotions} | decided_against


def _has_answers(run: Run) -> bool:
    return any(not response.withheld for case in run.results for response in case.responses)


def _key_of(journal_file: Path) -> str:
    return journal_file.name.partition(".")[0]
