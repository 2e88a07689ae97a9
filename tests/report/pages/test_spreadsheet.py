import csv
import io
from dataclasses import replace

import pytest

from digline.core import CaseResult
from digline.core.document.parts import CaseNote
from digline.core.gate.judgement import Judgement
from digline.report.pages.run_report import RunReport
from digline.report.pages.spreadsheet import cases_csv
from tests.support.builders import run_of, verdict


def lines_of(run, baseline=None, notes=None, locale="en"):
    text = cases_csv(RunReport(Judgement.of(run, baseline), notes), locale)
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
