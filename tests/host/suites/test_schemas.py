"""The published schemas are those of the product, and agree with its loaders."""

import json
import tomllib

import pytest
from jsonschema import Draft7Validator

from digline import core
from digline.core.refusals import Refusal
from digline.host import load_suite
from digline.host.suites.schemas import cases_schema, suite_schema
from digline.host.suites.toml_suite import RULE_TYPES
from digline.run import load_cases
from tools.catalogues import ROOT

SUITES, CASES = Draft7Validator(suite_schema()), Draft7Validator(cases_schema())
SUITE = """
assertions = [
  { type = "equals", threshold = "1/2", accepts = ["text"] },
  { type = "contains", needle = "a", case_sensitive = false, floor_standard_errors = 2 },
  { type = "not_contains", needle = "b" },
  { type = "affix", affix = "a", at = "end" },
  { type = "regex", pattern = "a" },
  { type = "is_json", top_level = "array" },
  { type = "json_schema", schema = { type = "object" } },
  { type = "length", maximum = 9, unit = "words" },
  { type = "levenshtein" },
  { type = "says" },
  { type = "matches_reference", judge = "anthropic/m", threshold = 1, tolerance = 0 },
  { type = "pii_absent", patterns = [{ name = "card", pattern = "[0-9]{16}" }] },
  { type = "llm_rubric", rubric = "Kind", judge = "anthropic/m", threshold = 1, tolerance = 0 },
  { type = "faithfulness", judge = { provider = "bedrock/m", region = "eu" }, threshold = 1, tolerance = 0 },
  { type = "tools_called", expected = ["search"] },
  { type = "tool_called_with", tool = "search", arguments = { q = 1 }, match = "subset" },
  { type = "cost_budget", max_usd = 0.1, tolerance = 0 },
  { type = "latency_budget", max_ms = 100, tolerance = 0 },
  { type = "repeated", samples = 3, min_agreement = "2/3", inner = { type = "is_json", name = "again" } },
  { type = "precision", over = "regex", threshold = 1, tolerance = 0, by_group = true },
  { type = "recall", over = "regex", threshold = 1, tolerance = 0 },
  { type = "accuracy", over = "regex", threshold = 1, tolerance = 0 },
  { type = "f1", over = "regex", threshold = 1, tolerance = 0 },
]

[suite]
tenant = "acme"
environment = "test"
name = "support"
cases = "cases.csv"
artifacts = ["prompt.md"]

[target]
type = "provider"
provider = "openai/m"
prompt_file = "prompt.md"
max_tokens = 50
pricing = { input_per_mtok = 1, output_per_mtok = 2 }
"""
HTTP = (
    SUITE.partition("[target]")[0] + '[target]\ntype="http"\nurl="http://a.example"\noutput_path="a"\nbody={}'
)


def loads(load, path, text):
    path.write_text(text)
    try:
        return bool(load(str(path)))
    except Refusal:
        return False


@pytest.mark.parametrize("kind", ["suite", "cases"])
def test_the_published_schema_is_the_present_one(cli, kind):
    published = (ROOT / "docs" / "schemas" / f"{kind}.json").read_text()
    Draft7Validator.check_schema(json.loads(published))
    assert published == cli("schema", kind).out, f"run: digline schema {kind} > docs/schemas/{kind}.json"


def test_the_suite_here_uses_every_type():
    assert {rule["type"] for rule in tomllib.loads(SUITE)["assertions"]} == RULE_TYPES.keys(), (
        "add it to SUITE"
    )


@pytest.mark.parametrize(
    ("text", "valid"),
    [
        (SUITE, True),
        (HTTP, True),
        (HTTP.replace("output_path", "answer_path"), False),
        *(
            (SUITE.replace(old, new, 1), False)
            for old, new in [
                ("needle", "neadle"),
                ('"levenshtein"', '"distance"'),
                (', needle = "b"', ""),
                ('"words"', '"lines"'),
                ('["text"]', '["image"]'),
                ("= false", '= "no"'),
                ('name = "card"', 'title = "card"'),
                ('"anthropic/m"', '"anthropic"'),
                ("region", "prefill"),
                ('name = "again"', 'needle = "again"'),
                ("[suite]", "[suite]\ndisclosure = {}"),
                ("[suite]", '[suite]\nprice_digest = "0"'),
                ("[target]", "[targets]"),
                ("max_tokens = 50", ""),
                ("input_per_mtok", "input"),
            ]
        ),
    ],
    ids=range(18),
)
def test_the_schema_and_the_loader_agree_on_a_suite(cli, tmp_path, text, valid):
    (tmp_path / "cases.csv").write_text("id,label\na,positive")
    (tmp_path / "prompt.md").write_text("Hello")
    assert SUITES.is_valid(tomllib.loads(text)) == loads(load_suite, tmp_path / "suite.toml", text) == valid


@pytest.mark.parametrize(
    ("case", "valid"),
    [
        ({"vars": {"a": [1]}, "expected": [{"role": "user", "content": "a"}], "context": ["a"]}, True),
        ({"label": None, "group": None, "calibration": None, "canary": True}, True),
        ({"calibration": {"output": "a", "check": "kind", "low": 0.2, "high": 0.8}}, True),
        ({"calibration": {"output": "a"}}, False),
        ({"id": ["a"]}, False),
        ({"label": "good"}, False),
        ({"context": {"a": 1}}, False),
        ({"vars": {}, "question": "a"}, False),
    ],
)
def test_the_schema_and_the_loader_agree_on_a_case(tmp_path, case, valid):
    cases = [{"id": "a"} | case]
    assert CASES.is_valid(cases) == loads(load_cases, tmp_path / "cases.json", json.dumps(cases)) == valid


def test_every_public_check_has_a_toml_type():
    checks = {
        value
        for value in vars(core).values()
        if isinstance(value, type) and issubclass(value, core.AssertionBase)
    }
    assert checks - set(RULE_TYPES.values()) == {
        core.AssertionBase,
        core.FromAutoevals,
    }  # that takes a function
