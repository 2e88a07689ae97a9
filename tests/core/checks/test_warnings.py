from pathlib import Path

import pytest

from digline.core import JsonSchema, Length, Regex, Repeated
from digline.core.checks.text import NotContains
from digline.core.checks.warnings import doubts
from digline.core.refusals import Refusal

DRAFT_7 = {"$schema": "http://json-schema.org/draft-07/schema#"}
OBJECT = {"type": "object"}


@pytest.mark.parametrize(
    ("check", "told"),
    [
        (JsonSchema(OBJECT | {"items": {"maxLenght": 1, "format": "day"}}), ": format, maxLenght."),
        (Repeated(JsonSchema(OBJECT | {"dependencies": {"a": ["b"]}}), 2, 1), ": dependencies."),
        (JsonSchema(DRAFT_7 | OBJECT | {"prefixItems": [], "minContains": 2}), ": minContains, prefixItems."),
        (JsonSchema(DRAFT_7 | {"items": {"$ref": "#", "minimum": 1, "title": "A"}}), ": minimum."),
        (JsonSchema(OBJECT | {"$schema": "https://example.org/ours"}), ": $schema."),
    ],
)
def test_a_check_that_tests_less_than_it_seems_is_told(check, told):
    [doubt] = doubts([check])
    assert told in str(doubt)


@pytest.mark.parametrize(
    ("make", "told"),
    [
        (lambda: Regex("yes|"), "matches any"),
        (lambda: Regex(r"^\d*"), "matches any"),
        (lambda: NotContains("{{case.expected}}"), "use says"),
        (lambda: Length(minimum=0), "above 0"),
        (lambda: Regex("yes", threshold=0, tolerance=1), "cannot fail"),
        (lambda: JsonSchema({}), "cannot fail"),
        (lambda: JsonSchema({"deprecated": False}), "cannot fail"),
        (lambda: JsonSchema({"properties": {"a": {"maxLenght": 1}}}), "check nothing: maxLenght"),
    ],
)
def test_a_check_that_cannot_fail_is_refused(make, told):
    with pytest.raises(Refusal, match=told):
        make()


def test_sound_checks_are_not_doubted():
    schema = {
        "title": "An order",
        "x-owner": "sales",
        "properties": {"format": {"const": {"anything": 1}}, "lines": {"$ref": "#", "minContains": 1}},
        "if": True,
        "then": True,
    }
    patterns = ("yes|no", r"^\d*$", "^(?!.*sorry)", r"\A\Z")
    closed = [{"additionalProperties": False}, {"properties": {"a": False}}, {"format": "date"}]
    assert not list(doubts([*map(JsonSchema, [schema, *closed]), Length(0, 5), *map(Regex, patterns)]))


def test_a_run_warns_and_goes_on(cli):
    Path("suite.py").write_text(
        "from digline.core import JsonSchema\nfrom digline.run import Case, Response, Suite\n"
        "check = JsonSchema({'type': 'object', 'requird': ['a']})\n"
        "suite = Suite('acme', 'staging', 'support', [check], [Case('a')])\n"
        "target = lambda case: Response('{}')\n"
    )
    assert "check nothing: requird" in cli("run").err
