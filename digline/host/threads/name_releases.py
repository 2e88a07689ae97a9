"""Which names of checks and measures the house may see."""

from collections.abc import Collection
from contextlib import ExitStack
from typing import NamedTuple

from digline.clock import timestamp
from digline.core.events import NameReleased
from digline.core.perimeter.leak_guard import Known, guard
from digline.host.activity import Actor
from digline.host.threads.guard_sources import stored_case_names
from digline.store.activity_log import ActivityLog
from digline.store.base.layout import StoredSuite
from digline.store.base.locks import suite_lock
from digline.store.index.scores import RunMeasures, measures
from digline.store.index.summaries import Summaries
from digline.store.name_table.tokens import resolving
from digline.store.runs.documents import TRIALS, run_keys
from digline.store.threads.check_names import released_names, write_released_names

MOST_OFFERED = 200
_RUNS = 5  # of the branch, and as many trials


class CheckName(NamedTuple):
    token: str
    name: str
    released: bool
    suspect: bool  # the leak guard finds something in it


def check_names(stored: StoredSuite) -> list[CheckName]:
    """Those that are released, and those of the baseline and of the newest runs and trials."""
    released, baseline = released_names(stored), Summaries(stored).baseline
    keys = [*([baseline.key] if baseline else ()), *run_keys(stored)[:_RUNS], *TRIALS.keys(stored)[-_RUNS:]]
    runs = (each for each in measures(stored, keys).found.values() if isinstance(each, RunMeasures))
    tokens = list(dict.fromkeys(measure.name for run in runs for measure in run.measures))[:MOST_OFFERED]
    with resolving(stored) as table:
        names = {token: name for token in tokens if (name := table("check", token))} | released
    guarded = guard(list(names.values()), Known(stored_case_names(stored)), lambda kind, name: name)
    found = (
        CheckName(token, name, token in released, any(piece.mark for piece in pieces))
        for (token, name), pieces in zip(names.items(), guarded.pieces, strict=True)
    )
    return sorted(found, key=lambda each: each.name)


def release_names(
    stored: StoredSuite, actor: Actor, *, adding: Collection[str], removing: Collection[str]
) -> None:
    """By their tokens, each of which stands for one name for ever."""
    with suite_lock(stored), ExitStack() as log:
        before = released_names(stored)
        with resolving(stored) as table:
            added = {token: name for token in adding if (name := table("check", token))}
        after = {token: name for token, name in (before | added).items() if token not in removing}
        for token in sorted(before.keys() ^ after.keys()):
            event = NameReleased(suite=stored.name, reason=(before | after)[token], withdrawn=token in before)
            activity = ActivityLog(stored.root, stored.tenant)
            log.enter_context(activity.recording(event, by=actor.name, at=timestamp()))
        if after != before:
            write_released_names(stored, after)
