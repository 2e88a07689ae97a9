"""The value of a field from the text of a cell, and back again."""

import ast
import json
import re
import warnings
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from digline.cases.columns import is_answer, list_named
from digline.core.cases import LIST_FIELDS, Case
from digline.core.ceilings import require_shallow
from digline.core.identity import canonical
from digline.core.outputs import nfc, parse_json
from digline.core.phrases import say
from digline.core.validation import invalid

BYTE_ORDER_MARK = "\ufeff"  # without it, Excel does not read a CSV file as UTF-8

# As a spreadsheet in English or Italian writes them, and as people tick a column.
_YES = {"true", "yes", "1", "1.0", "x", "y", "s", "t", "vero", "sì", "si"}
_NO = {"false", "no", "0", "0.0", "0,0", "", "falso", "n", "f", "-", "–", "n/a", "na", "none", "null", "~"}
_IN_USE = {"active", "enabled", "ok", "attivo", "attiva"}
_NUMBER = re.compile(r"\s*\d+([.,]\d+)?\s*")
# As pandas writes a list of texts, and numpy one without commas.
_QUOTED = r"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+\""""
_PYTHON_LIST = re.compile(rf"\s*\[\s*+(?:(?:{_QUOTED})\s*+,?\s*+)++\]\s*")
# A spreadsheet that splits at semicolons starts a new cell after each, and a new row after each line.
_CELL_START, _FORMULA = r"(?:^|(?<=[;\n]))", r"""(?='*[^\S\n]*(?:"[^\S\n]*)*[=+@-])"""
_UNGUARDED, _GUARDED = re.compile(_CELL_START + _FORMULA), re.compile(f"{_CELL_START}'{_FORMULA}")


def field_from(field: str, cell: str) -> Any:
    """Parse a cell as the value of a field. None where it leaves the field unset."""
    word = cell.strip().casefold()
    if not word or (field == "suspended" and (word in _NO or word in _IN_USE)):
        return None
    if field == "canary":
        if word not in _YES and word not in _NO:
            raise invalid("canary", cell, say("Choose from {choices}.", choices="true, false"))
        return word in _YES
    if field == "context":
        return listed if (listed := _written_list(cell, field)) is not None else [cell]
    if field in LIST_FIELDS:
        return _items(cell, field)
    return word if field == "label" else cell


def cell_of(field: str, value: Any) -> str:
    """Format a field's value as a cell. For a variable, `field` is empty."""
    if field == "canary":
        return "true" if value else ""
    if field == "context" or field in LIST_FIELDS:
        lines = "\n".join(map(text_of_value, value))
        plain = (
            "\r" not in lines
            and BYTE_ORDER_MARK not in lines
            and (field_from(field, lines) or []) == list(value)
        )
        return lines if plain else text_of_value(value)
    return "" if value is None else text_of_value(value)


def as_read(cell: str) -> str:
    """Normalise line ends and drop byte-order marks, as a table or a browser's form does to a text."""
    return re.sub(r"\r\n?", "\n", cell).replace(BYTE_ORDER_MARK, "")


def as_seen(cell: str) -> str:
    """A difference that nobody can see in a sheet comes from pasting or saving, and is no edit."""
    return nfc(as_read(cell)).replace("\xa0", " ").strip()


def mirrors(case: Case, variable: str) -> bool:
    """Whether this variable is only the column from which a field was read."""
    cell = cell_of("", case.vars.get(variable))
    if field := list_named(variable):
        return (field_from(field, cell) or []) == list(getattr(case, field))
    return is_answer(variable) and (field_from("expected", cell) or "") == cell_of("", case.expected)


def text_of_value(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(canonical(value, exact=True), ensure_ascii=False)


def value_like(earlier: object, text: str) -> Any:
    """Parse an edited text as JSON if the earlier value was not text, and if it is valid JSON."""
    if earlier is not None and not isinstance(earlier, str):
        with suppress(ValueError, RecursionError):
            require_shallow(value := parse_json(text))
            return value
    return text


def guarded(text: str) -> str:
    """Put an apostrophe wherever a spreadsheet that opens a CSV file could see a formula."""
    return _UNGUARDED.sub("'", text)


def unguarded(text: str) -> str:
    return _GUARDED.sub("", text)


def _items(cell: str, field: str) -> Sequence[Any]:
    if field == "turns" and _NUMBER.fullmatch(cell):  # a count of turns, which is only a variable
        return []
    if (listed := _written_list(cell, field)) is not None:
        return listed
    return [item for line in cell.split("\n") if (item := line.strip())]


def _written_list(cell: str, field: str) -> list[Any] | None:
    kinds = (str, dict, list) if field == "also_accepted" else (str,)
    if cell.lstrip().startswith("["):
        with suppress(ValueError, RecursionError):
            require_shallow(items := parse_json(cell))
            if all(isinstance(item, kinds) for item in items):
                return [item for item in items if item or field == "context"]
        if _PYTHON_LIST.fullmatch(cell):
            with suppress(SyntaxError, ValueError), warnings.catch_warnings(action="ignore"):
                return [item for each in re.findall(_QUOTED, cell) if (item := ast.literal_eval(each))]
    return None
