"""Checks on the value or the shape of a whole answer."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal
from unicodedata import normalize

from digline.core.ceilings import DEEPEST, require_shallow
from digline.core.checks.base import BuiltInCheck, OverLimit
from digline.core.outputs import (
    ALL_KINDS,
    TEXT_ONLY,
    TEXT_OR_STRUCTURED,
    EvaluatorInputs,
    OutputKind,
    by_nfc_keys,
    output_kind,
    parse_json,
    same_value,
)
from digline.core.refusals import Refusal
from digline.core.validation import require_choice
from digline.core.verdicts import Verdict


@dataclass(frozen=True)
class Equals(BuiltInCheck):
    """A check that the answer equals the case's `expected` value, or one of its `also_accepted`.

    It compares text, mappings or messages. Case and whitespace count, and text is compared in Unicode NFC.
    The verdict is an error if the case has no `expected`, or if the two are of different kinds.

    >>> Equals()(EvaluatorInputs({"intent": "refund"}, expected={"intent": "refund"})).status
    'pass'
    >>> Equals()(EvaluatorInputs("refund", expected={"intent": "refund"})).status
    'error'
    """

    name: str = "equals"
    threshold: float = 1.0
    tolerance: float = 0.0
    accepts: frozenset[OutputKind] = ALL_KINDS

    def _score(self, inputs: EvaluatorInputs) -> Verdict:
        if not (right := inputs.right_answers):
            return self._error("the case has no expected answer")
        if (got := output_kind(inputs.output)) not in map(output_kind, right):
            wanted = output_kind(right[0]) or type(right[0]).__name__
            return self._error(f"the answer is {got}, and the expected one is {wanted}")
        same = any(same_value(inputs.output, each) for each in right)
        return self._binary(same, f"the answer {'equals' if same else 'differs from'} the expected one")


@dataclass(frozen=True)
class IsJson(BuiltInCheck):
    """A check that the whole of a text answer is valid JSON.

    Set `top_level` to require an object or an array. JSON inside prose or a Markdown fence fails, as do
    `NaN` and `Infinity`. Nesting of more than 200 levels is an error.

    >>> check = IsJson(top_level="object")
    >>> check(EvaluatorInputs('{"intent": "refund"}')).status
    'pass'
    >>> check(EvaluatorInputs('Here it is: {"intent": "refund"}')).status
    'fail'
    """

    top_level: Literal["any", "object", "array"] = "any"
    name: str = "is_json"
    threshold: float = 1.0
    tolerance: float = 0.0
    accepts: frozenset[OutputKind] = TEXT_ONLY

    def _validate(self) -> None:
        require_choice("IsJson.top_level", self.top_level, ("any", "object", "array"))

    def _score(self, inputs: EvaluatorInputs) -> Verdict:
        try:
            value = _parsed(str(inputs.output))
        except ValueError as error:
            return self._binary(False, f"the answer is not JSON: {error}", {"json_kind": "invalid"})
        kind = "object" if isinstance(value, dict) else "array" if isinstance(value, list) else "scalar"
        return self._binary(
            self.top_level in ("any", kind), f"the answer is a JSON {kind}", {"json_kind": kind}
        )


@dataclass(frozen=True)
class JsonSchema(BuiltInCheck):
    """A check that the answer, as JSON text or a mapping, fits a JSON Schema.

    The draft is the one that `$schema` names, from 4 on, or else 2020-12. Patterns are ECMAScript's, and
    `format` is checked. Text and keys are compared in Unicode NFC.

    Text that is not JSON is an error, not a failure: add `IsJson` to fail on it. In a run, a remote `$ref`
    is an error too, and is never fetched. So is nesting of more than 200 levels, or a pattern that takes
    more than 2 seconds.

    >>> check = JsonSchema({"type": "object", "required": ["intent"]})
    >>> check(EvaluatorInputs('{"intent": "refund"}')).status
    'pass'
    >>> check(EvaluatorInputs({"topic": "refund"})).status
    'fail'
    """

    schema: Mapping[str, Any]
    name: str = "json_schema"
    threshold: float = 1.0
    tolerance: float = 0.0
    accepts: frozenset[OutputKind] = TEXT_OR_STRUCTURED

    def _validate(self) -> None:
        from digline.core.checks.json_schema import require_schema

        require_schema(as_json_data(self.schema))

    @cached_property
    def _validator(self) -> Any:
        from digline.core.checks.json_schema import validator_of

        return validator_of(as_json_data(self.schema))

    def _score(self, inputs: EvaluatorInputs) -> Verdict:
        try:
            value = as_json_data(_parsed(inputs.output) if isinstance(inputs.output, str) else inputs.output)
        except ValueError as error:
            return self._error(f"the answer is not JSON: {error}")
        if (fault := next(self._validator.iter_errors(value), None)) is None:
            return self._binary(True, "the answer fits the schema")
        return self._binary(
            False, f"the answer breaks the schema at /{'/'.join(map(str, fault.schema_path))}"
        )


def _parsed(text: str) -> Any:
    try:
        require_shallow(value := parse_json(text))
    except (RecursionError, Refusal):
        raise OverLimit(f"the answer's nesting is over {DEEPEST} levels") from None
    return value


def as_json_data(value: Any) -> Any:
    """Convert to `dict`, `list` and NFC text: the validator knows no other container or spelling."""
    if isinstance(value, str):
        return normalize("NFC", value)  # not `nfc`, which would spell an enum by its name
    if isinstance(value, Mapping):
        return {key: as_json_data(item) for key, item in by_nfc_keys(value).items()}
    return [as_json_data(item) for item in value] if isinstance(value, list | tuple) else value
