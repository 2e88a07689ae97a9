import csv
import io
from dataclasses import replace

import pytest
from openpyxl import load_workbook

from digline.core import CaseResult
from digline.core.document.parts import CaseNote
from digline.core.gate.judgement import Judgement
from digline.core.policy import Policy
from digline.report.pages.build_report import report_of
from digline.report.pages.spreadsheet import cases_csv, cases_workbook
from digline.report.visible import visible
from tests.support.builders import run_of, verdict


def lines_of(run, baseline=None, notes=None, locale="en"):
    text = cases_csv(report_of(Judgement.of(run, baseline, Policy("rules")), notes), locale)
    assert text.startswith("\ufeff")
    return list(csv.DictReader(io.StringIO(text[1:], newline="")))


def test_a_line_for_each_check_and_one_for_a_case_that_was_set_aside():
    parked = CaseResult("parked", suspended="waiting")
    run, baseline = run_of(verdict([1.0, 0.0, 0.0]), parked, on=2), run_of(verdict([1.0] * 3))
    worse, aside = lines_of(run, baseline, {"c0": CaseNote("Loans")})
    assert list(worse.values()) == [
        *("c0", "Loans", "Got worse", "check", "worse", "passed 3 of 3 attempts", "passed 1 of 3 attempts"),
        *("1.000000", "0.333333", "0.500000", "why"),
    ]
    assert (aside["Case"], aside["Outcome"], aside["Reason"]) == ("parked", "Set aside", "waiting")
    assert lines_of(run, baseline, locale="it")[0]["Punteggio"] == "0.333333"


@pytest.mark.parametrize(
    ("stored", "written"),
    [
        *((f"{start}SUM(1)", f"'{start}SUM(1)") for start in ("=", "+", "-", "@", " =")),
        ("\t=1\r\n=2\0", "\\t=1\\r\\n=2\\x00"),
        ('<b>a, "b"</b>', '<b>a, "b"</b>'),
    ],
)
def test_no_stored_text_becomes_a_formula_or_another_cell(stored, written):
    run = run_of(CaseResult(stored, [replace(verdict(name=stored), reason=stored)]))
    (line,) = lines_of(run, notes={stored: CaseNote(stored)})
    assert [line[column] for column in ("Case", "Group", "Check", "Reason")] == [written] * 4


NAMES = ["007", "=1+1", "a;=1+1", 'a; "@b', "<b>&\x00\ufffe"]


def awkward_report():
    runs = (
        run_of(*(CaseResult(id, [verdict(score)]) for id in NAMES), on=on)
        for score, on in ((0.25, 2), (1, 1))
    )
    return report_of(Judgement.of(*runs))


def test_the_workbook_has_a_row_a_case_with_texts_and_numbers():
    sheet = load_workbook(io.BytesIO(cases_workbook(awkward_report(), "it"))).active
    titles, *rows = sheet.values
    assert titles[:5] == ("Caso", "Gruppo", "Esito", "check (Riferimento)", "check (Questa esecuzione)")
    assert [row[:5] for row in rows] == [(visible(id), None, "Peggio", 1, 0.25) for id in sorted(NAMES)]
    assert {cell.data_type for cell in sheet["A"]} == {"s"}


@pytest.mark.parametrize("separator", ",;")
def test_no_cell_of_the_csv_is_a_formula_under_either_separator(separator):
    lines = csv.reader(io.StringIO(cases_csv(awkward_report(), "en")), delimiter=separator)
    assert [cell for line in lines for cell in line if cell.lstrip(' "').startswith(("=", "@"))] == []
