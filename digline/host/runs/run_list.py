"""A suite's runs at a glance, from the index.

With `timeout_s`, runs that the index lacks are read for about that many seconds. The rest of the
page is left out and counted as `pending`, and the next call goes on from there.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Generic, Literal, TypeVar

from digline.core.comparison.headline import State
from digline.core.refusals import Unreadable
from digline.store.approvals import Approval, Promotion, intact_approval
from digline.store.baselines import baseline_lost
from digline.store.forgetting.erasure import undisturbed
from digline.store.forgetting.tombstone import newest_pruned
from digline.store.index import (
    CaseInRun,
    CheckScore,
    Damaged,
    Measure,
    RunMeasures,
    RunSummary,
    case_scores,
    measures,
    promoted_keys,
    summarise,
)
from digline.store.journal import is_running, unfinished_keys
from digline.store.layout import StoredSuite
from digline.store.name_table import Names, resolving
from digline.store.runs import keys_to_list

T = TypeVar("T")
Scored = TypeVar("Scored", CheckScore, Measure)


@dataclass(frozen=True, slots=True)
class Unfinished:
    key: str
    running: bool


@dataclass(frozen=True, slots=True)
class Listing:
    """`runs` is the part that was asked for, newest first. `unfinished` are newer than any finished run."""

    total: int
    runs: list[RunSummary | Damaged]
    baseline: RunSummary | Damaged | None
    unfinished: list[Unfinished]
    approval: Approval | None
    promoted: frozenset[str]
    baseline_lost: bool
    pending: int = 0
    newest_pruned: bool = False  # so the first of `runs` is not the last word

    def state_of(self, run: RunSummary | Damaged) -> State | Literal["baseline"]:
        if isinstance(run, Damaged) or self.baseline_damaged or self.baseline_lost:
            return "unjudged"
        is_baseline = self.baseline is not None and self.baseline.key == run.key
        return "baseline" if is_baseline and run.headline.state == "not_worse" else run.headline.state

    @property
    def baseline_damaged(self) -> bool:
        return isinstance(self.baseline, Damaged)

    @property
    def latest(self) -> RunSummary | None:
        """The newest run, if its report can be opened and is the present word on the suite."""
        if (
            self.runs
            and isinstance(self.runs[0], RunSummary)
            and not (self.interrupted or self.newest_pruned or self.baseline_damaged)
        ):
            return self.runs[0]
        return None

    @property
    def interrupted(self) -> bool:
        return bool(self.unfinished) and not self.unfinished[0].running


@dataclass(frozen=True, slots=True)
class RunSeries(Generic[T]):
    """`runs` is the part that was asked for, newest first."""

    total: int
    runs: list[T | Damaged]
    pending: int


def list_runs(
    stored: StoredSuite, start: int = 0, count: int | None = None, *, timeout_s: float | None = None
) -> Listing:
    with undisturbed(stored):
        keys = keys_to_list(stored)
        baseline, rows = summarise(stored, _part(keys, start, count), timeout_s)
    newer = [key for key in unfinished_keys(stored) if not keys or key > keys[0]]
    approval, promoted = None, frozenset[str]()
    if isinstance(baseline, RunSummary):
        present = Promotion(baseline.key, baseline.promoted_at)
        approval, promoted = intact_approval(stored, present), promoted_keys(stored, present)
    return Listing(
        len(keys),
        list(rows.found.values()),
        baseline,
        [Unfinished(key, is_running(stored, key)) for key in newer],
        approval,
        promoted,
        baseline_lost(stored),
        rows.pending,
        _outlived_a_newer_run(stored, keys),
    )


def case_history(
    stored: StoredSuite, token: str, start: int, count: int, *, names: bool, timeout_s: float | None = None
) -> RunSeries[CaseInRun]:
    """How one case did in each run. Without `names`, its checks go by their tokens."""
    keys = keys_to_list(stored)
    rows = case_scores(stored, token, _part(keys, start, count), timeout_s)
    runs = list(rows.found.values())
    if names:
        with resolving(stored) as table:
            runs = [r if isinstance(r, Damaged) else replace(r, checks=_named(r.checks, table)) for r in runs]
    return RunSeries(len(keys), runs, rows.pending)


def measure_history(
    stored: StoredSuite, start: int, count: int, *, names: bool, timeout_s: float | None = None
) -> RunSeries[RunMeasures]:
    """Each run's aggregates, and the mean of each check. Without `names`, they go by their tokens."""
    keys = keys_to_list(stored)
    rows = measures(stored, _part(keys, start, count), timeout_s)
    runs = list(rows.found.values())
    if names:
        with resolving(stored) as table:
            runs = [
                r if isinstance(r, Damaged) else replace(r, measures=_named(r.measures, table)) for r in runs
            ]
    return RunSeries(len(keys), runs, rows.pending)


def _part(keys: Sequence[str], start: int, count: int | None) -> Sequence[str]:
    return keys[start : None if count is None else start + count]


def _outlived_a_newer_run(stored: StoredSuite, keys: Sequence[str]) -> bool:
    try:
        return newest_pruned(stored) > (keys[0] if keys else "")
    except Unreadable:
        return True  # nobody can tell, and `latest` is refused too


def _named(scores: Sequence[Scored], table: Names) -> list[Scored]:
    named = (replace(score, name=table("check", score.name) or score.name) for score in scores)
    return sorted(named, key=lambda score: score.name)
