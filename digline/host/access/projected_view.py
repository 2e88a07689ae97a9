"""A suite as the software house sees it: every document is projected before it leaves this module."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import TypeVar

from digline.core.document.classification import is_run_key
from digline.core.perimeter.projection import TokenKind, project
from digline.core.phrases import say
from digline.core.refusals import NotFound, Refusal, Unreadable
from digline.host.access.suite_view import SuiteView, not_found, pair_of
from digline.host.runs.evidence import stored_evidence
from digline.host.runs.lookup import LATEST, find_key
from digline.host.runs.run_list import (
    Listing,
    RunSeries,
    Unfinished,
    case_history,
    list_runs,
    measure_history,
)
from digline.report.pages.run_pair import RunPair
from digline.report.pages.run_report import RunReport
from digline.store.baselines import BASELINES, baseline_lost
from digline.store.erasure.guards import consistent_read
from digline.store.index.backfill import Damaged
from digline.store.index.scores import CaseInRun, RunMeasures
from digline.store.index.summaries import RunSummary
from digline.store.layout import StoredSuite
from digline.store.name_table.tokens import minting
from digline.store.runs import RUNS, read_run

Indexed = TypeVar("Indexed", RunSummary, RunMeasures, CaseInRun)


class ProjectedView(SuiteView):
    sees_names = False

    def __init__(self, stored: StoredSuite) -> None:
        super().__init__(stored, "house")

    def listing(self, start: int, count: int, timeout_s: float | None = None) -> Listing:
        with self._reading():
            listing = list_runs(self._stored, start, count, timeout_s=timeout_s)
        return replace(
            listing,
            runs=[_nameless(run) for run in listing.runs],
            baseline=listing.baseline and _nameless(listing.baseline),
            unfinished=[Unfinished("", run.running) for run in listing.unfinished],
        )

    def measure_history(self, count: int, timeout_s: float) -> RunSeries[RunMeasures]:
        with self._reading():
            found = measure_history(self._stored, 0, count, names=False, timeout_s=timeout_s)
        return replace(found, runs=[_nameless(run) for run in found.runs])

    def case_history(self, token: str, start: int, count: int, timeout_s: float) -> RunSeries[CaseInRun]:
        with self._reading():
            found = case_history(self._stored, token, start, count, names=False, timeout_s=timeout_s)
        return replace(found, runs=[_nameless(run) for run in found.runs])

    def key_of(self, reference: str) -> str:
        with self._reading():
            if is_run_key(key := find_key(self._stored, reference)):  # a stray file can have any name
                return key
            raise _withheld(Unreadable) if reference == LATEST else not_found()

    def report(self, reference: str) -> RunReport:
        stored, key = self._stored, self.key_of(reference)

        def make() -> RunReport:
            clear = self._judgement(key)
            with minting(stored) as mint:
                projected = clear.projected(mint)
            evidence = stored_evidence(stored, key, clear)
            return RunReport(projected, None, evidence, baseline_lost=baseline_lost(stored))

        with self._reading():
            files = (RUNS.file(stored, key), BASELINES.file(stored))
            return self._cached(("projected", key, self._table_id()), files, make)

    def pair(self, left: str, right: str) -> RunPair | Refusal:
        stored, keys = self._stored, (self.key_of(left), self.key_of(right))

        def make() -> RunPair | Refusal:
            clear = [read_run(stored, key) for key in keys]
            with minting(stored) as mint:
                projected = [project(run, mint) for run in clear]
            return pair_of(*projected)

        with self._reading():
            files = [RUNS.file(stored, key) for key in keys]
            return self._cached(("projected", keys, self._table_id()), files, make)

    def tokens(self, kind: TokenKind, names: Iterable[str]) -> dict[str, str]:
        return {token: token for token in names}

    def case_id(self, token: str) -> str:
        return token

    @contextmanager
    def _reading(self) -> Iterator[None]:
        """A refusal can quote a file's name or its content, so the house is told only its kind."""
        try:
            with consistent_read(self._stored):
                yield
        except Refusal as refusal:
            raise (not_found() if isinstance(refusal, NotFound) else _withheld(type(refusal))) from None


def _withheld(kind: type[Refusal]) -> Refusal:
    return kind(
        say("Something that this page needs is damaged or unfinished."),
        say("The owner of the data can see what it is."),
    )


def _nameless(run: Indexed | Damaged) -> Indexed | Damaged:
    if not isinstance(run, Damaged) and is_run_key(run.key):
        return run
    return Damaged("", _withheld(Refusal))
