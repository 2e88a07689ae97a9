"""A JSON Schema validator that fetches nothing, and whose patterns have the time limit of any other."""

from collections.abc import Iterator
from typing import Any

from jsonschema import Draft202012Validator, ValidationError
from jsonschema.validators import extend
from referencing import Registry

from digline.core.checks.patterns import search

_Faults = Iterator[ValidationError]


def validator_of(schema: Any) -> Any:
    if isinstance(schema, dict):  # or a $ref to the root would bring the library's own keywords back
        schema = {key: value for key, value in schema.items() if key != "$schema"}
    keywords = {"pattern": _pattern, "patternProperties": _patterned, "additionalProperties": _additional}
    # With an empty registry a remote $ref is an error. The default would fetch it.
    return extend(Draft202012Validator, keywords)(schema, registry=Registry())  # type: ignore[no-untyped-call]


def _pattern(validator: Any, pattern: str, value: Any, schema: Any) -> _Faults:
    if isinstance(value, str) and not search(pattern, value):
        yield ValidationError("no match")


def _patterned(validator: Any, patterns: dict[str, Any], value: Any, schema: Any) -> _Faults:
    for key in value if isinstance(value, dict) else ():
        for pattern, wanted in patterns.items():
            if search(pattern, key):
                yield from validator.descend(value[key], wanted, path=key, schema_path=pattern)


def _additional(validator: Any, wanted: Any, value: Any, schema: Any) -> _Faults:
    named, patterns = schema.get("properties", {}), schema.get("patternProperties", {})
    for key in value if isinstance(value, dict) else ():
        if key not in named and not any(search(pattern, key) for pattern in patterns):
            yield from validator.descend(value[key], wanted, path=key)
