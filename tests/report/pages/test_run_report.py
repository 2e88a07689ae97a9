import json

from digline.core import CaseResult
from digline.core.document.parts import RecordedResponse
from digline.core.gate.judgement import Judgement
from digline.report.pages.build_report import report_of
from tests.support.builders import run_of, verdict

PROMPT = "You are the assistant of a bank. Be brief, and be polite."


def test_a_request_to_a_service_reads_as_text_and_its_preview_is_the_part_that_varies():
    def asking(text):
        body = {"messages": [{"role": "system", "content": PROMPT}, {"role": "user", "content": text}]}
        return CaseResult(text, [verdict()], responses=[RecordedResponse("yes", "text", json.dumps(body))])

    report = report_of(Judgement.of(run_of(asking("Perché no?"), asking("Per favore")), None))
    question = report.row("Perché no?").question
    assert question == f"system: {PROMPT}\nuser: Perché no?"
    assert report.preview(question) == "…Perché no?"


def test_two_checks_of_one_name_are_told_apart_by_their_parameter(cli, editable):
    editable.run(("[Polite(", '[Contains("card"), Contains("loan"), Polite('))
    page = cli("report", "--locale", "en").out
    assert "contains (&#34;card&#34;)" in page and "contains (&#34;loan&#34;)" in page
    assert "contains (2)" in cli("report", "--locale", "en", "--redacted").out
