"""What every role can ask about a suite. Nothing here promises a name."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import ClassVar, NamedTuple, TypeVar

from digline.core.document.classification import is_run_key
from digline.core.document.run import Run
from digline.core.gate.bound import Bound
from digline.core.gate.judgement import Judgement
from digline.core.perimeter.projection import TokenKind
from digline.core.phrases import say
from digline.core.policy import HouseSees, Policy
from digline.core.refusals import NotFound, Refusal, Unreadable, unless_refused
from digline.core.requests import RequestState
from digline.core.roles import Role
from digline.core.run_details import RunInfo
from digline.host.access.its_day import baseline_of_its_day
from digline.host.access.shared_threads import SharedThreads
from digline.host.baselines.known_failures import KnownFailure as KnownFailure
from digline.host.baselines.known_failures import known_failures
from digline.host.privacy.projections import project_baseline
from digline.host.requests.board import RequestList, RequestRow, full_status, list_requests, read_request
from digline.host.requests.standing import standing_of
from digline.host.requests.superseded import (
    later_trials,
    superseded_by,
    superseded_now,
)
from digline.host.requests.told import bound_of, house_sees
from digline.host.requests.undecided import met_a_drift
from digline.host.runs.cached_reports import AskedReport
from digline.host.runs.run_filter import RunFilter
from digline.host.runs.run_list import Listing, RunSeries, list_runs
from digline.report.pages.build_report import report_of
from digline.report.pages.run_pair import RunPair
from digline.report.pages.run_report import RunReport
from digline.report.pages.standing import Standing
from digline.report.wording.page_wording import RESTORE_THE_BASELINE
from digline.report.wording.verdict_wording import BASELINE_LOST
from digline.store.areas import suites_in
from digline.store.base.layout import StoredSuite
from digline.store.base.locks import is_running
from digline.store.baselines.baseline import BASELINES, baseline_lost
from digline.store.baselines.policies import read_policies
from digline.store.cache.memory import half_minute, remembered, turn_at
from digline.store.cache.subprocesses import is_large
from digline.store.cases.queries import Size, reading_cases
from digline.store.cases.reviews import Agreement, agreement
from digline.store.index.scores import CaseInRun, RunMeasures
from digline.store.name_table.tokens import table_in_use
from digline.store.requests.queue import reading_queue
from digline.store.runs.documents import is_trial, keys_to_list
from digline.store.runs.journal import Progress, progress_of
from digline.store.runs.journal_area import unfinished_keys
from digline.store.runs.refused import RefusedRun as RefusedRun

T = TypeVar("T")

_RECENT_REQUESTS, _BRIEFLY = 5, 0.5  # seconds


@dataclass(frozen=True)
class ProjectedBaseline:
    """The projected baseline. With names joined, `tokens` gives each case's token."""

    run: Run
    tokens: Mapping[str, str] = field(default_factory=dict)

    @cached_property
    def report(self) -> RunReport:
        return report_of(Judgement.of(self.run, None))

    @cached_property
    def check_tallies(self) -> list[tuple[str, int, int]]:
        """Each check's name, on how many cases it passes, and on how many it was made."""
        verdicts = [verdict for case in self.run.results for verdict in case.verdicts]
        passed = Counter(verdict.name for verdict in verdicts if verdict.passed)
        return [(name, passed[name], n) for name, n in sorted(Counter(v.name for v in verdicts).items())]


class UnderWay(NamedTuple):
    running: bool
    progress: Progress | None


