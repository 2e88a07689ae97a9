"""From a row of a table, or an object of JSON or YAML, to a case."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple

from digline.cases.cells import field_from, text_of_value
from digline.cases.columns import FIELDS, IGNORED, NOTE, VARIABLE, Column, field_named, is_known_column
from digline.core.cases import LIST_FIELDS, Calibration, Case, Variables
from digline.core.ceilings import CASES
from digline.core.outputs import Message, nfc
from digline.core.phrases import Phrase, say
from digline.core.refusals import Refusal
from digline.inputs.declarations import build

_NAMES = ("id", "group", "suspended")


class _NoId(str):
    """The type of `NO_ID`, which is compared with `is`, since any text can be an id."""


NO_ID = _NoId("…")


class CaseInput(NamedTuple):
    """One row or object of a file. `number` counts the objects of a file that is no table."""

    line: int
    values: Mapping[str, Any]
    number: int = 0

    @property
    def place(self) -> Phrase:
        if self.number:
            return say("line {line}, case #{number}", line=str(self.line), number=str(self.number))
        return at_line(self.line)


@dataclass(slots=True)
class Records:
    """What a file holds, before its columns are understood. `each` can be gone through once.

    More `notes` may come meanwhile.
    """

    names: list[str]
    each: Iterator[CaseInput]
    is_table: bool
    notes: list[Phrase] = field(default_factory=list)
    is_export: bool = False


def at_line(line: int) -> Phrase:
    return say("line {line}", line=str(line))


def written_twice(key: str) -> Refusal:
    return Refusal(say("The key {key} is written twice in one object.", key=key))


def no_list(fix: Phrase) -> Refusal:
    return Refusal(say("A list of cases is expected here."), fix)


def object_records(objects: Iterator[CaseInput]) -> Records:
    """Collect all the objects, since what a key means depends on which others there are."""
    found = list(islice(objects, CASES.most(os.environ) + 1))
    CASES.require(len(found), say("The number of cases"), os.environ)
    if len(found) == 1 and is_flat(only := found[0].values) and (key := _wrapper_key(only)):
        raise no_list(say("Take the list out of {key}, so that the file holds it alone.", key=repr(key)))
    names = dict.fromkeys(key for record in found for key in record.values)
    return Records(list(names), iter(found), False)


def _wrapper_key(values: Mapping[str, Any]) -> str | None:
    for key, value in values.items():
        listed = isinstance(value, list) and value and all(isinstance(each, dict) for each in value)
        if (
            listed
            and "role" not in value[0]
            and not is_known_column(key)
            and not values.keys() & {"id", "input"}
        ):
            return key
    return None


def is_flat(values: Mapping[str, Any]) -> bool:
    """Whether an object has its variables beside its fields."""
    return not any(field_named(key, ("vars",)) for key in values)


def case_from_row(row: Mapping[str, str], columns: Mapping[str, Column]) -> Case:
    fields: dict[str, Any] = {"id": NO_ID, "vars": Variables()}
    for name, cell in row.items():
        column = columns[name]
        if column.is_variable:
            fields["vars"][column.read_as or name] = cell
        if column.role == NOTE:
            _add_note(fields, name, cell)
        elif column.role not in (VARIABLE, IGNORED):
            value = field_from(column.role, nfc(cell.strip()) if column.role in _NAMES else cell)
            if value:
                fields[column.role] = value
    return Case(**fields)


def case_from_object(values: Mapping[str, Any], columns: Mapping[str, Column]) -> Case:
    fields: dict[str, Any] = {}
    variables, flat = Variables(), is_flat(values)
    for key, value in values.items():
        column = columns.get(key) or Column(key, field_named(key, (*FIELDS, "vars")) or key, False)
        if column.is_variable and not flat:  # beside `vars` it is a slip, which `build` names
            fields[key] = value
        elif column.is_variable:
            variables[column.read_as or key] = value
            if column.role == "expected":
                fields = _answers(value) | fields
        elif column.role == NOTE:
            _add_note(fields, key, "" if value is None else text_of_value(value))
        elif column.role in fields and column.role != "also_accepted":
            raise written_twice(key)
        elif column.role != IGNORED:
            fields[column.role] = value
    if isinstance(fields.get("vars"), dict):
        variables = Variables(fields.pop("vars"))
    return case_from_json({"id": NO_ID, "vars": variables} | dict(_converted(fields)))


def _add_note(fields: dict[str, Any], column: str, text: str) -> None:
    if text.strip():
        fields.setdefault("column_notes", {})[column] = text


def case_from_json(fields: dict[str, Any]) -> Case:
    """Build a case, refusing a field that is unknown or of the wrong type."""
    if fields.get("calibration") is not None:
        fields["calibration"] = build(Calibration, fields["calibration"])
    return build(Case, with_messages(fields))


def with_messages(fields: dict[str, Any]) -> dict[str, Any]:
    """Turn each expected answer that is a list of turns into messages."""
    if "expected" in fields:
        fields["expected"] = _answer(fields["expected"])
    if isinstance(fields.get("also_accepted"), list):
        fields["also_accepted"] = [_answer(each) for each in fields["also_accepted"]]
    return fields


def _answer(value: Any) -> Any:
    if isinstance(value, list) and all(
        isinstance(t, dict) and t.keys() == {"role", "content"} for t in value
    ):
        return [build(Message, turn) for turn in value]
    return value


def _answers(value: Any) -> dict[str, Any]:
    """The fields from a key such as `answer`: a number is its text, and a list of texts offers a choice."""
    if isinstance(value, list) and all(isinstance(each, str) for each in value):
        given = [each for each in value if each.strip()]
        return {"expected": given[0], "also_accepted": given[1:] or None} if given else {}
    return {"expected": text_of_value(value) if isinstance(value, int | float) else value}


def _converted(fields: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """Read each text as a table's cell would be. What is not known is left for `build` to refuse."""
    for name, written in fields.items():
        value = written
        if name in (*_NAMES, "canary") and type(written) is int:
            value = str(written)
        if name == "suspended" and isinstance(written, bool | float):
            value = str(written).lower()
        if isinstance(value, str) and name in (*FIELDS, *LIST_FIELDS):
            # A blank that JSON spells out is meant: it can be an id, or an expected answer.
            value = value if value and name in ("id", "expected", "group") else field_from(name, value)
        if value not in (None, []) or name not in (*FIELDS, *LIST_FIELDS):
            yield name, value
