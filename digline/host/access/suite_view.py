"""What every role can ask about a suite. Nothing here promises a name."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar, TypeVar

from digline.core.comparison.judgement import Judgement
from digline.core.document.run import Run
from digline.core.evidence.findings import EvidenceSummary
from digline.core.perimeter.projection import TokenKind
from digline.core.phrases import say
from digline.core.refusals import NotFound, Refusal, Unreadable
from digline.core.roles import Role
from digline.host.access.memory_cache import cached_for
from digline.host.privacy.projections import BASELINE, project_stored
from digline.host.runs.evidence import stored_evidence
from digline.host.runs.run_list import Listing, RunSeries
from digline.report.pages.run_pair import RunPair
from digline.report.pages.run_report import RunReport
from digline.report.wording.verdict_wording import BASELINE_LOST
from digline.store.baselines import BASELINES, baseline_lost, read_baseline, read_judgement
from digline.store.index.scores import CaseInRun, RunMeasures
from digline.store.journal.area import unfinished_keys
from digline.store.journal.entries import Progress, progress_of
from digline.store.layout import StoredSuite
from digline.store.name_table.tokens import resolving

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Reference:
    """The projected baseline. With names joined, `tokens` gives each case's token."""

    report: RunReport
    tokens: Mapping[str, str] = field(default_factory=dict)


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

    # The same for everyone: numbers, and projections.

    def evidence(self, key: str) -> EvidenceSummary | None:
        return stored_evidence(self._stored, key)

    def progress(self) -> Progress | None:
        """Of the newest run that has not finished."""
        with self._reading():
            return next((progress_of(self._stored, key) for key in unfinished_keys(self._stored)), None)

    def projection(self) -> Run:
        """The baseline, as the house receives it."""
        with self._reading():
            return project_stored(self._stored, BASELINE)

    def reference(self) -> Reference:
        def make() -> Reference:
            return Reference(RunReport(Judgement.of(self._approved_projection(), None)))

        with self._reading():
            return self._cached(("reference", self._table_id()), [BASELINES.file(self._stored)], make)

    # With names, or with tokens in their place.

    @abstractmethod
    def listing(self, start: int, count: int, timeout_s: float | None = None) -> Listing: ...

    @abstractmethod
    def measure_history(self, count: int, timeout_s: float) -> RunSeries[RunMeasures]: ...

    @abstractmethod
    def case_history(self, token: str, start: int, count: int, timeout_s: float) -> RunSeries[CaseInRun]: ...

    @abstractmethod
    def key_of(self, reference: str) -> str: ...

    @abstractmethod
    def report(self, reference: str) -> RunReport: ...

    @abstractmethod
    def pair(self, left: str, right: str) -> RunPair | Refusal: ...

    @abstractmethod
    def tokens(self, kind: TokenKind, names: Iterable[str]) -> dict[str, str]:
        """What stands in a URL for each name of this view's documents."""

    @abstractmethod
    def case_id(self, token: str) -> str:
        """What the case with this token is called in this view's documents."""

    @abstractmethod
    def _reading(self) -> AbstractContextManager[None]:
        """Around each read of the store. It decides how much a refusal may tell."""

    def _judgement(self, key: str) -> Judgement:
        stored = self._stored
        baseline = self._cached("baseline", [BASELINES.file(stored)], lambda: read_baseline(stored))
        return read_judgement(stored, key, baseline)

    def _approved_projection(self) -> Run:
        if baseline_lost(self._stored):
            raise Unreadable(BASELINE_LOST, say("Restore it from a backup, or approve a run again."))
        return project_stored(self._stored, BASELINE)

    def _table_id(self) -> str:
        with resolving(self._stored) as names:
            return names.table_id

    def _cached(self, name: Hashable, files: Sequence[Path], make: Callable[[], T]) -> T:
        return cached_for((self._stored, name), files, make)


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