class SuiteView(ABC):
    """A page that the house may open takes this type. For more, it has to find that it has a `NamedView`.

    A method that gives out anything of a personal area belongs on that type, and never on this one.
    """

    sees_names: ClassVar[bool]

    def __init__(self, stored: StoredSuite, role: Role) -> None:
        self._stored = stored
        self.tenant = stored.tenant
        self.name = stored.name
        self.role = role

    @property
    def counts_only(self) -> bool:
        """Then it shows nothing of a run that is not the baseline but its state, counts and findings."""
        return False

    @cached_property
    def house_sees(self) -> HouseSees:
        return house_sees(self._stored)

    def bound(self) -> Bound:
        with self._reading_little():
            return bound_of(self._stored)

    # The same for everyone: numbers, and projections.

    def under_way(self) -> list[UnderWay]:
        """The runs in progress, and those that stopped after the newest finished one began. Newest first."""
        stored = self._stored
        with self._reading():
            newest = max(keys_to_list(stored), default="")
            found = ((key, is_running(stored, key)) for key in unfinished_keys(stored))
            return [
                UnderWay(running, progress_of(stored, key))
                for key, running in found
                if running or key > newest
            ]

    def policy(self) -> Policy:
        with self._reading_little():
            return read_policies(self._stored).present

    @cached_property
    def exists(self) -> bool:
        """An editor may open one that does not, to give it its first cases."""
        return self._stored in suites_in(self._stored.root, self.tenant)

    def is_trial(self, key: str) -> bool:
        return is_trial(self._stored, key)

    def standing(self, report: RunReport, faults: list[Refusal] | None = None) -> Standing:
        """With `faults`, another run that cannot be read is noted there, and left out."""
        with self._reading_little():
            return standing_of(self._stored, report)

    def requests(
        self, start: int = 0, count: int = 0, timeout_s: float | None = None, *, today: bool = False
    ) -> RequestList:
        with self._reading_little():
            return list_requests(self._stored, start, count, timeout_s, whole=self.sees_names, today=today)

    def request(self, request_id: str) -> RequestRow:
        with self._reading_little():
            found = read_request(self._stored, request_id)
            superseded = superseded_now(self._stored, found)
            return RequestRow(
                full_status(self._stored, found), found if self.sees_names else None, superseded
            )

    @cached_property
    def met_a_drift(self) -> bool:
        """Whether a trial has, since the branch was last run. A green run is then not the last word."""
        recent = unless_refused(lambda: self.requests(0, _RECENT_REQUESTS, _BRIEFLY, today=True), [])
        return bool(recent and met_a_drift(recent.ended))

    def head_is_unrun(self) -> bool:
        """Whether the branch's newest commit that the worker knows of has no result that still counts."""
        with self._reading_little(), reading_queue(self._stored) as queue:
            heads = (each for each in queue.recent() if each.is_head and each.commit)
            return (newest := next(heads, None)) is not None and not any(
                each.state is RequestState.DONE
                and each.is_head
                and superseded_by(self._stored, queue, each) not in ("cases_changed", "run_again")
                for each in queue.of_commit(newest.commit)
            )

    def cases_size(self) -> Size:
        with self._reading_little(), reading_cases(self._stored) as cases:
            return cases.size()

    def agreement(self) -> list[Agreement]:
        """How far each check agrees with the reviews."""
        with self._reading():
            found = agreement(self._stored)
            names = self._check_names([each.name for each in found])
        return sorted(each._replace(name=names[each.name]) for each in found)

    def known_failures(self) -> list[KnownFailure]:
        """By their tokens."""
        with self._reading():
            return known_failures(self._stored)

    def history(self, start: int, count: int, wanted: RunFilter, timeout_s: float) -> Listing:
        """The runs that are wanted, each with the verdict of its day. `total` counts those alone."""
        if not wanted:
            return self.listing(start, count, timeout_s, historical=True)
        every = self.listing(0, None, timeout_s, historical=True)
        runs = wanted.applied_to(every, self._searchable(every) if wanted.text else {})
        start = min(start, max(len(runs) - 1, 0) // count * count)
        return replace(every, total=len(runs), runs=runs[start : start + count])

    def projection(self) -> Run:
        """The baseline, as the house receives it."""
        with self._reading_little():
            return project_baseline(self._stored)

    def reference(self) -> ProjectedBaseline:
        def make() -> ProjectedBaseline:
            return ProjectedBaseline(self._approved_projection())

        with self._reading_little():
            return self._whole("reference", BASELINES.file(self._stored), make)

    # With names, or with tokens in their place.

    @property
    @abstractmethod
    def threads(self) -> SharedThreads: ...

    @abstractmethod
    def listing(
        self, start: int, count: int | None, timeout_s: float | None = None, *, historical: bool = False
    ) -> Listing: ...

    @abstractmethod
    def measure_history(self, count: int, timeout_s: float) -> RunSeries[RunMeasures]: ...

    @abstractmethod
    def case_history(self, token: str, start: int, count: int, timeout_s: float) -> RunSeries[CaseInRun]: ...

    @abstractmethod
    def key_of(self, reference: str) -> str: ...

    @abstractmethod
    def report(self, reference: str, *, today: bool = False) -> RunReport:
        """An earlier run has the verdict of its day, unless `today` is asked for."""

    @abstractmethod
    def refused_runs(self, most: int) -> list[RefusedRun]: ...

    def newer_than(self, key: str) -> str | None:
        """The newest run, or for a trial the newest of its change, unless it is that one."""
        with self._reading():
            if self.is_trial(key):
                return next(iter(later_trials(self._stored, key)), None)
            keys = keys_to_list(self._stored)
        # A file that someone else put there may have any name.
        return newest if (newest := next(filter(is_run_key, keys), "")) > key else None

    @abstractmethod
    def pair(self, left: str, right: str) -> RunPair | Refusal: ...

    @abstractmethod
    def tokens(self, kind: TokenKind, names: Iterable[str]) -> dict[str, str]:
        """What stands in a URL for each name of this view's documents."""

    @abstractmethod
    def case_id(self, token: str) -> str:
        """What the case with this token is called in this view's documents."""

    @abstractmethod
    def _check_names(self, names: Sequence[str]) -> Mapping[str, str]:
        """What this view calls the checks that have these names in the store."""

    @abstractmethod
    def _reading(self) -> AbstractContextManager[None]:
        """Around each read of the store. It decides how much a refusal may tell."""

    @abstractmethod
    def _searchable(self, listing: Listing) -> Mapping[str, RunInfo]:
        """What a search may match beyond the runs' own summaries. A match tells as much as the text would."""

    def _reading_little(self) -> AbstractContextManager[None]:
        """In place of `_reading`, around what may be shown under `counts_only` too."""
        return self._reading()

    def _list_runs(self, start: int, count: int | None, timeout_s: float | None, historical: bool) -> Listing:
        """With the names of stray files, and the same for everyone."""
        name = "listing", self._stored, start, count, timeout_s, historical, half_minute()
        make = partial(list_runs, self._stored, start, count, timeout_s=timeout_s, historical=historical)
        return remembered(name, make, lambda listing: 2000 * len(listing.runs))

    def _report(self, key: str, today: bool) -> RunReport:
        stored, past = self._stored, baseline_of_its_day(self._stored, key)
        table = "" if self.sees_names else table_in_use(stored)
        return AskedReport(stored, key, None if today else past, self.sees_names, table).report()

    def _approved_projection(self) -> Run:
        if baseline_lost(self._stored):
            raise Unreadable(BASELINE_LOST, RESTORE_THE_BASELINE)
        return project_baseline(self._stored)

    def _whole(self, name: Hashable, source: Path, make: Callable[[], T]) -> T:
        """For a value that holds whole runs. Large ones are read one at a time."""

        def in_turn() -> T:
            with turn_at("large runs") if is_large(source) else nullcontext():
                return make()

        return remembered((self._stored, name, table_in_use(self._stored)), in_turn)


def pair_of(left: Run, right: Run) -> RunPair | Refusal:
    """Why two runs cannot be compared is said of the documents that are shown, so it hides what they do."""
    try:
        return RunPair(left, right)
    except Refusal as refusal:
        return Refusal(refusal.message)


def not_found() -> NotFound:
    return NotFound(
        say("There is nothing at this address."), say("Check the link, or start from the overview.")
    )
