"""JSON Schemas of the files that people write, from the signatures that the loaders hold them to."""

import inspect
from collections.abc import Callable, Collection, Mapping
from typing import Any

from pydantic import TypeAdapter

from digline.core.aggregates import Aggregate
from digline.core.cases import Calibration, Case
from digline.core.checks.pii import PiiPattern
from digline.core.outputs import ALL_KINDS
from digline.core.validation import Ratio
from digline.host.suites.toml_models import PROMPT_KEYS
from digline.host.suites.toml_suite import RULE_TYPES
from digline.run.suite import Suite
from digline.targets.http import HttpTarget
from digline.targets.prices import ModelPrice
from digline.targets.registry import BUILT_IN

Schema = dict[str, Any]

_DRAFT = "http://json-schema.org/draft-07/schema#"
_TEXT = {"type": "string"}
_MODEL = {"type": "string", "pattern": "^[^/]+/.+"}
# What only Python can give, or the loader fills in.
_PYTHON_ONLY = {"verify", "request", "client", "model", "disclosure", "price_digest"}


def cases_schema() -> Schema:
    """The schema of a JSON file of cases. A line of a JSON Lines file is its `case`."""
    calibration = _table(Calibration, {"output": {"type": ["string", "object"]}})
    case = _table(Case, {"calibration": {"anyOf": [calibration, {"type": "null"}]}})
    return {"$schema": _DRAFT, "title": "digline cases", **_list(_ref("case")), "definitions": {"case": case}}


def suite_schema() -> Schema:
    suite = _table(Suite, {"cases": _TEXT}, without={"assertions", "run_assertions"}, optional={"cases"})
    providers = [
        _when("provider", {"pattern": f"^{name}/"}, _chat(name, of_target=True)) for name in BUILT_IN
    ]
    targets = {
        "http": _table(HttpTarget, {}, more={"type": _TEXT}),
        "provider": _with_provider(providers),
    }
    judges = [_when("provider", {"pattern": f"^{name}/"}, _chat(name, of_target=False)) for name in BUILT_IN]
    checks = [name for name, kind in RULE_TYPES.items() if not issubclass(kind, Aggregate)]
    return {
        "$schema": _DRAFT,
        "title": "digline suite.toml",
        "type": "object",
        "properties": {
            "suite": suite,
            "target": _by_type(targets),
            "assertions": _list(_by_type({name: _ref(name) for name in RULE_TYPES})),
        },
        "required": ["suite", "assertions"],
        "additionalProperties": False,
        "definitions": {
            "check": _by_type({name: _ref(name) for name in checks}),
            "judge": {"anyOf": [_MODEL, _with_provider(judges)]},
            "ratio": TypeAdapter(Ratio).json_schema(),
            "accepts": _list({"enum": sorted(ALL_KINDS)}),
            "pricing": _table(ModelPrice, {}),
            **{name: _rule(kind) for name, kind in RULE_TYPES.items()},
        },
    }


def _rule(kind: type) -> Schema:
    written = {
        "threshold": _ref("ratio"),
        "tolerance": _ref("ratio"),
        "accepts": _ref("accepts"),
        "judge": _ref("judge"),
        "inner": _ref("check"),
        "patterns": _list(_table(PiiPattern, {})),
    }
    return _table(kind, written, more={"type": _TEXT})


def _chat(provider: str, *, of_target: bool) -> Schema:
    keys = {"provider": _MODEL} | (dict.fromkeys(("type", *PROMPT_KEYS), _TEXT) if of_target else {})
    optional = () if of_target else {"max_tokens"}
    return _table(BUILT_IN[provider].chat, {"pricing": _ref("pricing")}, more=keys, optional=optional)


def _with_provider(built_in: list[Schema]) -> Schema:
    """The schema of a table that names a provider. The keys of one that a package adds are left open."""
    return {"type": "object", "properties": {"provider": _MODEL}, "required": ["provider"], "allOf": built_in}


def _table(
    maker: Callable[..., object],
    written: Mapping[str, Schema],
    *,
    more: Mapping[str, Schema] | None = None,
    without: Collection[str] = (),
    optional: Collection[str] = (),
) -> Schema:
    """The schema of `maker`'s parameters. `written` has those whose form in a file is not their type."""
    properties, required = dict(more or {}), []
    for name, parameter in inspect.signature(maker).parameters.items():
        if name in _PYTHON_ONLY or name in without:
            continue
        properties[name] = written.get(name) or TypeAdapter(parameter.annotation).json_schema()
        if isinstance(parameter.default, str | int | float):
            properties[name] = properties[name] | {"default": parameter.default}
        if parameter.default is parameter.empty and name not in optional:
            required.append(name)
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}


def _by_type(kinds: Mapping[str, Schema]) -> Schema:
    return {
        "type": "object",
        "properties": {"type": {"enum": list(kinds)}},
        "required": ["type"],
        "allOf": [_when("type", {"const": name}, schema) for name, schema in kinds.items()],
    }


def _when(key: str, value: Schema, then: Schema) -> Schema:
    return {"if": {"properties": {key: value}, "required": [key]}, "then": then}


def _list(items: Schema) -> Schema:
    return {"type": "array", "items": items}


def _ref(name: str) -> Schema:
    return {"$ref": f"#/definitions/{name}"}
