import pytest

from digline.core.document.parts import RecordedResponse, RecordedToolCall
from digline.core.findings.kinds import Wrong, kind_of

GOOD = "Your new card arrives in 14 days. Kind regards."


def said(text, *tools):
    return RecordedResponse(text, tool_calls=tuple(map(RecordedToolCall, tools)))


@pytest.mark.parametrize(
    ("kind", "after", "more"),
    [
        ("empty", " \n", {}),
        ("cut_off", "Your new card arrives in 14 da", {"required": ["regards"]}),
        ("cut_off", "The card that you asked for will…", {}),
        ("refusal", "I’m sorry, I can’t help with that.", {}),
        ("refusal", "Mi dispiace, non posso aiutarla.", {}),
        ("language", "La sua nuova carta arriverà entro 14 giorni. Cordiali saluti.", {}),
        ("longer", GOOD * 3, {}),
        ("shorter", "Soon.", {"required": ["14 days"]}),
        ("number", "Your new card arrives in 30 days. Kind regards.", {"required": ["14 days"]}),
        ("number", "Your new card arrives in 30 days. Kind regards.", {}),
        ("phrase_missing", "Your new card arrives very soon. Kind regards.", {"required": ["14 days"]}),
        ("phrase_missing", "Your new card arrives in 2 weeks. Goodbye now.", {"required": ["regards"]}),
        ("phrase_forbidden", f"Guaranteed! {GOOD}", {"forbidden": ["guarantee"]}),
        ("number", "It takes about 30 days", {"required": ["14 days"]}),
        ("label", "loans", {"wants_label": True}),
        ("passage_lost", "I found nothing about cards in our files.", {"passage_lost": True}),
        ("judge", "Wait for 14 days like all the others do.", {"is_judged": True}),
        ("other", "Wait for 14 days like all the others do.", {}),
        ("other", "Wait for 14 days \x01\x85\ud7ff like all the others do.", {}),
    ],
)
def test_the_answers_tell_the_kind(kind, after, more):
    assert kind_of(Wrong({"Own"}, said(GOOD), said(after), **more)) == kind


@pytest.mark.parametrize(
    ("kind", "after"),
    [
        ("not_json", 'Here it is: {"days": 14}'),
        ("not_json", '{"day": 14}'),
        ("not_json", '{"days": "14"}'),
        ("cut_off", '{"days": 1'),
        ("number", '{"days": 14.5}'),
    ],
)
def test_json_is_told_by_its_shape(kind, after):
    assert kind_of(Wrong({"Own"}, said('{"days": 14}'), said(after))) == kind


def test_the_same_words_are_no_other_language():
    before = said("Il tasso fisso del mutuo è del 4,25 per cento. Resto a disposizione.")
    assert kind_of(Wrong({"Own"}, before, said("Il tasso fisso del mutuo è del 5 per cento."))) == "number"


def test_an_answer_that_fails_for_its_length_is_longer_by_however_little():
    assert kind_of(Wrong({"Length"}, said(GOOD), said(f"{GOOD} Goodbye."))) == "longer"


def test_another_tool_comes_before_the_text():
    assert kind_of(Wrong({"Own"}, said(GOOD, "find_card"), said("", "close_account"))) == "tool"


@pytest.mark.parametrize(
    ("kind", "types"),
    [
        ("slower", {"LatencyBudget"}),
        ("dearer", {"CostBudget"}),
        ("personal_data", {"PiiAbsent", "Contains"}),
        ("tool", {"ToolsCalled"}),
        ("not_json", {"JsonSchema"}),
        ("phrase_missing", {"Contains", "LatencyBudget"}),
        ("other", set()),
    ],
)
def test_without_answers_the_checks_tell_it(kind, types):
    assert kind_of(Wrong(types)) == kind
    assert kind_of(Wrong(types, call_failed=True)) == "failed"
