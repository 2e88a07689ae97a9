"""Cases written in YAML. Every scalar stays text, so that `no` and `007` are what was typed."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import takewhile
from typing import Any

import yaml

from digline.cases.records import CaseInput, at_line, no_list, written_twice
from digline.core.cases import LIST_FIELDS
from digline.core.ceilings import ALIASES, DEEPEST, require_shallow, too_deep
from digline.core.phrases import Phrase, say
from digline.core.refusals import Refusal
from digline.inputs.declarations import as_table, placed

_NODE = 16  # what a node counts for beside its text, so that empty ones add up too
_UNSET = ("", "~", "null", "Null", "NULL")
_SLIPS = {
    "^ *```": say("Remove the lines of backticks around it."),
    "^ *\t": say("Indent with spaces, and not with tabs."),
    "^[ -]*(\\w+:)?\xa0": say("Replace the no-break space there with a plain one."),
}


def yaml_records(text: str) -> Iterator[CaseInput]:
    """Parse each YAML document as a list of cases, or as one case."""
    reader = _YamlReader(text)
    try:
        yield from reader.records()
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        line, cause = mark.line + 1 if mark else reader.line, getattr(error, "problem", str(error))
        refusal = Refusal(say("This is not valid YAML."), _slip(text, line), cause=cause)
        raise placed(refusal, at_line(line)) from None
    except Refusal as refusal:
        refusal.fix = _slip(text, reader.line) or refusal.fix
        raise placed(refusal, at_line(reader.line)) from None


def _slip(text: str, line: int) -> Phrase | None:
    """The fix for what was pasted or typed there unseen. The parser may notice it a line late."""
    near = "\n".join(text.split("\n", line)[max(line - 2, 0) : line])
    return next((fix for pattern, fix in _SLIPS.items() if re.search(pattern, near, re.MULTILINE)), None)


class _YamlReader:
    """Builds values from the parser's events: the library's own loader has no limit on depth or aliases."""

    def __init__(self, text: str) -> None:
        self.line = 1
        self._events: Iterator[Any] = yaml.parse(text, yaml.CBaseLoader)
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._size = self._repeated = self._count = 0

    def records(self) -> Iterator[CaseInput]:
        for event in self._events:
            if isinstance(event, yaml.SequenceStartEvent):
                yield from map(self._record, self._until(yaml.SequenceEndEvent))
            elif isinstance(event, yaml.MappingStartEvent):
                yield self._record(event)
            elif isinstance(event, yaml.ScalarEvent) and event.value:
                raise no_list(say("Begin each case with a dash, as in: - question: …"))

    def _record(self, event: Any) -> CaseInput:
        self._count += 1
        line, values = event.start_mark.line + 1, as_table(self._value(event, 0))
        require_shallow(values)  # aliases can nest deeper than the text does
        return CaseInput(line, _typed(values), self._count)

    def _until(self, end: type) -> Iterator[Any]:
        return takewhile(lambda event: not isinstance(event, end), self._events)

    def _value(self, event: Any, depth: int) -> Any:
        self.line, before = event.start_mark.line + 1, self._size
        if depth > DEEPEST:
            raise too_deep()
        if isinstance(event, yaml.AliasEvent):
            return self._alias(str(event.anchor))
        self._size += _NODE
        value: Any
        if isinstance(event, yaml.ScalarEvent):
            value, self._size = event.value, self._size + len(event.value)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self._value(each, depth + 1) for each in self._until(yaml.SequenceEndEvent)]
        else:
            value = self._mapping(depth + 1)
        if event.anchor:
            self._anchors[event.anchor] = value, self._size - before
        return value

    def _mapping(self, depth: int) -> dict[str, Any]:
        own: dict[str, Any] = {}
        for event in self._until(yaml.MappingEndEvent):
            if not isinstance(key := self._value(event, depth), str):
                fix = say("Put a text that begins with a bracket or a brace between quotes.")
                raise Refusal(say("A key must be text."), fix)
            if key in own:
                raise written_twice(key)
            own[key] = self._value(next(self._events), depth)
        merged = own.pop("<<", [])
        for other in merged if isinstance(merged, list) else [merged]:
            own |= {key: value for key, value in as_table(other).items() if key not in own}
        return own

    def _alias(self, anchor: str) -> Any:
        if anchor not in self._anchors:
            fix = say("Put a text that begins with an asterisk between quotes.")
            raise Refusal(say("No anchor {name} comes before this alias.", name=repr(anchor)), fix)
        value, size = self._anchors[anchor]
        self._size, self._repeated = self._size + size, self._repeated + size
        ALIASES.require(self._repeated, say("What the aliases repeat"), os.environ)
        return value


def _typed(values: dict[str, Any]) -> dict[str, Any]:
    """Convert the few fields that cannot be text."""
    for name in ("vars", "metadata", "calibration", "label", "group", "context", *LIST_FIELDS):
        if values.get(name) in _UNSET:
            del values[name]
    if isinstance(calibration := values.get("calibration"), dict):
        with suppress(KeyError, TypeError, ValueError):  # refused with its name, when the case is built
            values["calibration"] = calibration | {end: float(calibration[end]) for end in ("low", "high")}
    return values
