import json

import pytest

from digline.core import JsonSchema, Refusal
from tests.support.builders import ask

DRAFT_4 = {"$schema": "http://json-schema.org/draft-04/schema#"}
DRAFT_7 = {"$schema": "http://json-schema.org/draft-07/schema#"}
NEEDS_ZIP = {"dependencies": {"street": ["zip"]}}


@pytest.mark.parametrize(
    ("schema", "value", "fits"),
    [
        (DRAFT_7 | NEEDS_ZIP, {"street": 1}, False),
        (DRAFT_7 | NEEDS_ZIP, {"street": 1, "zip": 2}, True),
        ({"$schema": "https://json-schema.org/draft-07/schema"} | NEEDS_ZIP, {"street": 1}, False),
        (DRAFT_7 | {"items": [{"type": "string"}], "additionalItems": False}, ["a", "b"], False),
        (DRAFT_4 | {"maximum": 5, "exclusiveMaximum": True}, 5, False),
        (DRAFT_7 | {"items": {"$ref": "#"}, "pattern": r"^\p{L}$"}, [["è"]], True),
        (DRAFT_7 | {"items": DRAFT_7 | {"pattern": "^a$"}}, ["a\n"], False),
        ({"const": DRAFT_7}, DRAFT_7, True),
        ({"$schema": "https://example.org/ours", "prefixItems": [False]}, [1], False),
        ({"format": "email"}, "nobody at all@", False),
        ({"format": "date"}, "2026-02-30", False),
        ({"format": "date"}, 5, True),
        ({"format": "date-time"}, "2026-03-31T09:00:00Z", True),
        ({"format": "date-time"}, "tomorrow", False),
        ({"format": "time"}, "25:00:00Z", False),
        (DRAFT_4 | {"format": "uri"}, "our site", False),
        ({"format": "hostname"}, "our site", False),
        ({"format": "duration"}, "14 days", False),
        ({"format": "uuid"}, "7", False),
        ({"required": ["citt\u00e0"]}, {"citta\u0300": 1}, True),
        ({"properties": {"citta\u0300": False}}, {"citt\u00e0": 1}, False),
        ({"enum": ["s\u00ec"], "maxLength": 2}, "si\u0300", True),
        ({"patternProperties": {r"^\p{Lu}$": True}, "additionalProperties": False}, {"È": 1}, True),
        ({"patternProperties": {"^a$": True}, "additionalProperties": False}, {"a\n": 1}, False),
    ],
)
def test_a_schema_is_read_as_its_draft_defines(schema, value, fits):
    check = JsonSchema(schema)
    assert ask(check, json.dumps(value)).status == ("pass" if fits else "fail")
    assert check.identity == JsonSchema(json.loads(json.dumps(schema))).identity


@pytest.mark.parametrize(
    ("pattern", "fitting", "other"),
    [
        (r"^\p{L}+$", "Nicolò", "R2"),
        (r"^\d+$", "12", "12\n"),
        (r"^\d+$", "12", "१२"),
        (r"^[\w-.]+$", "a-b._9", "è"),
        (r"^[.-\w]+$", "a-.", "/"),
        (r"^[^\D]$", "1", "१"),
        (r"^\W[\W]$", "è^", "è_"),
        (r"^[\p{L}\d]+$", "è1", "१"),
        (r"t\b", "tè", "te"),
        (r"^\$[$]\\d$", "$$\\d", "$$1"),
    ],
)
def test_patterns_are_ecmascripts(pattern, fitting, other):
    check = JsonSchema({"pattern": pattern})
    assert [ask(check, json.dumps(text)).status for text in (fitting, other)] == ["pass", "fail"]


@pytest.mark.parametrize(
    "schema", [{"pattern": "("}, {"pattern": 5}, {"$schema": []}, DRAFT_4 | {"required": 1}]
)
def test_what_its_draft_forbids_is_refused(schema):
    with pytest.raises(Refusal, match="not a valid schema"):
        JsonSchema(schema)
