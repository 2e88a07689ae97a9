"""A suite's runs at a glance, from the index.

With `timeout_s`, runs that the index lacks are read for about that many seconds. The rest of the
page is left out and counted as `pending`, and the next call goes on from there.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Generic, Literal, TypeVar

from digline.core.gate.verdict import VerdictState
from digline.core.refusals import Unreadable
from digline.host.runs.latest import Doubt, doubt_about
from digline.store.base.layout import StoredSuite
from digline.store.base.locks import is_running
from digline.store.cache.disk import Damaged
from digline.store.erasure.guards import consistent_read
from digline.store.index.scores import CaseInRun, CheckScore, MeasureScore, RunMeasures, case_scores, measures
from digline.store.index.summaries import RunSummary, Summaries
from digline.store.name_table import Names, resolving
from digline.store.runs.documents import keys_to_list
from digline.store.runs.journal_area import unfinished_keys
from digline.store.runs.pruned import newest_pruned

T = TypeVar("T")
Scored = TypeVar("Scored", CheckScore, MeasureScore)


@dataclass(frozen=True, slots=True)
class Unfinished:
    key: str
    running: bool


@dataclass(frozen=True, slots=True)
class Listing:
    """A page of a suite's runs.

    `runs` is the part that was asked for, newest first. `unfinished` are newer than any finished run.
    """

    total: int
    runs: list[RunSummary | Damaged]
    baseline: RunSummary | Damaged | None
    unfinished: list[Unfinished]
    promoted: frozenset[str]
    baseline_lost: bool
    pending: int = 0
    newest_pruned: bool = False  # so the first of `runs` is not the last word
    doubt: Doubt | None = None  # nor is it then
    today: Mapping[str, RunSummary | Damaged] = field(default_factory=dict)  # see `as_of_today`

    def as_of_today(self, run: RunSummary | Damaged) -> RunSummary | Damaged:
        """A run's summary against the present baseline.

        For the newest run, the baseline's and those after it. Others keep the verdict of their day.
        """
        return self.today.get(run.key, run)

    def state_of(self, run: RunSummary | Damaged) -> VerdictState | Literal["baseline"]:
        if isinstance(run, Damaged):
            return "unjudged"
        is_baseline = self.baseline is not None and self.baseline.key == run.key and not run.historical
        return "baseline" if is_baseline and run.verdict.state == "not_worse" else run.verdict.state

    def tone_of(self, run: RunSummary | Damaged) -> VerdictState | Literal["baseline"]:
        state = self.state_of(run)
        return run.verdict.tone if state == "not_worse" and isinstance(run, RunSummary) else state

    @property
    def newest(self) -> RunSummary | Damaged | None:
        """The newest run, against the present baseline."""
        return self.as_of_today(self.runs[0]) if self.runs else None

    def partner_of(self, key: str | None) -> str | None:
        """The run to set beside it: by preference an earlier one with the same rules, wholly judged."""
        if key is None:
            return None
        others = [run for run in self.runs if not isinstance(run, Damaged) and run.key != key]
        others.sort(
            key=lambda run: (not key.endswith(run.config_hash), bool(run.verdict.run.unjudged), run.key > key)
        )
        return others[0].key if others else None

    @property
    def baseline_damaged(self) -> bool:
        return isinstance(self.baseline, Damaged)

    @property
    def latest(self) -> RunSummary | None:
        """The newest run, if its report can be opened and is the present word on the suite."""
        outdated = self.outdated or self.baseline_damaged
        return self.newest if isinstance(self.newest, RunSummary) and not outdated else None

    @property
    def outdated(self) -> bool:
        """Whether the newest run is not the last word."""
        return bool(self.interrupted or self.newest_pruned or self.doubt)

    @property
    def interrupted(self) -> bool:
        return bool(self.unfinished) and not self.unfinished[0].running


@dataclass(frozen=True, slots=True)
class RunSeries(Generic[T]):
    """One value for each run. `runs` is the part that was asked for, newest first."""

    total: int
    runs: list[T | Damaged]
    pending: int


def list_runs(
    stored: StoredSuite,
    start: int = 0,
    count: int | None = None,
    *,
    timeout_s: float | None = None,
    historical: bool = False,
) -> Listing:
    """List runs against the present baseline, or with `historical`, the one that there was when each ran."""
    with consistent_read(stored):
        keys, summaries = keys_to_list(stored), Summaries(stored)
        rows, baseline = (
            summaries.of(_part(keys, start, count), timeout_s, historical=historical),
            summaries.baseline,
        )
        since = min(baseline.key, *keys[:1]) if baseline and keys else ""
        again = [
            key
            for key, row in rows.found.items()
            if key >= since and (isinstance(row, Damaged) or row.historical)
        ]
        today = summaries.of(again, timeout_s).found
    newer = [key for key in unfinished_keys(stored) if not keys or key > keys[0]]
    return Listing(
        len(keys),
        list(rows.found.values()),
        baseline,
        [Unfinished(key, is_running(stored, key)) for key in newer],
        frozenset(promotion.run_key for promotion in summaries.promotions.chain),
        summaries.baseline_lost,
        rows.pending,
        _outlived_a_newer_run(stored, keys),
        _doubt(stored, keys),
        today,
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
    stored: StoredSuite, count: int, *, names: bool, timeout_s: float | None = None
) -> RunSeries[RunMeasures]:
    """Each run's aggregates, and the mean of each check. Without `names`, they go by their tokens."""
    keys = keys_to_list(stored)
    rows = measures(stored, keys[:count], timeout_s)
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


def _doubt(stored: StoredSuite, keys: Sequence[str]) -> Doubt | None:
    try:
        return doubt_about(stored, keys[0] if keys else None)
    except Unreadable:
        return "outlasted"  # that is the record which cannot be read, and `latest` is refused too
