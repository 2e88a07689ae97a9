from random import Random

import pytest

from digline.core.findings.finding import Confusion, Shared
from digline.core.findings.labels import Labels
from digline.core.findings.traits import Question, setting_apart, traits_of, with_wider


def traits(text, *, is_recent=False, **fields):
    return traits_of({"a": Question(text, fields, is_recent)})["a"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("PIN?", set()),
        ("3/4/2026", {"date", "digits"}),
        ("12 marzo", {"date", "digits"}),
        ("2,50 €", {"amount", "digits"}),
        ("Zoë", {"accents"}),
        ("Zoe\u0308", {"accents"}),
        ("“ok”", set()),
        ("a\nb", {"line_breaks"}),
        ("Come posso bloccare la carta?", {"language:it"}),
    ],
)
def test_the_traits_of_a_text(text, expected):
    assert {each for each in traits(text) if each in expected or not each.startswith("language:")} == expected


def test_the_traits_of_a_cases_fields():
    found = traits("", is_recent=True, group="cards", turns=["a", "b"], context=["c"], vars={"name": ""})
    assert found == {"group:cards", "turns", "context", "empty_variable", "recent"}


def test_long_and_short_are_thirds_of_the_suite():
    found = traits_of({str(n): Question("?" * n, {}, False) for n in range(9)})
    assert list(found.values()) == [{"short"}] * 3 + [set()] * 3 + [{"long"}] * 3


def test_what_follows_from_a_trait_is_not_told_again():
    having = {str(n): {"date", "digits"} if n < 12 else {"digits"} if n < 40 else set() for n in range(200)}
    assert setting_apart(having, list(having)[:10], 0.04) == [Shared("date", 10, 2, 190)]


def test_a_trait_of_too_few_others_gives_way_to_a_wider_one():
    having = {str(n): {"date", "digits"} if n < 10 else {"digits"} if n < 20 else set() for n in range(200)}
    assert setting_apart(having, list(having)[:10], 0.04, crowd=5) == [Shared("digits", 10, 10, 190)]
    assert setting_apart(having, list(having)[:4], 0.04, crowd=5) == []


def test_only_a_wider_trait_stands_for_one_that_is_held_back():
    having = {str(n): {"accents", "long"} if n < 10 else {"long"} if n < 60 else set() for n in range(200)}
    own = setting_apart(having, chosen := list(having)[:10], 0.04)
    assert [each.what for each in own] == ["accents"] and setting_apart(having, chosen, 0.04, crowd=5)
    assert setting_apart(having, chosen, 0.04, crowd=5, only=with_wider(own)) == []
    assert with_wider([Shared("date", 1, 1, 1)]) == {"date", "digits"}


def test_cases_chosen_at_random_seldom_have_anything_in_common():
    dice = Random(0)
    having = {str(n): {f"t{t}" for t in range(15) if dice.random() < t / 20} for n in range(200)}
    draws = [dice.sample(list(having), dice.choice([3, 6, 12, 40])) for _ in range(600)]
    assert sum(bool(setting_apart(having, chosen, 0.04)) for chosen in draws) <= 0.05 * len(draws)


def test_labels_that_are_lost_or_confused():
    expected = {str(n): "cards" if n < 6 else "loans" for n in range(12)}
    labels, now = Labels(expected), dict.fromkeys(expected, "Loans.") | {"0": "No idea"}
    assert labels.lost(expected.values(), now.values()) == ("cards",)
    assert labels.confusions(expected, now) == (
        Confusion("cards", "loans", 0, 5),
        Confusion("cards", "", 0, 1),
    )
    assert not Labels({str(n): f"answer {n}" for n in range(12)}).of("answer 1")
