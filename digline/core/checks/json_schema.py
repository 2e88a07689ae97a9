"""A JSON Schema validator that fetches nothing, and whose patterns have the time limit of any other."""

import re
from collections.abc import Iterator
from typing import Any

import jsonschema
from jsonschema import FormatChecker, SchemaError, ValidationError
from jsonschema.validators import extend
from referencing import Registry
from referencing.jsonschema import specification_with

from digline.core.checks.ecmascript import is_pattern, python_pattern
from digline.core.checks.patterns import search
from digline.core.phrases import say
from digline.core.refusals import Refusal

_Errors = Iterator[ValidationError]

_DRAFTS: dict[str, Any] = {
    "draft-04": jsonschema.Draft4Validator,
    "draft-06": jsonschema.Draft6Validator,
    "draft-07": jsonschema.Draft7Validator,
    "draft/2019-09": jsonschema.Draft201909Validator,
    "draft/2020-12": jsonschema.Draft202012Validator,
}
_ADDRESS = re.compile(r"https?://json-schema\.org/(.+)/schema#?")
# These say nothing about an answer, or are read through another keyword.
_ANNOTATIONS = frozenset(
    "$schema $id id $anchor $dynamicAnchor $recursiveAnchor $vocabulary $comment $defs definitions "  # noqa: SIM905
    "title description default examples deprecated readOnly writeOnly".split()
)
_READ_THROUGH = {
    "then": "if",
    "else": "if",
    "minContains": "dependentRequired",  # which came in the same draft
    "maxContains": "dependentRequired",
    "exclusiveMinimum": "minimum",
    "exclusiveMaximum": "maximum",
}
_LEADING = {"properties", "patternProperties", "additionalProperties", "items", "allOf", "anyOf"}

_FORMATS = FormatChecker(
    "date date-time time duration hostname ipv4 ipv6 uri uri-reference uuid".split()  # noqa: SIM905
)
_FORMATS.checks("regex")(is_pattern)
# The library asks only for an @.
_FORMATS.checks("email")(
    lambda value: not isinstance(value, str) or bool(re.fullmatch(r"[^@\s]+@[^@\s]+", value))
)


def require_schema(schema: Any) -> None:
    formats = FormatChecker(())
    formats.checks("regex")(is_pattern)
    try:
        _draft_of(schema).check_schema(schema, format_checker=formats)
    except SchemaError as error:
        raise Refusal(say("JsonSchema.schema is not a valid schema."), cause=error.message) from None
    if not any(_can_fail(part, _draft_of(schema)) for part in _subschemas(schema, _draft_of(schema))):
        idle = ineffective_keywords(schema)
        fix = [say("These keywords check nothing: {keywords}.", keywords=idle)] if idle else []
        raise Refusal(say("JsonSchema.schema fits any answer, so the check cannot fail."), *fix)


def validator_of(schema: Any) -> Any:
    """Build a validator. It changes the schema, so give it a copy."""
    draft = _draft_of(schema)
    for part in list(_subschemas(schema, draft)):
        if _draft_of(part) is draft:
            part.pop("$schema", None)  # or the library would go back to its own keywords there
    keywords = {
        "pattern": _pattern,
        "patternProperties": _pattern_properties,
        "additionalProperties": _additional_properties,
    }
    # With an empty registry a remote $ref is an error. The default would fetch it.
    return extend(draft, keywords)(schema, registry=Registry(), format_checker=_FORMATS)  # type: ignore[no-untyped-call]


def ineffective_keywords(schema: Any) -> list[str]:
    """The keywords that check nothing: misspelt, of another draft, or an unknown `format`."""
    draft, idle = _draft_of(schema), set()
    for part in _subschemas(schema, draft):
        working = _working(part, draft)
        for keyword in map(str, part.keys() - _ANNOTATIONS - working):
            if _READ_THROUGH.get(keyword) not in working and not keyword.startswith("x-"):
                idle.add(keyword)
        if "$schema" in part and not _named_draft(part):
            idle.add("$schema")
    return sorted(idle)


def _working(part: dict[str, Any], draft: Any) -> set[str]:
    if "$ref" in part and "dependencies" in draft.VALIDATORS:  # up to draft 7, it stands alone
        return {"$ref"}
    return set(draft.VALIDATORS) - (set() if part.get("format") in _FORMATS.checkers else {"format"})


def _can_fail(part: dict[str, Any], draft: Any) -> bool:
    """Whether this part asks anything itself, besides leading to others."""
    inside = specification_with(draft.META_SCHEMA["$schema"]).subresources_of(part)
    return bool((part.keys() & _working(part, draft)) - _LEADING) or any(
        each is False for each in (*inside, part.get("additionalProperties"))
    )


def _draft_of(schema: Any) -> Any:
    return _named_draft(schema) or jsonschema.Draft202012Validator


def _named_draft(schema: Any) -> Any:
    address = _ADDRESS.fullmatch(str(schema.get("$schema"))) if isinstance(schema, dict) else None
    return address and _DRAFTS.get(address[1])


def _subschemas(schema: Any, draft: Any) -> Iterator[dict[str, Any]]:
    """The schema and each one inside it, but not the data in `const` or the names in `properties`."""
    if isinstance(schema, dict):
        yield schema
        for part in specification_with(draft.META_SCHEMA["$schema"]).subresources_of(schema):
            yield from _subschemas(part, draft)


def _pattern(validator: Any, pattern: str, value: Any, schema: Any) -> _Errors:
    if isinstance(value, str) and not search(python_pattern(pattern), value):
        yield ValidationError("no match")


def _pattern_properties(validator: Any, patterns: dict[str, Any], value: Any, schema: Any) -> _Errors:
    for key in value if isinstance(value, dict) else ():
        for pattern, wanted in patterns.items():
            if search(python_pattern(pattern), key):
                yield from validator.descend(value[key], wanted, path=key, schema_path=pattern)


def _additional_properties(validator: Any, wanted: Any, value: Any, schema: Any) -> _Errors:
    named, patterns = schema.get("properties", {}), schema.get("patternProperties", {})
    for key in value if isinstance(value, dict) else ():
        if key not in named and not any(search(python_pattern(pattern), key) for pattern in patterns):
            yield from validator.descend(value[key], wanted, path=key)
