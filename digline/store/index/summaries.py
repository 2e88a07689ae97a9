"""Each run's verdict, against the present baseline or the one of its day."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import ClassVar

from msgspec import structs

from digline.core.answers import short_of_record
from digline.core.document.run import Run
from digline.core.gate.judgement import Judgement
from digline.core.gate.verdict import RunVerdict
from digline.core.refusals import Unreadable
from digline.store.base.layout import StoredSuite
from digline.store.baselines.approvals import promotion_of
from digline.store.baselines.baseline import BASELINES, baseline_lost, read_baseline, read_judgement
from digline.store.baselines.history import PastBaseline, Promotions, past_baseline, read_promotions
from digline.store.baselines.policies import PolicyHistory, read_policies
from digline.store.cache.disk import CacheEntry, Damaged, Parts, Rows, read_rows
from digline.store.cache.memory import remembered
from digline.store.runs.details import RunDetails
from digline.store.runs.documents import is_trial, read_run, run_file


@dataclass(frozen=True, slots=True)
class RunSummary:
    damaged: ClassVar[bool] = False

    key: str
    created_at: str
    promoted_at: str
    environment: str
    git_commit: str | None
    config_hash: str
    verdict: RunVerdict
    lacks_record: bool = False  # said only of the baseline
    historical: bool = False  # the verdict is by an earlier past than the present one


class Summaries:
    """A suite's runs, from the cache. `baseline` is damaged if it or the policy cannot be read."""

    def __init__(self, suite: StoredSuite) -> None:
        self._suite, self._policies = suite, PolicyHistory(1, ())
        self.baseline: RunSummary | Damaged | None = None
        self.baseline_lost = baseline_lost(suite)
        try:
            self._policies = read_policies(suite)
            if os.path.lexists(file := BASELINES.file(suite)):
                self.baseline = CacheEntry(suite, "baseline", file, partial(_of_baseline, suite)).value(
                    "row", RunSummary
                )
        except Unreadable as refusal:
            self.baseline = Damaged("baseline", refusal.with_traceback(None))

    @cached_property
    def promotions(self) -> Promotions:
        """Finding them reads every approval."""
        if not isinstance(self.baseline, RunSummary):
            return Promotions()
        asked = self._suite, promotion_of(self.baseline)
        return remembered(("promotions", *asked), partial(read_promotions, *asked))

    def past_baseline_of(self, key: str) -> PastBaseline | None:
        return past_baseline(self._suite, key, self.promotions, self._policies)

    def of(
        self,
        keys: Sequence[str],
        timeout_s: float | None = None,
        *,
        historical: bool = False,
    ) -> Rows[RunSummary]:
        suite, alone = self._suite, isinstance(self.baseline, Damaged)

        def row(key: str, may_make: bool) -> RunSummary:
            asked = key, self.past_baseline_of(key) if historical else None, alone
            entry = CacheEntry(
                suite, ("summary", *asked), run_file(suite, key), partial(_of_run, suite, *asked)
            )
            return entry.required("row", RunSummary, may_make=may_make)

        return read_rows(keys, row, timeout_s)


def _of_run(suite: StoredSuite, key: str, past: PastBaseline | None, alone: bool) -> Parts:
    if alone:
        judgement = Judgement.of(read_run(suite, key), None, absent="damaged")
    else:
        judgement = read_judgement(suite, key, _baseline(suite, past), past.policy if past else None)
        info = RunDetails(suite, key).info() if past else None
        if (
            past
            and info
            and (first := info.checks.proposed_for)
            and is_trial(suite, first)
            and not is_trial(suite, key)
        ):
            # Its own checks became the rules only when it was approved. Those before them gave its verdict.
            then = read_judgement(suite, first, _baseline(suite, past), past.policy).verdict
            own = judgement.verdict.run
            counts = structs.replace(
                then.run, passing_cases=own.passing_cases, failing_cases=own.failing_cases
            )
            judgement = replace(judgement, verdict=structs.replace(then, run=counts))
    yield "row", _summary(judgement, historical=past is not None)


def _of_baseline(suite: StoredSuite) -> Parts:
    if baseline := _baseline(suite, None):
        summary = _summary(Judgement.of(baseline, None))
        yield "row", replace(summary, lacks_record=bool(short_of_record(baseline.results)))


def _baseline(suite: StoredSuite, past: PastBaseline | None) -> Run | None:
    """It is read once for a whole list."""
    return remembered(("baseline", suite, past), partial(past.baseline if past else read_baseline, suite))


def _summary(judgement: Judgement, *, historical: bool = False) -> RunSummary:
    run = judgement.run
    return RunSummary(
        run.key,
        run.created_at,
        run.promoted_at,
        run.environment,
        run.git_commit,
        run.config_hash,
        judgement.verdict,
        historical=historical,
    )
