"""A suite's stored cases, for those who may see names."""

from collections.abc import Container, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from digline.cases.columns import is_answer, list_named
from digline.cases.export import write_case_file
from digline.core.cases import Case
from digline.host.access.memory_cache import cached_with_weight
from digline.host.cases.drafts import question_of
from digline.store.aside import reading_aside
from digline.store.case_versions import Counts, counts_of
from digline.store.erasure.guards import consistent_read
from digline.store.index.scores import CaseStatus, case_status
from digline.store.layout import StoredSuite
from digline.store.run_info import intact_run_info
from digline.store.run_inputs import variables_in
from digline.store.runs import RUNS, keys_to_list, read_run
from digline.store.stored_cases.queries import MOST_COUNTED as MOST_COUNTED
from digline.store.stored_cases.queries import Change as Change
from digline.store.stored_cases.queries import StoredCase as StoredCase
from digline.store.stored_cases.queries import StoredCases, reading_cases
from digline.store.stored_cases.queries import Version as Version
from digline.store.stored_cases.queries import Wanted as Wanted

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
            if not (inputs or cases.size().cases):
                inputs = [
                    name for key in keys_to_list(self._stored)[:1] for name in variables_in(self._stored, key)
                ]
                inputs = [name for name in inputs if not (is_answer(name) or list_named(name))] or [
                    "question"
                ]
        return Columns(inputs, [name for name in mirrored if name not in inputs])

    def find(self, case_id: str) -> StoredCase | None:
        with self._reading() as cases:
            return cases.find(case_id)

    def as_seen(self, stored: StoredCase, number: int) -> Case:
        with self._reading() as cases:
            return cases.as_seen(stored, number)

    def questions(self, case_ids: Iterable[str]) -> dict[str, str]:
        with self._reading() as cases:
            return {id: question_of(found.case) for id in case_ids if (found := cases.find(id))}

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

    def back_to(self, number: int) -> Counts:
        with self._reading() as cases:
            return counts_of(cases.back_to(number))

    def exported(self, number: int, ending: str) -> bytes:
        with self._reading() as cases:
            return write_case_file(cases.at(number), ending)

    def newest_results(self) -> NewestResults:
        stored = self._stored
        if (key := next(iter(keys_to_list(stored)), None)) is None:
            return NewestResults()

        files = [RUNS.file(stored, key)]

        def make() -> tuple[NewestResults, int]:
            found = reading_aside(files, partial(_results_of, stored, key))
            return found, 100 * len(found.by_case)

        with consistent_read(stored):
            return cached_with_weight((stored, "newest results"), files, make)

    @contextmanager
    def _reading(self) -> Iterator[StoredCases]:
        with consistent_read(self._stored), reading_cases(self._stored) as cases:
            yield cases


def _results_of(stored: StoredSuite, key: str) -> NewestResults:
    info, results = intact_run_info(stored, key), read_run(stored, key).results
    return NewestResults(key, info.cases_version if info else 0, {c.case_id: case_status(c) for c in results})
