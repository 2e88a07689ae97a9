"""Building the report on a judged run."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from os.path import commonprefix

from digline.core.comparison.coverage import lost_cases
from digline.core.document.parts import CaseNote
from digline.core.document.run import CaseResult, Run
from digline.core.findings.finding import FullFinding
from digline.core.gate.counting import errors_in
from digline.core.gate.facts import facts
from digline.core.gate.judgement import Judgement
from digline.core.identity import digest
from digline.report.pages.answer_pairs import question, said_in, sole_answer
from digline.report.pages.case_rows import CaseRow, CheckRow, alone, compared, labelled, telling_apart
from digline.report.pages.case_status import CaseStatus
from digline.report.pages.run_report import RowSource, RunReport, by_section

SAMPLED = 20  # passing answers among those to review
_MOST_FALLS = 10
NO_NOTE = CaseNote()


def report_of(
    judgement: Judgement,
    notes: Mapping[str, CaseNote] | None = None,
    *,
    historical: bool = False,
    is_trial: bool = False,
    approver: str = "",
    settings: Mapping[str, Mapping[str, str]] | None = None,
    findings: Sequence[FullFinding] = (),
) -> RunReport:
    """Build the report. `settings` tell apart the checks that share a name."""
    run, baseline, comparison = judgement.run, judgement.baseline, judgement.comparison
    checks, measures = _checks(judgement)
    labels = (
        {}
        if run.projected
        else telling_apart(checks.values(), {**judgement.edits.settings, **(settings or {})})
    )
    cases, notes = {case.case_id: case for case in run.results}, notes or {}
    discounted = judgement.edits.discounted
    rows = [
        CaseRow.of(
            cases.get(id) or CaseResult(id),
            labelled(checks[id], labels),
            notes.get(id, NO_NOTE),
            id in discounted,
        )
        for id in {*cases, *checks}
    ]
    rows.sort(key=lambda row: (-_fall(row), row.note.group is None, row.note.group, row.case.case_id))
    places: dict[CaseStatus, int] = defaultdict(lambda: len(places))
    status_index = {row.case.case_id: places[row.status] for row in rows}
    sections = by_section(status_index, status_index, [status.sections for status in places])
    named = {
        mark[0]: check.name for row in rows for mark, check in zip(row.status.marks, row.checks, strict=True)
    }
    return RunReport(
        run=_head(run),
        baseline=baseline and _head(baseline),
        comparison=comparison and replace(comparison, deltas=()),
        verdict=judgement.verdict,
        falls=judgement.evidence.falls[:_MOST_FALLS] if judgement.evidence else (),
        edits=judgement.edits,
        measures=sorted(measures, key=lambda row: (row.family_and_group[0], row.family_and_group[1] or "")),
        lost=lost_cases(run, baseline) if baseline and judgement.verdict.coverage.lost_cases else [],
        statuses=list(places),
        status_index=status_index,
        checks=dict(sorted(named.items(), key=lambda item: item[1])),
        labels=labels,
        errors=len(errors_in(run)),
        unrecorded=sum(bool(case.verdicts) and not case.responses for case in run.results),
        shared_opening=_shared_opening(run),
        to_review=_to_review(run.key, cases, [*sections["worse"], *sections["failing"]]),
        sole_answers={id: answer for id, case in cases.items() if (answer := sole_answer(case))},
        historical=historical,
        is_trial=is_trial,
        approver=approver,
        findings=findings or list(map(FullFinding, judgement.findings)),
        rows=_HeldRows({row.case.case_id: row for row in rows}),
        facts=facts(judgement, for_people=True, briefly=True),
    )


class _HeldRows(RowSource):
    def __init__(self, rows: Mapping[str, CaseRow]) -> None:
        self._rows = rows

    def some(self, case_ids: Sequence[str]) -> Iterator[CaseRow]:
        return (self._rows[case_id] for case_id in case_ids)

    def texts(self, case_ids: Sequence[str]) -> Iterator[list[str | None]]:
        return ([row.note.expected, *said_in(row.case.responses)] for row in self.some(case_ids))


def _checks(judgement: Judgement) -> tuple[dict[str, list[CheckRow]], list[CheckRow]]:
    """The rows of each case's checks, and those of the measures."""
    of_case: dict[str, list[CheckRow]] = defaultdict(list)
    if judgement.comparison is None:
        of_case.update({case.case_id: list(map(alone, case.verdicts)) for case in judgement.run.results})
        return of_case, list(map(alone, judgement.run.aggregate))
    measures: list[CheckRow] = []
    for delta in judgement.comparison.deltas:
        row = compared(delta)
        (of_case[delta.case_id] if delta.scope == "case" else measures).append(row)
    return of_case, measures


def _head(run: Run) -> Run:
    return replace(run, results=(), aggregate=())


def _shared_opening(run: Run) -> int:
    """The length of what every question starts with, up to the start of a word."""
    questions = {text for case in run.results if (text := question(case))}
    shared = commonprefix(list(questions)) if len(questions) > 1 else ""  # noqa: RUF071 - not paths
    return max(shared.rfind(" "), shared.rfind("\n")) + 1


def _to_review(key: str, cases: Mapping[str, CaseResult], troubled: Iterable[str]) -> list[str]:
    """The worse, the failing and the known failures, then a fixed sample of the passing ones."""
    answered = {
        id: case for id, case in cases.items() if any(each.output is not None for each in case.responses)
    }
    first = dict.fromkeys(id for id in troubled if id in answered)
    first |= dict.fromkeys(
        id for id, case in answered.items() if any(v.status == "fail" for v in case.verdicts)
    )
    passing = (id for id, case in answered.items() if id not in first and case.passes)
    return [*first, *heapq.nsmallest(SAMPLED, passing, key=lambda case_id: digest([key, case_id]))]


def _fall(row: CaseRow) -> float:
    """The size of a fall that the evidence gate found, so that the largest comes first."""
    return max([each.delta.fall for each in row.checks if each.delta and each.delta.answers], default=0.0)
