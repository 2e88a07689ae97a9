"""The cases of a report that a reader asked for."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import get_args

from digline.core.document.parts import RecordedResponse
from digline.core.findings.finding import kind_in
from digline.core.spelling import plain
from digline.report.pages.answer_pairs import said_in
from digline.report.pages.case_status import CaseStatus
from digline.report.pages.run_report import RunReport, Sections
from digline.report.wording.case_wording import Section

UNSTABLE, NOT_PASSING = "unstable", "not-passing"


@dataclass(frozen=True, slots=True)
class CaseFilter:
    """`show` is a section, a trait or a kind, and `check` an identity. What is empty narrows nothing."""

    show: str = ""
    group: str = ""
    check: str = ""
    text: str = ""
    # Gives the approved answers of some cases, to search those too.
    approved: Callable[[Sequence[str]], Iterable[Sequence[RecordedResponse]]] | None = None

    def __bool__(self) -> bool:
        return bool(self.show or self.group or self.check or self.text)

    def of(self, report: RunReport) -> Sections:
        if not self:
            return report.sections
        places = [self._sections(status) for status in report.statuses]
        ids = [case_id for case_id, place in report.status_index.items() if places[place]]
        if kind_in(self.show):
            of_kind = {id for each in report.findings if self.show == each.told.code for id in each.case_ids}
            ids = [case_id for case_id in ids if case_id in of_kind]
        if words := plain(self.text).split():
            whole = re.compile(rf"(?<!\w){re.escape(' '.join(words))}(?!\w)")
            found = {
                case_id: (not whole.fullmatch(plain(case_id)), not whole.search(text))
                for case_id, text in self._texts(report, ids)
                if all(word in text for word in words)
            }
            ids = sorted(found, key=found.__getitem__)  # the exact ones first
        return report.listed(ids, places, self.check)

    def _sections(self, status: CaseStatus) -> list[Section]:
        if self.check:  # the case is then filed by that check alone
            status = status.only(self.check)
        wanted = (
            (status.marks or not self.check)
            and (not self.group or status.group == self.group)
            and (self.show != UNSTABLE or status.unstable)
            and (self.show != NOT_PASSING or status.fails)
        )
        everywhere = self.show not in get_args(Section)
        return [name for name in status.sections if everywhere or name == self.show] if wanted else []

    def _texts(self, report: RunReport, ids: Sequence[str]) -> Iterator[tuple[str, str]]:
        approved = map(said_in, self.approved(ids) if self.approved else [()] * len(ids))
        for case_id, texts, earlier in zip(ids, report.rows.texts(ids), approved, strict=True):
            group = report.statuses[report.status_index[case_id]].group
            yield case_id, plain("\n".join(filter(None, (case_id, group, *texts, *earlier))))
