"""A suite's runs at a glance, from the index."""

from dataclasses import dataclass
from typing import Literal

from digline.core.comparison.headline import State
from digline.store.approvals import Approval, Promotion, intact_approval, promotions_up_to
from digline.store.baselines import baseline_lost
from digline.store.index import Damaged, RunSummary, summarise
from digline.store.journal import is_running, unfinished_keys
from digline.store.layout import StoredSuite
from digline.store.runs import run_keys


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

    def state_of(self, run: RunSummary | Damaged) -> State | Literal["baseline"]:
        if isinstance(run, Damaged) or self.baseline_damaged:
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
            and not (self.interrupted or self.baseline_damaged)
        ):
            return self.runs[0]
        return None

    @property
    def interrupted(self) -> bool:
        return bool(self.unfinished) and not self.unfinished[0].running


def list_runs(stored: StoredSuite, start: int = 0, count: int | None = None) -> Listing:
    keys = run_keys(stored)
    baseline, runs = summarise(stored, keys[start:][:count])
    newer = [key for key in unfinished_keys(stored) if [key] > keys[:1]]
    approval, promoted = None, []
    if isinstance(baseline, RunSummary):
        present = Promotion(baseline.key, baseline.promoted_at)
        approval, promoted = intact_approval(stored, present), promotions_up_to(stored, present)
    return Listing(
        len(keys),
        runs,
        baseline,
        [Unfinished(key, is_running(stored, key)) for key in newer],
        approval,
        frozenset(promotion.run_key for promotion in promoted),
        baseline_lost(stored),
    )
