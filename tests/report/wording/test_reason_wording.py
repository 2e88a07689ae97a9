import pytest

from digline import core
from digline.core.phrases import Phrase
from digline.report.language import language
from digline.report.wording.reason_wording import reason
from tests.support.builders import ask

CHECKS = [
    *(core.Contains("a"), core.NotContains("a"), core.Affix("a"), core.Affix("a", at="end"), core.Regex("a")),
    *(
        core.Says(),
        core.Equals(),
        core.Levenshtein(),
        core.Length(1, 2),
        core.Length(maximum=1, unit="words"),
    ),
    *(core.IsJson(), core.JsonSchema({"type": "object"}), core.PiiAbsent(), core.ToolsCalled(["a"])),
    *(core.ToolCalledWith("a", {"b": 1}), core.CostBudget(0.5, 0), core.LatencyBudget(10, 0)),
]
CALLED = {"response": {"tools": ["a"], "tool_calls": [{"tool": "a", "arguments": {"b": 1}}]}}
GIVEN = [{}, {"expected": "a", "cost_usd": 0.75, "latency_ms": 1e-7}, {"metadata": CALLED}]
GIVEN += [{"must_say": ["a", "z"], "must_not_say": ["b"]}, {"must_not_say": ["b"]}]


@pytest.mark.parametrize("check", CHECKS, ids=lambda check: check.name)
def test_every_reason_of_a_built_in_check_can_be_read_in_italian(check):
    for answer in ("a", "a b", "{}", "[]", "7", "你好", "a@example.org", {"a": 1}):
        for given in GIVEN:
            found = reason(stored := ask(check, answer, **given).reason)
            assert isinstance(found, Phrase) and language("it")(found) != stored, stored


def test_numbers_are_italian_and_a_judges_words_stay():
    stored = ask(core.CostBudget(0.5, 0), "a", cost_usd=0.75).reason
    assert language("it")(reason(stored)) == "cost_usd è 0,75, oltre il limite di 0,5"
    assert language("en")(reason(stored)) == stored and reason("It is {rude}") == "It is {rude}"
