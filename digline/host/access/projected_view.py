"""A suite as the software house sees it: every document is projected before it leaves this module."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from typing import TypeVar

from msgspec.structs import asdict

from digline.core.document.classification import is_run_key
from digline.core.document.run import Run
from digline.core.gate.judgement import Judgement
from digline.core.gate.run_facts import ServedFacts
from digline.core.perimeter.projection import TokenKind, project
from digline.core.phrases import say
from digline.core.policy import HouseSees
from digline.core.refusals import Forbidden, NotFound, Refusal, Unreadable
from digline.core.run_details import RunInfo
from digline.host.access.counted import CountedRun, counted_key, counted_run, counted_runs, key_made_by_hand
from digline.host.access.shared_threads import SharedThreads
from digline.host.access.suite_view import SuiteView, not_found, pair_of
from digline.host.requests.standing import standing_of
from digline.host.runs.commits import is_commit_tied
from digline.host.runs.findings import with_findings
from digline.host.runs.latest import NotTheLatest
from digline.host.runs.lookup import LATEST, key_to_gate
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
from digline.report.wording import request_wording
from digline.store.base.layout import StoredSuite
from digline.store.baselines.baseline import read_baseline, read_judgement
from digline.store.cache.disk import Damaged
from digline.store.erasure.guards import consistent_read
from digline.store.index.scores import CaseInRun, RunMeasures
from digline.store.index.summaries import RunSummary
from digline.store.name_table.tokens import minting
from digline.store.runs.documents import read_run, run_file
from digline.store.runs.refused import RefusedRun, refused_runs

Indexed = TypeVar("Indexed", RunSummary, RunMeasures, CaseInRun)


class ProjectedView(SuiteView):
    sees_names = False

    def __init__(self, stored: StoredSuite, sees: HouseSees | None = None) -> None:
        super().__init__(stored, "house")
        if sees:
            self.house_sees = sees

    @property
    def counts_only(self) -> bool:
        return self.house_sees != "tokens"

    def on_run(self, reference: str) -> tuple["ProjectedView", str]:
        """A view for reading one run, and what that view calls it. Use it for no other."""
        if self.house_sees == "findings":
            with self._reading_little():
                if key := key_made_by_hand(self._stored, reference):
                    return ProjectedView(self._stored, "tokens"), key
        return self, reference

    @property
    def threads(self) -> SharedThreads:
        def key_of(reference: str) -> str:
            view, reference = self.on_run(reference)
            return counted_key(self._stored, reference) if view.counts_only else view.key_of(reference)

        return SharedThreads(self._stored, key_of, self._reading_little, counts_only=self.counts_only)

    def counted(self, reference: str, *, historical: bool = False) -> CountedRun:
        with self._reading_little():
            return counted_run(self._stored, reference, historical=historical)

    def counted_list(
        self, start: int, count: int, timeout_s: float | None = None, *, historical: bool = False
    ) -> tuple[list[CountedRun], int]:
        """With how many runs there are in all."""
        with self._reading_little():
            listing = list_runs(self._stored, start, count, timeout_s=timeout_s, historical=historical)
        return counted_runs(listing), listing.total

    def projected_run(self, reference: str) -> Run:
        if self.counts_only and self.counted(reference).is_baseline:
            return self.projection()
        return self.judgement(reference).run

    def listing(
        self, start: int, count: int | None, timeout_s: float | None = None, *, historical: bool = False
    ) -> Listing:
        with self._reading():
            listing = self._list_runs(start, count, timeout_s, historical)
        return replace(
            listing,
            today={key: _nameless(run) for key, run in listing.today.items() if is_run_key(key)},
            runs=[_nameless(run) for run in listing.runs],
            baseline=listing.baseline and _nameless(listing.baseline),
            unfinished=[Unfinished("", run.running) for run in listing.unfinished],
        )

    def measure_history(self, count: int, timeout_s: float) -> RunSeries[RunMeasures]:
        with self._reading():
            found = measure_history(self._stored, count, names=False, timeout_s=timeout_s)
        return replace(found, runs=[_nameless(run) for run in found.runs])

    def case_history(self, token: str, start: int, count: int, timeout_s: float) -> RunSeries[CaseInRun]:
        with self._reading():
            found = case_history(self._stored, token, start, count, names=False, timeout_s=timeout_s)
        return replace(found, runs=[_nameless(run) for run in found.runs])

    def key_of(self, reference: str) -> str:
        with self._reading():
            if is_run_key(key := key_to_gate(self._stored, reference)):  # a stray file can have any name
                return key
            raise withheld(Unreadable) if reference == LATEST else not_found()

    def report(self, reference: str, *, today: bool = False) -> RunReport:
        key = self.key_of(reference)
        with self._reading():
            return self._report(key, today)

    def judgement(self, reference: str) -> Judgement:
        """Against the present baseline, with both runs whole."""
        stored, key = self._stored, self.key_of(reference)

        def make() -> Judgement:
            clear = with_findings(stored, read_judgement(stored, key, read_baseline(stored)))
            with minting(stored) as mint:
                return clear.projected(mint)

        with self._reading():
            return self._whole(("projected", key), run_file(stored, key), make)

    def outweighing(self, judgement: Judgement) -> dict[str, object]:
        with self._reading_little():
            return standing_of(self._stored, judgement).as_json(judgement.verdict.exit_code)

    def facts(self, reference: str) -> ServedFacts:
        judgement = self.judgement(reference)
        facts = judgement.run_facts(commit_tied=is_commit_tied(self._stored, judgement.run.key))
        return ServedFacts(**asdict(facts), verdict=judgement.verdict, evidence=judgement.evidence)

    def refused_runs(self, most: int) -> list[RefusedRun]:
        with self._reading():
            return [RefusedRun(1, each.at, each.cause) for each in refused_runs(self._stored, most)]

    def pair(self, left: str, right: str) -> RunPair | Refusal:
        stored, keys = self._stored, (self.key_of(left), self.key_of(right))

        def make() -> RunPair | Refusal:
            clear = [read_run(stored, key) for key in keys]
            with minting(stored) as mint:
                projected = [project(run, mint) for run in clear]
            return pair_of(*projected)

        with self._reading():
            return self._whole(("projected", keys), run_file(stored, keys[0]), make)

    def tokens(self, kind: TokenKind, names: Iterable[str]) -> dict[str, str]:
        return {token: token for token in names}

    def case_id(self, token: str) -> str:
        return token

    def _check_names(self, names: Sequence[str]) -> Mapping[str, str]:
        with minting(self._stored) as mint:
            return {name: mint("check", name) for name in names}

    def _searchable(self, listing: Listing) -> Mapping[str, RunInfo]:
        return {}

    def _reading(self) -> AbstractContextManager[None]:
        """Whatever is added to this view is closed under `counts_only`, until it is opened on purpose."""
        if self.counts_only:
            raise Forbidden(
                request_wording.SHOWN[self.house_sees],
                say("Those are on the suite's page, and digline request prints them."),
            )
        return self._reading_little()

    @contextmanager
    def _reading_little(self) -> Iterator[None]:
        """A refusal can quote a file's name or its content, so the house is told only its kind."""
        try:
            with consistent_read(self._stored):
                yield
        except NotTheLatest as refusal:
            raise NotTheLatest(
                refusal.message, say("Name a run by its key, or ask the owner of the data.")
            ) from None
        except Refusal as refusal:
            raise (not_found() if isinstance(refusal, NotFound) else withheld(type(refusal))) from None


def withheld(kind: type[Refusal]) -> Refusal:
    return kind(
        say("Something that this page needs is damaged or unfinished."),
        say("The owner of the data can see what it is."),
    )


def _nameless(run: Indexed | Damaged) -> Indexed | Damaged:
    if not isinstance(run, Damaged) and is_run_key(run.key):
        return run
    return Damaged("", withheld(Refusal))
