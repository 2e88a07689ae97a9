"""A suite written as data."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from digline import core
from digline.cases.case_files import load_cases
from digline.core.aggregates import Aggregate
from digline.core.cases import Case
from digline.core.checks.base import AssertionBase
from digline.core.outputs import ALL_KINDS
from digline.core.phrases import say
from digline.core.refusals import Refusal
from digline.core.validation import as_ratio, invalid, require_text
from digline.host.suites import toml_models
from digline.host.suites.case_sources import CaseSource
from digline.inputs.declarations import as_table, build, located, require_known
from digline.inputs.toml_file import read_toml
from digline.run.asking import Target
from digline.run.suite import Suite
from digline.targets.http import HttpTarget

RULE_TYPES: dict[str, Any] = {
    "equals": core.Equals,
    "contains": core.Contains,
    "not_contains": core.NotContains,
    "says": core.Says,
    "affix": core.Affix,
    "regex": core.Regex,
    "is_json": core.IsJson,
    "json_schema": core.JsonSchema,
    "length": core.Length,
    "levenshtein": core.Levenshtein,
    "pii_absent": core.PiiAbsent,
    "llm_rubric": core.LlmRubric,
    "matches_reference": core.MatchesReference,
    "faithfulness": core.Faithfulness,
    "tools_called": core.ToolsCalled,
    "tool_called_with": core.ToolCalledWith,
    "cost_budget": core.CostBudget,
    "latency_budget": core.LatencyBudget,
    "repeated": core.Repeated,
    "precision": core.Precision,
    "recall": core.Recall,
    "accuracy": core.Accuracy,
    "f1": core.F1,
}
_PLACEHOLDER = Case("placeholder", label="positive")


def read_toml_suite(path: Path, cases: CaseSource, *, rules_only: bool) -> tuple[Suite, Target | None]:
    document = read_toml(path)
    with located(path.name):
        for section in document:
            require_known(section, ("suite", "target", "assertions"))
        rules = []
        for number, entry in enumerate(_list("assertions", document.get("assertions", [])), start=1):
            with located(f"[[assertions]] #{number}"):
                rules.append(_rule(entry))
        target, price = None, ""
        if "target" in document:
            with located("[target]"):
                target, price = _target(as_table(document["target"]), path.parent, rules_only=rules_only)
        with located("[suite]"):
            table = as_table(document.get("suite", {}))
            suite = _suite(table, rules, [_PLACEHOLDER], price)
            if rules_only:
                return suite, target
            if (listed := cases(suite.tenant, suite.name)) is None:
                listed = load_cases(_cases_file(table, path.parent), sheet=cases.sheet)
            return replace(suite, cases=listed), target


def _cases_file(table: dict[str, Any], folder: Path) -> Path:
    if not isinstance(name := table.get("cases"), str):
        raise invalid("cases", name, say('Name a file, as in cases = "cases.json", or pass --stored-cases.'))
    require_text("cases", name)
    return folder / name


def _suite(table: dict[str, Any], rules: list[object], cases: Sequence[Case], price: str) -> Suite:
    if "disclosure" in table:
        raise Refusal(
            say("A suite written as data cannot widen what is disclosed."),
            say("Write the suite in Python, where the change is reviewed as code."),
        )
    if misplaced := {"assertions", "run_assertions"} & table.keys():
        raise invalid(misplaced.pop(), "…", say("List checks and aggregates under [[assertions]]."))
    if "price_digest" in table:
        raise invalid("price_digest", table["price_digest"], say("Declare prices under [target.pricing]."))
    return build(
        Suite,
        table,
        cases=cases,
        price_digest=price,
        assertions=[rule for rule in rules if isinstance(rule, AssertionBase)],
        run_assertions=[rule for rule in rules if isinstance(rule, Aggregate)],
    )


def _rule(entry: object) -> object:
    table = as_table(entry)
    kind = RULE_TYPES[_take_type(table, list(RULE_TYPES))]
    ready: dict[str, object] = {}
    if kind in (core.LlmRubric, core.MatchesReference, core.Faithfulness) and "judge" in table:
        with located("judge"):
            ready["judge"] = toml_models.judge(table["judge"], of_claims=kind is core.Faithfulness)
    if kind is core.Repeated and "inner" in table:
        with located("inner"):
            ready["inner"] = _rule(table["inner"])
    if kind is core.PiiAbsent and "patterns" in table:
        ready["patterns"] = tuple(build(core.PiiPattern, p) for p in _list("patterns", table["patterns"]))
    if "accepts" in table:
        for output_kind in _list("accepts", table["accepts"]):
            require_known(output_kind, sorted(ALL_KINDS))
        table["accepts"] = frozenset(table["accepts"])
    for limit in ("threshold", "tolerance"):
        if isinstance(table.get(limit), str):
            table[limit] = as_ratio(limit, table[limit])
    return build(kind, table, **ready)


def _target(table: dict[str, Any], folder: Path, *, rules_only: bool) -> tuple[Target | None, str]:
    """Build the target, and return it with the digest of its price, which is one of the rules."""
    if _take_type(table, ["http", "provider"]) == "http":
        return None if rules_only else build(HttpTarget, table), ""
    return None if rules_only else toml_models.provider_target(table, folder), toml_models.price_digest(table)


def _take_type(table: dict[str, Any], known: list[str]) -> str:
    if "type" not in table:
        raise Refusal(say("The key {key} is missing.", key="type"))
    require_known(table["type"], known)
    return str(table.pop("type"))


def _list(key: str, value: object) -> list[Any]:
    if not isinstance(value, list):
        raise invalid(key, value, say("Give a list."))
    return value
