"""A suite's runs at a glance, from the index.

With `timeout_s`, runs that the index lacks are read for about that many seconds. The rest of the
page is left out and counted as `pending`, and the next call goes on from there.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Generic, Literal, TypeVar

from digline.core.comparison.headline import State
from digline.core.refusals import Unreadable
from digline.store.approvals import Promotion
from digline.store.baselines import baseline_lost
from digline.store.erasure.guards import consistent_read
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
from digline.store.journal import unfinished_keys
from digline.store.layout import StoredSuite
from digline.store.locks import is_running
from digline.store.name_table import Names, resolving
from digline.store.pruned import newest_pruned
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
    promoted: frozenset[str]
    baseline_lost: bool
    pending: int = 0
    newest_pruned: bool = False  # so the first of `runs` is not the last word

    def state_of(self, run: RunSummary | Damaged) -> State | Literal["baseline"]:
        if isinstance(run, Damaged) or self.baseline_damaged or self.baseline_lost:
            return "unjudged"
        is_baseline = self.baseline is not None and self.baseline.key == run.key
        return "baseline" if is_baseline and run.headline.state == "not_worse" else run.headline.state

    def partner_of(self, key: str | None) -> str | None:
        """The run to set beside it: by preference an earlier one with the same rules, wholly judged."""
        if key is None:
            return None
        others = [run for run in self.runs if not isinstance(run, Damaged) and run.key != key]
        others.sort(
            key=lambda run: (not key.endswith(run.config_hash), bool(run.headline.unjudged), run.key > key)
        )
        return others[0].key if others else None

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
    with consistent_read(stored):
        keys = keys_to_list(stored)
        baseline, rows = summarise(stored, _part(keys, start, count), timeout_s)
    newer = [key for key in unfinished_keys(stored) if not keys or key > keys[0]]
    promoted = frozenset[str]()
    if isinstance(baseline, RunSummary):
        promoted = promoted_keys(stored, Promotion(baseline.key, baseline.promoted_at))
    return Listing(
        len(keys),
        list(rows.found.values()),
        baseline,
        [Unfinished(key, is_running(stored, key)) for key in newer],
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
