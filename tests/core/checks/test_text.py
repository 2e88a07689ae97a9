"""The checks that read what each case says a right answer is."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from digline.core import (
    ClaimReply,
    Equals,
    Faithfulness,
    JudgeReply,
    Levenshtein,
    MatchesReference,
    Says,
)
from digline.core.identity import canonical
from digline.run import Case, Response
from tests.support.builders import ask, run_suite, suite_of


@pytest.mark.parametrize(
    ("answer", "phrase", "found"),
    [
        ("Il rimborso arriva ENTRO 14\u00a0giorni.", "entro  14 giorni", True),
        ("Non c’è, perche\u0301 no", "c'e, PERCHÉ", True),
        ("Paghi l'IVA", "iva", True),
        ("Vai su acme.com/reset.", "acme.com/reset", True),
        ("Lower jawbone, they say", "Lower jawbone.", True),
        ("Costa 5 €", "5€", True),
        ("返金には14日かかります", "14日", True),
        ("It takes 114 days", "14 days", False),
        ("Costa 3,50", "50", False),
        ("Costa 3,50", "3", False),
        ("Notice", "no", False),
        ("कम", "काम", False),
    ],
)
def test_says_finds_whole_words_however_they_are_spelt(answer, phrase, found):
    assert ask(Says(), answer, must_say=[phrase]).passed is found
    assert ask(Says(), answer, must_not_say=[phrase]).passed is not found
    assert ask(Says(), answer, expected=phrase).passed is found


@given(st.lists(st.text("abcèß7", min_size=1), min_size=1, max_size=5), st.data())
def test_says_finds_any_run_of_an_answers_words(words, data):
    start = data.draw(st.integers(0, len(words) - 1))
    phrase = " ".join(words[start : data.draw(st.integers(start + 1, len(words)))])
    assert ask(Says(), "\n ".join(words).upper(), must_say=[phrase]).passed
    assert not ask(Says(), " ".join(words), must_say=[f"{phrase}z"]).passed


def test_says_counts_what_is_amiss_and_quotes_none_of_it():
    verdict = ask(
        Says(), "Anna, it is free", must_say=["Anna", "14 days"], must_not_say=["free"], expected="it"
    )
    assert verdict.reason == "the answer lacks 1 of 2 required phrases and has 1 of 1 forbidden phrases"


@pytest.mark.parametrize("case", [{}, {"expected": {"intent": "x"}}, {"must_say": [" "]}])
def test_says_with_nothing_to_look_for_is_an_error(case):
    assert ask(Says(), "yes", **case).errored


def refusing(prompt):
    raise AssertionError("no call is needed")


@pytest.mark.parametrize("check", [Says(), Equals(), Levenshtein(), MatchesReference(refusing, 0.7, 0)])
@pytest.mark.parametrize(
    "others", [{}, {"expected": "14 days"}, {"must_say": ["14"], "must_not_say": ["two"]}]
)
def test_an_accepted_answer_passes(check, others):
    case = Case("a", also_accepted=["A fortnight", "Two weeks"], **others)
    assert run_suite(suite_of([check], [case]), lambda case: Response("Two weeks")).results[0].passes


def test_the_judge_is_shown_every_reference_in_one_call():
    prompts = []
    check = MatchesReference(lambda prompt: prompts.append(prompt) or JudgeReply(0.2, "No"), 0.7, 0)
    assert ask(check, "Never", expected="14 days", also_accepted=[{"days": 14}]).status == "fail"
    (prompt,) = prompts
    assert "14 days" in prompt and '{"days":14}' in prompt and prompt.endswith("Never")
    assert ask(check, "Never").errored


@pytest.mark.parametrize(("own", "shown"), [([], "Retrieved"), (["Its own"], "Its own")])
def test_faithfulness_reads_what_was_retrieved_unless_the_case_has_a_context(own, shown):
    check = Faithfulness(lambda prompt: ClaimReply(int(f"Context:\n{shown}\n\n" in prompt), 1, "So"), 1, 0)
    run = run_suite(
        suite_of([check], [Case("a", context=own)]), lambda case: Response("x", context=["Retrieved"])
    )
    assert run.results[0].passes


def test_a_case_that_uses_no_later_field_has_the_digest_that_it_was_released_with():
    released = [
        "id",
        "vars",
        "expected",
        "context",
        "metadata",
        "suspended",
        "label",
        "group",
        "canary",
        "calibration",
    ]
    assert list(canonical(Case("a"))) == released
    assert list(canonical(Case("a", turns=["Hi"]))) == [*released, "turns"]
