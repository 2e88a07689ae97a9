"""A report that is kept in the cache, so that the cost of a page does not depend on the size of the run."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, fields
from functools import lru_cache, partial
from typing import Any, get_args

import msgspec

from digline.core.comparison.deltas import case_deltas
from digline.core.document.codec import case_from_record
from digline.core.document.parts import CaseNote, RecordedResponse
from digline.core.document.run import CaseResult, case_record
from digline.core.document.schema import CaseRecord
from digline.core.gate.facts import Fact
from digline.core.gate.judgement import Judgement
from digline.host.runs.findings import with_findings
from digline.host.runs.reports import named_report
from digline.report.pages.answer_pairs import said_in
from digline.report.pages.build_report import report_of
from digline.report.pages.case_rows import CaseRow, CheckRow, alone, labelled
from digline.report.pages.run_report import Outline, RowSource, RunReport
from digline.store.base.layout import StoredSuite
from digline.store.baselines.baseline import read_baseline, read_judgement
from digline.store.baselines.history import PastBaseline
from digline.store.cache.disk import CacheEntry, Parts
from digline.store.cache.memory import remembered
from digline.store.erasure.guards import consistent_read
from digline.store.name_table.tokens import minting
from digline.store.runs.documents import is_trial, read_run, run_file

_FACTS_TOGETHER = 50
_A_PAGE = 50
_FACT_TYPES = {kind.__name__: kind for kind in get_args(Fact)}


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

    Against `past`, or else the present baseline. Without `names`, it is made of projections.
    """

    stored: StoredSuite
    key: str
    past: PastBaseline | None
    names: bool
    table_id: str  # of the projections

    def report(self) -> RunReport:
        return remembered(self, self._opened, lambda opened: opened[1])[0]

    def _opened(self) -> tuple[RunReport, int]:
        """The report, and about how many bytes it holds."""
        entry = CacheEntry(self.stored, self, run_file(self.stored, self.key), self._parts).open()
        head = entry.get("outline", tuple[Outline, int])
        assert head is not None
        outline, facts = head
        report = RunReport(**vars(outline), rows=_Rows(entry, outline), facts=_Facts(entry, facts))
        return report, entry.size_in_memory + 2**18 + 300 * len(outline.status_index)

    def _parts(self) -> Parts:
        with consistent_read(self.stored):
            judgement, report = self._whole()
        outline = {field.name: getattr(report, field.name) for field in fields(Outline)}
        yield "outline", (outline, len(report.facts))
        for start in range(0, len(report.facts), _FACTS_TOGETHER):
            some = report.facts[start : start + _FACTS_TOGETHER]
            yield f"facts {start}", [(type(fact).__name__, fact) for fact in some]
        sides = [
            {case.case_id: case for case in run.results} if run else {}
            for run in (judgement.run, judgement.baseline)
        ]
        for row in report.all_rows:
            case_id = row.case.case_id
            now, before = (case_record(side[case_id]) if case_id in side else None for side in sides)
            yield _name(case_id), _Case(now, before, row.note)

    def _whole(self) -> tuple[Judgement, RunReport]:
        stored, past = self.stored, self.past
        baseline = past.baseline(stored) if past else read_baseline(stored)
        clear = read_judgement(stored, self.key, baseline, past.policy if past else None)
        if self.names:
            return clear, named_report(stored, clear, historical=past is not None)
        clear = with_findings(stored, clear)
        with minting(stored) as mint:
            projected = clear.projected(mint)
        return projected, report_of(
            projected, historical=past is not None, is_trial=is_trial(stored, self.key)
        )


class ApprovedCases:
    """The cases of the run that became the baseline, which still has its answers."""

    def __init__(self, stored: StoredSuite, key: str) -> None:
        self._entry = CacheEntry(
            stored, ("cases", key), run_file(stored, key), partial(_cases_of, stored, key)
        ).open()

    def get(self, case_id: str) -> CaseResult | None:
        record = self._entry.get(_name(case_id), CaseRecord)
        return case_from_record(record) if record else None

    def answers(self, case_ids: Sequence[str]) -> Iterator[Sequence[RecordedResponse]]:
        return (each.responses if each else () for each in self._entry.each(_names(case_ids), _Answered))


def _cases_of(stored: StoredSuite, key: str) -> Parts:
    return ((_name(case.case_id), case_record(case)) for case in read_run(stored, key).results)


def _name(case_id: str) -> str:
    return f"case {case_id}"


def _names(case_ids: Iterable[str]) -> list[str]:
    return list(map(_name, case_ids))


class _Rows(RowSource):
    def __init__(self, entry: CacheEntry, outline: Outline) -> None:
        self._entry, self._outline = entry, outline
        self._recent = lru_cache(8)(lambda case_ids: list(self._read(case_ids)))

    def some(self, case_ids: Sequence[str]) -> Iterator[CaseRow]:
        return iter(self._recent(tuple(case_ids))) if len(case_ids) <= _A_PAGE else self._read(case_ids)

    def texts(self, case_ids: Sequence[str]) -> Iterator[list[str | None]]:
        for case in filter(None, self._entry.each(_names(case_ids), _CaseTexts)):
            yield [case.note.expected, *said_in(case.now.responses if case.now else ())]

    def _read(self, case_ids: Sequence[str]) -> Iterator[CaseRow]:
        outline = self._outline
        for case_id, case in zip(case_ids, self._entry.each(_names(case_ids), _Case), strict=True):
            assert case is not None
            now, before = (case_from_record(record) if record else None for record in (case.now, case.before))
            status = outline.statuses[outline.status_index[case_id]]
            if outline.comparison:
                checks = list(map(CheckRow.of, case_deltas(now, before), status.outcomes))
            else:
                checks = list(map(alone, now.verdicts if now else ()))
            yield CaseRow(now or CaseResult(case_id), labelled(checks, outline.labels), case.note, status)


class _Facts(Sequence[Fact]):
    def __init__(self, entry: CacheEntry, count: int) -> None:
        self._count = count

        @lru_cache(2)
        def starting_at(start: int) -> list[Fact]:
            found = entry.get(f"facts {start}", list[tuple[str, msgspec.Raw]]) or []
            return [msgspec.json.decode(fact, type=_FACT_TYPES[kind]) for kind, fact in found]

        self._starting_at = starting_at

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, place: Any) -> Any:
        if isinstance(places := range(self._count)[place], range):
            return [self[each] for each in places]
        return self._starting_at(places - places % _FACTS_TOGETHER)[places % _FACTS_TOGETHER]
