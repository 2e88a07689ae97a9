import pytest

from digline.core import CaseResult
from digline.core.document.parts import CaseNote, RecordedResponse
from digline.core.gate.judgement import Judgement
from digline.core.identity import digest
from digline.report.pages.build_report import report_of
from digline.report.pages.case_filter import CaseFilter
from tests.support.builders import run_of, verdict


def case(name, tone, facts, answer="Good day"):
    checks = [verdict(tone, name="tone"), verdict(facts, name="facts")]
    return CaseResult(name, checks, responses=[RecordedResponse(answer, "text", "A question")])


SHEET = report_of(
    Judgement.of(
        run_of(
            case("Niccolò Riva", 0.0, 1.0), case("Ada", 1.0, 1.0, "Più tardi"), case("Bo", 1.0, 1.0), on=2
        ),
        run_of(case("Niccolò Riva", 1.0, 1.0), case("Ada", 1.0, 0.0), case("Bo", [1.0, 1.0, 0.0], 1.0)),
    ),
    {"Ada": CaseNote("Loans", "Within a week"), "Bo": CaseNote("Cards")},
)


@pytest.mark.parametrize(
    ("asked", "found"),
    [
        ({}, {"worse": ["Niccolò Riva"], "better": ["Ada"], "steady": ["Bo"]}),
        ({"text": "riva NICCOLO"}, {"worse": ["Niccolò Riva"]}),
        ({"text": "piu tardi"}, {"better": ["Ada"]}),
        ({"text": "week"}, {"better": ["Ada"]}),
        ({"text": "ada riva"}, {}),
        ({"group": "Cards"}, {"steady": ["Bo"]}),
        ({"show": "better"}, {"better": ["Ada"]}),
        ({"show": "better", "group": "Cards"}, {}),
        ({"show": "unstable"}, {"steady": ["Bo"]}),
        ({"check": digest("facts")}, {"better": ["Ada"], "steady": ["Bo", "Niccolò Riva"]}),
        ({"check": "unknown"}, {}),
    ],
)
def test_what_each_filter_leaves(asked, found):
    sections = CaseFilter(**asked).of(SHEET)
    assert {name: [row.case.case_id for row in rows] for name, rows in sections.items() if rows} == found


@pytest.mark.parametrize("text", ["l'ordine", "L\u2019ORDINE", "domani"])
def test_a_case_that_ended_in_an_error_is_found_by_its_approved_question_and_answer(text):
    approved = CaseResult(
        "c0", [verdict()], responses=[RecordedResponse("Domani", "text", "Dov'è l\u2019ordine?")]
    )
    report = report_of(Judgement.of(run_of(verdict(None), verdict(), on=2), run_of(approved, verdict())))
    found = CaseFilter(
        text=text, approved=lambda ids: [approved.responses if id == "c0" else () for id in ids]
    ).of(report)
    assert [row.case.case_id for rows in found.values() for row in rows] == ["c0"]
    assert report.unrecorded == 2
