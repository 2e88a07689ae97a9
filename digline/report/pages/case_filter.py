"""The cases of a report that a reader asked for."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from digline.core.document.run import CaseResult
from digline.core.spelling import plain
from digline.report.pages.case_rows import CaseRow
from digline.report.pages.run_report import RunReport, Sections, in_sections

UNSTABLE, NOT_PASSING = "unstable", "not-passing"


@dataclass(frozen=True, slots=True)
class CaseFilter:
    """`show` is a section or a trait, and `check` an identity. What is empty narrows nothing."""

    show: str = ""
    group: str = ""
    check: str = ""
    text: str = ""
    approved: Mapping[str, CaseResult] = field(default_factory=dict)  # with their answers, to search too

    def __bool__(self) -> bool:
        return bool(self.show or self.group or self.check or self.text)

    def of(self, report: RunReport) -> Sections:
        if not self:
            return report.sections
        sections = in_sections(self._rows(report))
        everywhere = self.show not in sections
        return {name: rows if everywhere or name == self.show else [] for name, rows in sections.items()}

    def _rows(self, report: RunReport) -> Iterator[CaseRow]:
        words = plain(self.text).split()
        for row in report.rows.values():
            if self.check:  # the case is then filed by that check alone
                row = row._replace(checks=[check for check in row.checks if check.identity == self.check])
            if (
                (row.checks or not self.check)
                and (not self.group or row.note.group == self.group)
                and (self.show != UNSTABLE or row.unstable)
                and (self.show != NOT_PASSING or row.fails)
                and (not words or _mentions(row, self.approved.get(row.case.case_id), words))
            ):
                yield row


def _mentions(row: CaseRow, approved: CaseResult | None, words: list[str]) -> bool:
    responses = (*row.case.responses, *(approved.responses if approved else ()))
    said = {text for response in responses for text in (response.input, response.output)}
    found = plain("\n".join(filter(None, (row.case.case_id, row.note.group, row.note.expected, *said))))
    return all(word in found for word in words)
