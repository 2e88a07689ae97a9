"""Checks on the tools that an agent called. A call that cannot be read is an error only if it decides."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

from digline.core.checks.base import BuiltInCheck
from digline.core.outputs import ALL_KINDS, EvaluatorInputs, OutputKind, by_nfc_keys, parse_json, same_value
from digline.core.phrases import say
from digline.core.validation import invalid, require_choice, require_text
from digline.core.verdicts import Verdict

_UNREPORTED = "the target did not report its tool calls"


@dataclass(frozen=True)
class ToolsCalled(BuiltInCheck):
    """A check that the application called exactly the `expected` tools, in that order.

    It reads a list of names from the response's `metadata["tools"]`. An empty list means that no tool was
    called. No list at all is an error. A call without a name is an error only if it would decide the verdict.

    >>> response = Response("It ships today.", metadata={"tools": ["find_order", "track_parcel"]})
    >>> check = ToolsCalled(["find_order", "track_parcel"])
    >>> check(default_mapper(response, Case("late-order"))).status
    'pass'
    """

    expected: Sequence[str]
    name: str = "tools_called"
    threshold: float = 1.0
    tolerance: float = 0.0
    accepts: frozenset[OutputKind] = ALL_KINDS

    def _validate(self) -> None:
        if isinstance(self.expected, str):
            raise invalid("ToolsCalled.expected", self.expected, say("Give a list of texts."))
        for tool in self.expected:
            require_text("ToolsCalled.expected", tool)

    def _score(self, inputs: EvaluatorInputs) -> Verdict:
        if (reported := _reported(inputs, "tools")) is None:
            return self._error(_UNREPORTED)
        called = [_tool_name(tool) for tool in reported]
        could_match = len(called) == len(self.expected) and all(
            tool is None or same_value(tool, wanted)
            for tool, wanted in zip(called, self.expected, strict=True)
        )
        if could_match and None in called:
            return self._error("a call has no name, and the verdict depends on it")
        reason = f"called {called}, expected {list(self.expected)}"
        return self._binary(could_match, reason, {"tool_calls": len(called), "called": called})


@dataclass(frozen=True)
class ToolCalledWith(BuiltInCheck):
    """A check that at least one call to `tool` had these `arguments`.

    With `match="subset"` the call may have other arguments too. It reads the response's
    `metadata["tool_calls"]`, a list of `{"tool": name, "arguments": mapping or JSON text}`. No list at all
    is an error. A call that cannot be read is an error only if it would decide the verdict.

    >>> call = {"tool": "refund", "arguments": {"order": "ORD-20417", "notify": True}}
    >>> response = Response("I have refunded it.", metadata={"tool_calls": [call]})
    >>> check = ToolCalledWith("refund", {"order": "ORD-20417"}, match="subset")
    >>> check(default_mapper(response, Case("refund"))).status
    'pass'
    """

    tool: str
    arguments: Mapping[str, Any]
    match: Literal["exact", "subset"] = "exact"
    name: str = "tool_called_with"
    threshold: float = 1.0
    tolerance: float = 0.0
    accepts: frozenset[OutputKind] = ALL_KINDS

    def _validate(self) -> None:
        require_text("ToolCalledWith.tool", self.tool)
        require_choice("ToolCalledWith.match", self.match, ("exact", "subset"))
        if not isinstance(self.arguments, Mapping) or not self.arguments:
            fix = say("Name one argument or more, or use ToolsCalled.")
            raise invalid("ToolCalledWith.arguments", self.arguments, fix)

    def _score(self, inputs: EvaluatorInputs) -> Verdict:
        if (calls := _reported(inputs, "tool_calls")) is None:
            return self._error(_UNREPORTED)
        read = [_read_call(call) for call in calls]
        named = [
            arguments for tool, arguments in read if same_value(tool, self.tool) and arguments is not None
        ]
        found = any(map(self._fits, named))
        if not found and any(
            (tool is None or same_value(tool, self.tool)) and (arguments is None or self._fits(arguments))
            for tool, arguments in read
        ):
            return self._error("a call cannot be read, and the verdict depends on it")
        metadata = {
            "arguments_matched": max(map(self._matched, named), default=0),
            "arguments_expected": len(self.arguments),
        }
        reason = f"{self.tool!r} was {'called' if found else 'not called'} with these arguments"
        return self._binary(found, reason, metadata)

    def _matched(self, given: Mapping[str, Any]) -> int:
        given, wanted = by_nfc_keys(given), by_nfc_keys(self.arguments)
        return sum(key in given and same_value(given[key], value) for key, value in wanted.items())

    def _fits(self, given: Mapping[str, Any]) -> bool:
        complete = self._matched(given) == len(self.arguments)
        return complete and (self.match == "subset" or len(given) == len(self.arguments))


def _reported(inputs: EvaluatorInputs, key: str) -> Sequence[object] | None:
    """The list that the target reported, which is empty if no call was made. None if nobody knows."""
    reported = inputs.metadata.get("response", {}).get(key)
    return reported if isinstance(reported, list | tuple) else None


def _tool_name(tool: object) -> str | None:
    return tool if isinstance(tool, str) and tool else None


def _read_call(call: object) -> tuple[str | None, Mapping[str, Any] | None]:
    if not isinstance(call, Mapping):
        return None, None
    arguments = call.get("arguments")
    if isinstance(arguments, str):
        with suppress(ValueError):
            arguments = parse_json(arguments or "{}")  # some models send "" for no arguments
    return _tool_name(call.get("tool")), arguments if isinstance(arguments, Mapping) else None
