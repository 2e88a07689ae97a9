"""A report that is kept on a shelf, so that the cost of a page does not depend on the size of the run."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, fields
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, get_args

import msgspec

from digline.core.comparison.deltas import case_deltas
from digline.core.document.codec import case_from_record
from digline.core.document.parts import CaseNote, RecordedResponse
from digline.core.document.run import CaseResult, case_record
from digline.core.document.schema import CaseRecord
from digline.core.gate.facts import Fact
from digline.core.gate.judgement import Judgement
from digline.host.runs.reports import named_report, side_files
from digline.report.pages.answer_pairs import said_in
from digline.report.pages.build_report import report_of
from digline.report.pages.case_rows import CaseRow, CheckRow, alone, labelled
from digline.report.pages.run_report import CaseSource, Outline, RunReport
from digline.store.baselines import judgement_files, read_baseline, read_judgement
from digline.store.case_notes import CASE_NOTES
from digline.store.erasure.guards import consistent_read
from digline.store.layout import StoredSuite
from digline.store.name_table.tokens import minting
from digline.store.passages import PASSAGES, Passages, read_passages
from digline.store.runs import RUNS, read_run
from digline.store.shelves import Shelf, Values, shelf_of
from digline.store.standards import Standard

_FACTS_TOGETHER = 50
_A_PAGE = 50
_FACT_TYPES = {kind.__name__: kind for kind in get_args(Fact)}
_encode = msgspec.json.Encoder().encode


class _Case(msgspec.Struct, array_like=True):
    now: CaseRecord | None
    before: CaseRecord | None
    note: CaseNote


class _Answered(msgspec.Struct):
    """The part of a `CaseRecord` that a search reads."""

    responses: tuple[RecordedResponse, ...] = ()


class _CaseTexts(msgspec.Struct, array_like=True):
    now: _Answered | None
    before: msgspec.Raw
    note: CaseNote


@dataclass(frozen=True)
class AskedReport:
    """Which report is wanted.

    Against `standard`, or else the present baseline. Without `names`, it is made of projections.
    """

    stored: StoredSuite
    key: str
    standard: Standard | None
    names: bool
    table_id: str  # of the projections

    def files(self, baseline_key: str | None) -> list[Path]:
        return [
            *judgement_files(self.stored, self.key, baseline_key),
            CASE_NOTES.file(self.stored, self.key),
            *(self.standard.files(self.stored) if self.standard else ()),
        ]

    def opened(self, files: Sequence[Path]) -> tuple[RunReport, int]:
        """The report, and about how many bytes it holds."""
        shelf = shelf_of(
            self.stored, (self.key, self.standard, self.names, self.table_id), files, self._values
        )
        head = shelf.get("outline", tuple[Outline, int, bool])
        assert head is not None
        outline, facts, faulty = head
        faults = side_files(self.stored, outline.run)[2] if faulty else ()
        report = RunReport(
            **vars(outline), rows=_Rows(shelf, outline), facts=_Facts(shelf, facts), faults=faults
        )
        return report, shelf.in_memory + 300 * len(outline.status_index)

    def _values(self) -> Values:
        with consistent_read(self.stored):
            judgement, report = self._whole()
        outline = {field.name: getattr(report, field.name) for field in fields(Outline)}
        yield "outline", _encode((outline, len(report.facts), bool(report.faults)))
        for start in range(0, len(report.facts), _FACTS_TOGETHER):
            some = report.facts[start : start + _FACTS_TOGETHER]
            yield f"facts {start}", _encode([(type(fact).__name__, fact) for fact in some])
        sides = [
            {case.case_id: case for case in run.results} if run else {}
            for run in (judgement.run, judgement.baseline)
        ]
        for row in report.all_rows:
            case_id = row.case.case_id
            now, before = (case_record(side[case_id]) if case_id in side else None for side in sides)
            yield _name(case_id), _encode(_Case(now, before, row.note))

    def _whole(self) -> tuple[Judgement, RunReport]:
        stored, standard = self.stored, self.standard
        baseline = standard.baseline(stored) if standard else read_baseline(stored)
        clear = read_judgement(stored, self.key, baseline, standard.policy if standard else None)
        if self.names:
            return clear, named_report(stored, clear, of_its_day=standard is not None)
        with minting(stored) as mint:
            projected = clear.projected(mint)
        return projected, report_of(projected, of_its_day=standard is not None)


class ApprovedCases:
    """The cases of the run that became the baseline, which still has its answers."""

    def __init__(self, stored: StoredSuite, key: str) -> None:
        self.shelf = shelf_of(stored, key, [RUNS.file(stored, key)], partial(_cases_of, stored, key))

    def get(self, case_id: str) -> CaseResult | None:
        record = self.shelf.get(_name(case_id), CaseRecord)
        return case_from_record(record) if record else None

    def answers(self, case_ids: Sequence[str]) -> Iterator[Sequence[RecordedResponse]]:
        return (each.responses if each else () for each in self.shelf.each(_names(case_ids), _Answered))


class RetrievedPassages:
    def __init__(self, stored: StoredSuite, key: str) -> None:
        self.shelf = shelf_of(
            stored, ("passages", key), [PASSAGES.file(stored, key)], partial(_passages_of, stored, key)
        )

    def get(self, case_id: str) -> Passages:
        return self.shelf.get(_name(case_id), list[list[str]]) or ()


def _passages_of(stored: StoredSuite, key: str) -> Values:
    return ((_name(case_id), _encode(each)) for case_id, each in read_passages(stored, key).items())


def _cases_of(stored: StoredSuite, key: str) -> Values:
    return ((_name(case.case_id), _encode(case_record(case))) for case in read_run(stored, key).results)


def _name(case_id: str) -> str:
    return f"case {case_id}"


def _names(case_ids: Iterable[str]) -> list[str]:
    return list(map(_name, case_ids))


class _Rows(CaseSource):
    def __init__(self, shelf: Shelf, outline: Outline) -> None:
        self._shelf, self._outline = shelf, outline
        self._recent = lru_cache(8)(lambda case_ids: list(self._read(case_ids)))

    def some(self, case_ids: Sequence[str]) -> Iterator[CaseRow]:
        return iter(self._recent(tuple(case_ids))) if len(case_ids) <= _A_PAGE else self._read(case_ids)

    def texts(self, case_ids: Sequence[str]) -> Iterator[list[str | None]]:
        for case in filter(None, self._shelf.each(_names(case_ids), _CaseTexts)):
            yield [case.note.expected, *said_in(case.now.responses if case.now else ())]

    def _read(self, case_ids: Sequence[str]) -> Iterator[CaseRow]:
        outline = self._outline
        for case_id, case in zip(case_ids, self._shelf.each(_names(case_ids), _Case), strict=True):
            assert case is not None
            now, before = (case_from_record(record) if record else None for record in (case.now, case.before))
            status = outline.statuses[outline.status_index[case_id]]
            if outline.comparison:
                checks = list(map(CheckRow.of, case_deltas(now, before), status.outcomes))
            else:
                checks = list(map(alone, now.verdicts if now else ()))
            yield CaseRow(now or CaseResult(case_id), labelled(checks, outline.labels), case.note, status)


class _Facts(Sequence[Fact]):
    def __init__(self, shelf: Shelf, count: int) -> None:
        self._count = count

        @lru_cache(2)
        def starting_at(start: int) -> list[Fact]:
            found = shelf.get(f"facts {start}", list[tuple[str, msgspec.Raw]]) or []
            return [msgspec.json.decode(fact, type=_FACT_TYPES[kind]) for kind, fact in found]

        self._starting_at = starting_at

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, place: Any) -> Any:
        if isinstance(places := range(self._count)[place], range):
            return [self[each] for each in places]
        return self._starting_at(places - places % _FACTS_TOGETHER)[places % _FACTS_TOGETHER]
