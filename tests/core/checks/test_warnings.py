from pathlib import Path

import pytest

from digline.core import JsonSchema, Length, Regex, Repeated
from digline.core.checks.text import Contains
from digline.core.checks.warnings import doubts

DRAFT_7 = {"$schema": "http://json-schema.org/draft-07/schema#"}


@pytest.mark.parametrize(
    ("check", "told"),
    [
        (Regex("yes|"), "'yes|' matches any"),
        (Repeated(Regex(r"^\d*"), 2, 1), "matches any"),
        (Contains("case.expected"), "use says"),
        (Length(minimum=0), "cannot fail"),
        (JsonSchema({"properties": {"a": {"maxLenght": 1, "format": "date"}}}), ": format, maxLenght."),
        (JsonSchema({"dependencies": {"a": ["b"]}}), ": dependencies."),
        (JsonSchema(DRAFT_7 | {"prefixItems": [], "minContains": 2}), ": minContains, prefixItems."),
        (JsonSchema(DRAFT_7 | {"items": {"$ref": "#", "minimum": 1, "title": "A"}}), ": minimum."),
        (JsonSchema({"$schema": "https://example.org/ours"}), ": $schema."),
    ],
)
def test_a_check_that_tests_less_than_it_seems_is_told(check, told):
    [doubt] = doubts([check])
    assert told in str(doubt)


def test_sound_checks_are_not_doubted():
    schema = {
        "title": "An order",
        "x-owner": "sales",
        "properties": {"format": {"const": {"anything": 1}}, "lines": {"$ref": "#", "minContains": 1}},
        "if": True,
        "then": True,
    }
    patterns = ("yes|no", r"^\d*$", "^(?!.*sorry)", r"\A\Z")
    assert not list(doubts([JsonSchema(schema), Length(0, 5), *map(Regex, patterns)]))


def test_a_run_warns_and_goes_on(cli):
    Path("suite.py").write_text(
        "from digline.core import Regex\nfrom digline.run import Case, Response, Suite\n"
        "suite = Suite('acme', 'staging', 'support', [Regex('yes|')], [Case('a')])\n"
        "target = lambda case: Response('no')\n"
    )
    assert "The check regex cannot fail" in cli("run").err
