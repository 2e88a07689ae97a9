import re
from string import Formatter

import pytest

from digline.core.phrases import say, say_n
from digline.report.language import LANGUAGES, language, preferred_language
from tools.catalogues import ROOT, stored_catalogue, used_messages


def forms(text):
    return text if isinstance(text, tuple | list) else [text]


def placeholders(text):
    return {name for _, name, _, _ in Formatter().parse(text) if name}


@pytest.mark.parametrize("code", LANGUAGES)
def test_a_catalogue_has_every_message_in_use_and_no_other(code):
    assert {m.id for m in stored_catalogue(code) if m.id} == {m for m, _ in used_messages()}, (
        "run: make catalogues"
    )


@pytest.mark.parametrize("code", LANGUAGES)
def test_every_message_is_translated_with_its_placeholders(code):
    for message in filter(lambda m: m.id, stored_catalogue(code)):
        for n, translation in enumerate(forms(message.string)):
            source = forms(message.id)[min(n, 1)]
            assert translation and placeholders(translation) == placeholders(source), source


def test_no_template_has_words_of_its_own():
    for path in (ROOT / "templates").rglob("*.html"):
        text = re.sub(r"{#.*?#}|{%.*?%}|{{.*?}}", "", path.read_text("utf-8"), flags=re.S)
        assert set(re.findall(r"[A-Za-z]{2,}", re.sub(r"<[^>]*>", "", text))) <= {"digline", "JSON"}, (
            path.name
        )


def test_counts_are_localised_and_a_score_is_not():
    worse = say_n("{n} of {cases} cases got worse.", "{n} of {cases} cases got worse.", 12_000, cases=50_000)
    assert language("it")(worse) == "12.000 casi su 50.000 sono peggiorati."
    assert language("en")(worse) == "12,000 of 50,000 cases got worse."
    assert language("it")(say("score {score}", score=5 / 7)) == "punteggio 0.714286"
    assert (language("it").percent(0.725), language("en").percent(0.725)) == ("72,5%", "72.5%")


@pytest.mark.parametrize(
    ("header", "code"),
    [("de, it;q=0.8, en;q=0.5", "it"), ("it;q=0.1, en-GB", "en"), ("it;q=0", "en"), (";;,q=", "en")],
)
def test_accept_language(header, code):
    assert preferred_language(header) == code
