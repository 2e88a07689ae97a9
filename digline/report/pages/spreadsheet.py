"""A run's cases as a workbook with a row for each, or as CSV with a line for each check."""

import csv
import io
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence

from digline.cases.cells import BYTE_ORDER_MARK, guarded
from digline.cases.xlsx import workbook
from digline.core.document.parts import RecordedResponse
from digline.core.limits import spell_score
from digline.core.phrases import Phrase, say
from digline.report.language import Language, language
from digline.report.pages.answer_pairs import distinct_answers
from digline.report.pages.case_rows import CaseRow
from digline.report.pages.run_report import RunReport
from digline.report.visible import visible
from digline.report.wording.case_wording import SECTIONS
from digline.report.wording.check_wording import OUTCOMES, result, score_of
from digline.report.wording.finding_wording import headline
from digline.report.wording.reason_wording import reason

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
_OF_A_CONTROL = {"Baseline": say("Before"), "Score in the baseline": say("Score before")}

_TEXTS = (say("Question"), say("Expected"), say("Approved answer"), say("This run's answer"), say("Reason"))

Approved = Callable[[Sequence[str]], Iterable[Sequence[RecordedResponse]]]
Cell = Phrase | str | None


def cases_workbook(report: RunReport, locale: str, approved: Approved | None = None) -> bytes:
    """`approved` gives the baseline's answers. A projection has no texts, and gets no columns for them."""
    words, sides = language(locale), (report.earlier_side, say("This run"))
    titles = [f"{name} ({words(side)})" for name in report.checks.values() for side in sides]
    went_wrong = {id: words(headline(each.told)) for each in report.findings for id in each.case_ids}
    ids = list(report.status_index)

    def cells(row: CaseRow, earlier: Sequence[RecordedResponse]) -> list[str | float | None]:
        checks = {check.identity: (check.before, check.after) for check in row.checks}
        verdicts = [verdict for identity in report.checks for verdict in checks.get(identity, (None, None))]
        return [
            visible(words.spell(report.name_of(row))),
            visible(row.note.group or ""),
            words(SECTIONS[row.sections[0]].word),
            *(verdict.score.score if verdict else None for verdict in verdicts),
            *([went_wrong.get(row.case.case_id, "")] if went_wrong else ()),
            *(() if report.run.projected else _texts(row, earlier, words)),
        ]

    titles += [words(say("Finding"))] if went_wrong else []
    titles += [] if report.run.projected else map(words, _TEXTS)
    rows = map(cells, report.all_rows, approved(ids) if approved else [()] * len(ids))
    return workbook([*map(words, _COLUMNS[:3]), *map(visible, titles)], rows, texts=3)


def _texts(row: CaseRow, earlier: Sequence[RecordedResponse], words: Language) -> list[str | None]:
    """Of several answers, a failing one and the baseline's commonest."""
    now = [answer.text for answer in distinct_answers(row.case, passing=False)]
    before = Counter(each.output for each in earlier if each.output is not None).most_common(1)
    failed = [each for each in row.checks if each.reason and each.after and not each.after.passed]
    reasons = [f"{each.name}: {words.spell(reason(each.reason or ''))}" for each in failed]
    why = "\n".join(reasons) or row.suspended_reason
    return [row.question, row.note.expected, before[0][0] if before else None, now[0] if now else None, why]


def cases_csv(report: RunReport, locale: str) -> str:
    words, file = language(locale), io.StringIO()
    lines = (line for row in report.all_rows for line in _lines(row, report.name_of(row)))
    titles = [_OF_A_CONTROL.get(each.message, each) if report.edits.controlled else each for each in _COLUMNS]
    csv.writer(file).writerows(
        [_safe_cell(words.spell(cell or "")) for cell in line] for line in (titles, *lines)
    )
    return BYTE_ORDER_MARK + file.getvalue()


def _safe_cell(cell: str) -> str:
    """On one line, and never such that a spreadsheet would run it as a formula."""
    return guarded(visible(cell))


def _lines(row: CaseRow, name: Cell) -> Iterator[tuple[Cell, ...]]:
    case = (name, row.note.group, SECTIONS[row.sections[0]].word)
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
            reason(check.reason) if check.reason else row.suspended_reason,
        )
    if not row.checks:
        yield (*case, *[None] * (len(_COLUMNS) - len(case) - 1), row.suspended_reason)
