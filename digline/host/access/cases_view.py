"""A suite's stored cases, for those who may see names."""

from collections.abc import Container, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from digline.cases.export import write_case_file
from digline.core.cases import Case
from digline.core.refusals import unless_refused
from digline.host.cases.drafts import question_of
from digline.host.cases.misnamed_input import Misnamed, misnamed_input
from digline.host.cases.suite_needs import Needs, needs_of
from digline.host.cases.taking_back import Undoing, undoing
from digline.store.base.layout import StoredSuite
from digline.store.cache.disk import CacheEntry, Parts
from digline.store.case_versions import counts_of as counts_of
from digline.store.cases.queries import MOST_COUNTED as MOST_COUNTED
from digline.store.cases.queries import Change as Change
from digline.store.cases.queries import StoredCase as StoredCase
from digline.store.cases.queries import StoredCases, reading_cases
from digline.store.cases.queries import Version as Version
from digline.store.cases.queries import Wanted as Wanted
from digline.store.erasure.guards import consistent_read
from digline.store.index.scores import CaseStatus, case_status
from digline.store.runs.details import RunDetails
from digline.store.runs.documents import RUNS, keys_to_list, read_run

_VERSIONS_OF_A_CASE = 10


@dataclass(frozen=True, slots=True)
class NewestResults:
    """Of the newest run. `version` is that of the stored cases, or 0 if it ran others."""

    key: str = ""
    version: int = 0
    by_case: Mapping[str, CaseStatus] = field(default_factory=dict)

    def of(self, case_id: str) -> CaseStatus:
        return self.by_case.get(case_id, "absent")

    def having(self, status: str) -> Container[str]:
        return _Having(self, status)


@dataclass(frozen=True, slots=True)
class _Having:
    results: NewestResults
    status: str

    def __contains__(self, case_id: object) -> bool:
        return self.results.of(str(case_id)) == self.status


class Columns(NamedTuple):
    """The variables that ask something, and those that only mirror a field."""

    inputs: list[str]
    mirrors: list[str]


class CasesView:
    def __init__(self, stored: StoredSuite) -> None:
        self._stored = stored

    def matching(self, wanted: Wanted, start: int, count: int) -> tuple[list[StoredCase], int]:
        with self._reading() as cases:
            return cases.matching(wanted, start, count)

    def groups(self) -> list[str]:
        with self._reading() as cases:
            return sorted(cases.tally("group"))

    def columns(self) -> Columns:
        """With no case stored yet, those of the newest run, if it kept them."""
        with self._reading() as cases:
            inputs, mirrored = list(cases.tally("variable")), list(cases.tally("mirror"))
            is_empty = not (inputs or cases.size().cases)
        if is_empty:
            inputs = list(self.needs().inputs) or ["question"]
        return Columns(inputs, [name for name in mirrored if name not in inputs])

    def needs(self) -> Needs:
        return needs_of(self._stored)

    def misnamed_input(self) -> Misnamed | None:
        """No page depends on it, so what cannot be read is left for others to report."""
        return unless_refused(lambda: misnamed_input(self._stored), [])

    def find(self, case_id: str) -> StoredCase | None:
        with self._reading() as cases:
            return cases.find(case_id)

    def as_seen(self, stored: StoredCase, number: int) -> Case:
        with self._reading() as cases:
            return cases.as_seen(stored, number)

    def questions(self, case_ids: Iterable[str]) -> dict[str, str]:
        with self._reading() as cases:
            return {id: question_of(found.case) for id in case_ids if (found := cases.find(id))}

    def removed(self, case_ids: Iterable[str]) -> set[str]:
        with self._reading() as cases:
            return {id for id in case_ids if (found := cases.find(id)) and not found.present}

    def versions(self, start: int, count: int) -> tuple[list[Version], int]:
        with self._reading() as cases:
            return cases.versions(start, count), cases.size().version - cases.oldest_version() + 1

    def versions_of(self, case_id: str) -> list[Version]:
        with self._reading() as cases:
            return cases.versions_of(case_id, _VERSIONS_OF_A_CASE)

    def version(self, number: int) -> Version:
        with self._reading() as cases:
            return cases.version(number)

    def changes_in(self, number: int, start: int, count: int) -> tuple[list[Change], int]:
        if not self.follows_a_kept_version(number):
            return [], 0
        with self._reading() as cases:
            return cases.changes_in(number, start, count)

    def follows_a_kept_version(self, number: int) -> bool:
        with self._reading() as cases:
            return number == 1 or number > cases.oldest_version()

    def back_to(self, number: int) -> list[Change]:
        with self._reading() as cases:
            return cases.back_to(number)

    def undoing(self, number: int) -> Undoing:
        with self._reading() as cases:
            return undoing(cases, number)

    def work_since(self, number: int, changes: Iterable[Change]) -> dict[str, list[Version]]:
        """The later versions that changed each of those cases."""
        with self._reading() as cases:
            every = {each.case.id: cases.versions_of(each.case.id, -1)[::-1] for each in changes}
        return {id: [each for each in versions if each.number > number] for id, versions in every.items()}

    def editors_since(self, number: int) -> list[str]:
        with self._reading() as cases:
            return sorted({each.by for each in cases.versions(0, cases.size().version - number)})

    def exported(self, number: int, ending: str) -> bytes:
        with self._reading() as cases:
            return write_case_file(cases.at(number), ending)

    def newest_results(self) -> NewestResults:
        stored = self._stored
        if (key := next(iter(keys_to_list(stored)), None)) is None:
            return NewestResults()

        entry = CacheEntry(
            stored, ("results", key), RUNS.file(stored, key), partial(_results_of, stored, key)
        )
        with consistent_read(stored):
            return entry.required("results", NewestResults)

    @contextmanager
    def _reading(self) -> Iterator[StoredCases]:
        with consistent_read(self._stored), reading_cases(self._stored) as cases:
            yield cases


def _results_of(stored: StoredSuite, key: str) -> Parts:
    info, results = RunDetails(stored, key).info(), read_run(stored, key).results
    by_case = {case.case_id: case_status(case) for case in results}
    yield "results", NewestResults(key, info.cases_version if info else 0, by_case)
