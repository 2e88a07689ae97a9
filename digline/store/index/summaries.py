"""Each run's headline against the present baseline."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import ClassVar

from digline.core.comparison.headline import Headline
from digline.core.comparison.judgement import Judgement
from digline.store.approvals import APPROVALS, Promotion, promotions_up_to
from digline.store.baselines import BASELINES, read_baseline, read_judgement
from digline.store.index.backfill import Damaged, Rows, fill
from digline.store.index.cache import Cache, stamp
from digline.store.layout import StoredSuite, no_such_run
from digline.store.runs import RUNS

_BASELINE, _PROMOTED = ".baseline", ".promoted"  # no run's name starts with a dot


@dataclass(frozen=True, slots=True)
class RunSummary:
    damaged: ClassVar[bool] = False

    key: str
    created_at: str
    promoted_at: str
    environment: str
    git_commit: str | None
    config_hash: str
    headline: Headline


def summarise(
    suite: StoredSuite, keys: Sequence[str], timeout_s: float | None = None
) -> tuple[RunSummary | Damaged | None, Rows[RunSummary]]:
    """The baseline, and these runs as held against it. Without a readable baseline they are read alone."""
    summaries, baseline_stamp = Cache(suite, "summaries"), stamp(BASELINES.file(suite))
    present = cache(lambda: read_baseline(suite))

    def of_baseline(key: str) -> dict[str, RunSummary]:
        if (run := present()) is None:
            raise no_such_run(key)
        return {"": _summary(Judgement.of(run, None))}

    baseline = fill(summaries, RunSummary, {_BASELINE: baseline_stamp}, of_baseline).found.get(_BASELINE)
    usable = isinstance(baseline, RunSummary)

    def of_run(key: str) -> dict[str, RunSummary]:
        return {"": _summary(read_judgement(suite, key, present() if usable else None))}

    stamps = {key: f"{baseline_stamp} {usable} {stamp(RUNS.file(suite, key))}" for key in keys}
    return baseline, fill(summaries, RunSummary, stamps, of_run, timeout_s=timeout_s)


def promoted_keys(suite: StoredSuite, present: Promotion) -> frozenset[str]:
    """The runs that have been the baseline, up to the present one. Finding them reads every approval."""
    summaries, state = Cache(suite, "summaries"), f"{present} {stamp(APPROVALS.folder(suite))}"
    if not (found := summaries.get({_PROMOTED: state}, frozenset[str])):
        found[_PROMOTED] = frozenset(promotion.run_key for promotion in promotions_up_to(suite, present))
        summaries.put(state, found)
    return found[_PROMOTED]


def _summary(judgement: Judgement) -> RunSummary:
    run, headline = judgement.run, judgement.headline
    return RunSummary(
        run.key, run.created_at, run.promoted_at, run.environment, run.git_commit, run.config_hash, headline
    )
