"""A judged run as a report shows it. Its cases may be in memory, or on disk and read as they are shown."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import get_args, overload

from digline.cases.derived_ids import is_derived
from digline.core.comparison.coverage import LostCase
from digline.core.comparison.deltas import Comparison
from digline.core.comparison.edits import Edits
from digline.core.comparison.rules import MovedRule, moved_rules
from digline.core.document.run import Run
from digline.core.evidence.evidence import Fall
from digline.core.findings.finding import FullFinding
from digline.core.gate.facts import Fact
from digline.core.gate.verdict import RunVerdict
from digline.core.phrases import Phrase, say
from digline.report.pages.case_rows import CaseRow, CheckRow
from digline.report.pages.case_status import CaseStatus
from digline.report.wording.case_wording import Section, case_name

_SHORT_OPENING, _LONGEST_NAME = 40, 80


class RowSource(ABC):
    """Where the cases of a report are read from."""

    @abstractmethod
    def some(self, case_ids: Sequence[str]) -> Iterator[CaseRow]: ...

    @abstractmethod
    def texts(self, case_ids: Sequence[str]) -> Iterator[list[str | None]]:
        """What each case expected, was asked and answered."""


@dataclass(frozen=True)
class CaseList(Sequence[CaseRow]):
    """Some cases, read as they are shown. With a `check`, each row has that one alone."""

    ids: list[str]
    rows: RowSource
    check: str = ""

    def __len__(self) -> int:
        return len(self.ids)

    def __iter__(self) -> Iterator[CaseRow]:
        return (row.only(self.check) if self.check else row for row in self.rows.some(self.ids))

    @overload
    def __getitem__(self, place: int) -> CaseRow: ...

    @overload
    def __getitem__(self, place: slice) -> list[CaseRow]: ...

    def __getitem__(self, place: int | slice) -> CaseRow | list[CaseRow]:
        if isinstance(place, slice):
            return list(replace(self, ids=self.ids[place]))
        return next(iter(replace(self, ids=[self.ids[place]])))


Sections = Mapping[Section, CaseList]


@dataclass(frozen=True, eq=False)
class Outline:
    """All that a report says without reading a case. Its two runs and their comparison have no verdicts."""

    run: Run
    baseline: Run | None
    comparison: Comparison | None
    verdict: RunVerdict
    falls: tuple[Fall, ...]
    edits: Edits
    measures: list[CheckRow]
    lost: list[LostCase]
    statuses: list[CaseStatus]
    # Every case of either run, by its fall, its group and its name, with its place in `statuses`.
    status_index: dict[str, int]
    checks: dict[str, str]  # the name of each check on cases, by its identity
    labels: dict[str, str]  # the same for those that share a name, which it tells apart
    errors: int  # verdicts of the run
    unrecorded: int  # cases that were tried, and have no question or answer on record
    shared_opening: int  # the length of what every question starts with
    to_review: list[str]
    sole_answers: dict[str, str]  # a digest for each case whose answers are all the same
    historical: bool  # judged against the baseline that there was then, and not the present one
    is_trial: bool
    approver: str
    findings: Sequence[FullFinding]


@dataclass(frozen=True, eq=False)
class RunReport(Outline):
    """An outline with its cases and facts."""

    rows: RowSource
    facts: Sequence[Fact]

    @property
    def is_the_baseline(self) -> bool:
        return self.baseline is not None and self.baseline.key == self.run.key

    @property
    def is_earlier(self) -> bool:
        return self.historical or (self.baseline is not None and self.run.key < self.baseline.key)

    @property
    def earlier_side(self) -> Phrase:
        """What the results that the run is held to are called. A control's are not the baseline's."""
        return say("Before") if self.edits.controlled else say("Baseline")

    @property
    def rules(self) -> list[MovedRule]:
        return moved_rules(self.comparison.suite_deltas, self.edits.settings) if self.comparison else []

    @property
    def all_rows(self) -> CaseList:
        return CaseList(list(self.status_index), self.rows)

    def row(self, case_id: str) -> CaseRow | None:
        return next(self.rows.some([case_id])) if case_id in self.status_index else None

    def preview(self, question: str) -> str:
        """A question without the opening that every question shares, such as a long fixed prompt."""
        start = self.shared_opening
        return f"…{question[start:]}" if start > _SHORT_OPENING and question[start:].strip() else question

    def name_of(self, row: CaseRow) -> Phrase | str:
        """For a derived id, the start of its question, if that is on record."""
        asked = row.question if is_derived(row.case.case_id) else None
        return " ".join(self.preview(asked).split())[:_LONGEST_NAME] if asked else case_name(row.case.case_id)

    @cached_property
    def sections(self) -> Sections:
        return self.listed(self.status_index, [status.sections for status in self.statuses])

    def listed(
        self, case_ids: Iterable[str], places: Sequence[Sequence[Section]], check: str = ""
    ) -> Sections:
        """List cases by section. `places` has the sections for each of the statuses."""
        return {
            name: CaseList(ids, self.rows, check)
            for name, ids in by_section(case_ids, self.status_index, places).items()
        }

    @cached_property
    def worse_checks(self) -> int:
        """How many checks got worse over all cases, without the overall measures."""
        return sum(status.worse_checks * size for status, size in self._sizes)

    @property
    def failing_cases(self) -> int:
        return sum(size for status, size in self._sizes if status.fails)

    @cached_property
    def groups(self) -> Counter[str | None]:
        """How many cases each group has. Empty when no case has a group."""
        sizes = Counter[str | None]()
        for status, size in self._sizes:
            sizes[status.group] += size
        return sizes if any(sizes) else Counter()

    @cached_property
    def group_tallies(self) -> Counter[tuple[Section, str | None]]:
        tallies = Counter[tuple[Section, str | None]]()
        for status, size in self._sizes:
            tallies.update({(section, status.group): size for section in status.sections})
        return tallies

    @cached_property
    def _sizes(self) -> list[tuple[CaseStatus, int]]:
        return [(self.statuses[place], size) for place, size in Counter(self.status_index.values()).items()]


def by_section(
    case_ids: Iterable[str], status_index: Mapping[str, int], places: Sequence[Sequence[Section]]
) -> dict[Section, list[str]]:
    ids: dict[Section, list[str]] = {section: [] for section in get_args(Section)}
    for case_id in case_ids:
        for section in places[status_index[case_id]]:
            ids[section].append(case_id)
    return ids
