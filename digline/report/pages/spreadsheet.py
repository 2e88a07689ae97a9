"""A run's cases as a workbook with a row for each, or as CSV with a line for each check."""

import csv
import io
from collections.abc import Iterator

from digline.cases.cells import BYTE_ORDER_MARK, guarded
from digline.cases.xlsx import workbook
from digline.core.limits import spell_score
from digline.core.phrases import Phrase, say
from digline.report.language import language
from digline.report.pages.case_rows import CaseRow
from digline.report.pages.run_report import RunReport
from digline.report.visible import visible
from digline.report.wording.case_wording import SECTIONS, case_name
from digline.report.wording.check_wording import OUTCOMES, result, score_of
from digline.report.wording.finding_wording import headline

_COLUMNS = (
    say("Case"),
    say("Group"),
    say("Outcome"),
    say("Check"),
    say("Outcome of the check"),
    say("Baseline"),
    say("This run"),
    say("Score in the baseline"),
    say("Score"),
    say("Pass mark"),
    say("Reason"),
)

Cell = Phrase | str | None


def cases_workbook(report: RunReport, locale: str) -> bytes:
    words, sides = language(locale), (say("Baseline"), say("This run"))
    titles = [f"{name} ({words(side)})" for name in report.checks.values() for side in sides]

    went_wrong = {id: words(headline(each.told)) for each in report.findings for id in each.case_ids}

    def cells(row: CaseRow) -> list[str | float | None]:
        checks = {check.identity: (check.before, check.after) for check in row.checks}
        verdicts = [verdict for identity in report.checks for verdict in checks.get(identity, (None, None))]
        outcome = words(SECTIONS[row.sections[0]].word)
        scores = [verdict.score.score if verdict else None for verdict in verdicts]
        return [
            visible(words.spell(case_name(row.case.case_id))),
            visible(row.note.group or ""),
            outcome,
            *scores,
            *([went_wrong.get(row.case.case_id, "")] if went_wrong else ()),
        ]

    titles += [words(say("Finding"))] if went_wrong else []
    return workbook([*map(words, _COLUMNS[:3]), *map(visible, titles)], map(cells, report.all_rows), texts=3)


def cases_csv(report: RunReport, locale: str) -> str:
    words, file = language(locale), io.StringIO()
    lines = (line for row in report.all_rows for line in _lines(row))
    csv.writer(file).writerows(
        [_safe_cell(words.spell(cell or "")) for cell in line] for line in (_COLUMNS, *lines)
    )
    return BYTE_ORDER_MARK + file.getvalue()


def _safe_cell(cell: str) -> str:
    """On one line, and never such that a spreadsheet would run it as a formula."""
    return guarded(visible(cell))


def _lines(row: CaseRow) -> Iterator[tuple[Cell, ...]]:
    case = (case_name(row.case.case_id), row.note.group, SECTIONS[row.sections[0]].word)
    for check in row.checks:
        yield (
            *case,
            check.name,
            OUTCOMES[check.outcome].word,
            result(check.before) if check.before else None,
            result(check.after),
            score_of(check.before),
            score_of(check.after),
            spell_score(check.after.threshold) if check.after else None,
            check.reason or row.suspended_reason,
        )
    if not row.checks:
        yield (*case, *[None] * (len(_COLUMNS) - len(case) - 1), row.suspended_reason)
