import pytest
from hypothesis import given
from hypothesis import strategies as st

from digline.core import CaseResult
from digline.core.document.parts import RecordedResponse, RecordedToolCall
from digline.report.pages.answer_pairs import distinct_answers, word_diff
from tests.support.builders import verdict


def marked(before, after):
    return [[span.text for span in side if span.differs] for side in word_diff(before, after)]


def answering(*outputs, scores=None, kind="text"):
    verdicts = [verdict(scores)] if scores else []
    return CaseResult("a", verdicts, responses=[RecordedResponse(output, kind) for output in outputs])


@pytest.mark.parametrize(
    ("before", "after", "differing"),
    [
        ("It costs 2 euro a month.", "It costs 20 euro a year.", [["2", "month"], ["20", "year"]]),
        ("Sì, è gratis. Grazie", "Sì, è gratis", [[". Grazie"], []]),
        ("the same\nwords", "the  same words", [[], []]),
        ("", "new", [[], ["new"]]),
    ],
)
def test_whole_words_are_marked(before, after, differing):
    assert marked(before, after) == differing


@given(st.text("ab é.\n", max_size=30), st.text("ab é.\n", max_size=30))
def test_a_diff_loses_nothing_and_leaves_unmarked_only_what_is_shared(before, after):
    sides = word_diff(before, after)
    assert ["".join(span.text for span in side) for side in sides] == [before, after]
    old, new = ("".join("".join(span.text.split()) for span in side if not span.differs) for side in sides)
    assert old == new


def test_the_commonest_answer_leads_unless_one_that_failed_is_asked_for():
    case = answering("yes", "no", "yes", scores=[1.0, 0.0, 1.0])
    assert distinct_answers(case) == [("yes", "", True, 2, 0), ("no", "", False, 1, 1)]
    assert distinct_answers(case, passing=False)[0].text == "no"


def test_an_answer_is_not_called_passed_when_the_scores_do_not_line_up():
    assert {a.passed for a in distinct_answers(answering("yes", "no", "yes", scores=[1.0, 1.0]))} == {None}


def test_structured_answers_differ_by_field_and_not_by_order():
    old, new = (
        distinct_answers(answering(text, kind="structured"))[0].text
        for text in ('{"città":"Forlì","n":1}', '{"n":2,"città":"Forlì"}')
    )
    assert old == '{\n  "città": "Forlì",\n  "n": 1\n}' and marked(old, new) == [["1"], ["2"]]


@pytest.mark.parametrize(
    ("stored", "shown"),
    [
        ('[{"role":"user","content":"Hi"},{"role":"bot","content":"Yes?"}]', "user: Hi\nbot: Yes?"),
        ("[1]", "[1]"),
    ],
)
def test_a_conversation_has_a_turn_on_each_line_or_is_shown_as_stored(stored, shown):
    assert distinct_answers(answering(stored, kind="conversation"))[0].text == shown


def test_tool_calls_tell_two_answers_apart():
    calls = [
        RecordedToolCall("refund", arguments='{"eur":5}', result="ok"),
        RecordedToolCall("refund", arguments="{}", status="error"),
    ]
    case = CaseResult("a", responses=[RecordedResponse("Done", "text", tool_calls=(call,)) for call in calls])
    assert [answer.tool_calls for answer in distinct_answers(case)] == [
        'refund({"eur":5}) → ok',
        "refund({}) ✗",
    ]
