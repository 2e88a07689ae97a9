"""Cases written as the rows of a table, whether it came from text or from a workbook."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice, zip_longest
from typing import Any

from digline.core.cases import Case
from digline.core.outputs import nfc
from digline.core.phrases import Phrase, say
from digline.core.refusals import Refusal
from digline.core.validation import invalid
from digline.inputs.declarations import located, placed

Row = tuple[int, Sequence[str]]

FIELDS = ("id", "expected", "label", "group", "context", "suspended", "canary")
_ROWS_SEARCHED = 100

# As a spreadsheet in English or Italian writes them, and as people tick a column.
_YES = {"true", "yes", "1", "x", "y", "s", "t", "vero", "sì", "si"}
_NO = {"false", "no", "0", "", "falso", "n", "f", "-", "–", "n/a", "na", "none", "null"}
_TOTALS = {"total", "totals", "grand total", "totale", "totali", "totale complessivo"}


def find_header(rows: Iterable[Row]) -> Row | None:
    """The first row that names `id`. Titles and notes above it are passed over."""
    return next((row for row in islice(rows, _ROWS_SEARCHED) if "id" in map(_name, row[1])), None)


def cases_in_table(rows: Iterator[Row]) -> Iterator[tuple[int, Case]]:
    filled = (row for row in rows if any(map(str.strip, row[1])))
    if (header := find_header(filled)) is None:
        raise Refusal(say("No column is named id."), say("Put the names of the columns above the cases."))
    with located(at_line(header[0])):
        columns = _columns(header[1])
    for line, cells in filled:
        try:
            if not _repeats_header(columns, cells):
                yield line, _case(_by_column(columns, cells))
        except Refusal as refusal:
            raise placed(refusal, at_line(line)) from None


def at_line(line: int) -> Phrase:
    return say("line {line}", line=str(line))


def _name(cell: str) -> str:
    """A field of the case however it is spaced or capitalised, and otherwise a variable as it is written."""
    folded = "".join(cell.split()).casefold()
    return folded if folded in FIELDS else nfc(cell.strip())


def _columns(header: Sequence[str]) -> list[str]:
    columns, seen = [_name(cell) for cell in header], set()
    for name in filter(None, columns):
        if name in seen:
            message = say("The column {name} is there twice.", name=repr(name))
            raise Refusal(message, say("Rename or remove one of them."))
        seen.add(name)
    return columns


def _repeats_header(columns: list[str], cells: Sequence[str]) -> bool:
    """A table that was joined from several has the header of each."""
    if not any(cell.strip().casefold() == "id" for cell in cells):
        return False
    names = [_name(cell) for cell in cells]
    if all(name == column for name, column in zip_longest(names, columns, fillvalue="")):
        return True
    these, first = set(names) - {""}, set(columns) - {""}
    if len(these) > 1 and (these <= first or these >= first):
        raise Refusal(
            say("This is a second header, whose columns differ from the first."),
            say("Give every part of the table the same columns, in the same order."),
        )
    return False


def _by_column(columns: list[str], cells: Sequence[str]) -> dict[str, str]:
    row = {}
    for number, (name, cell) in enumerate(zip_longest(columns, cells, fillvalue=""), start=1):
        if name:
            row[name] = cell
        elif cell.strip():
            raise Refusal(
                say("Cell {number} has a value, but the header names no such column.", number=number),
                say("Name the column. If a text holds the separator, put it between double quotes."),
            )
    _require_a_case(row, len(cells))
    return row


def _require_a_case(row: dict[str, str], cells: int) -> None:
    """Refuses what else a table may have among its rows."""
    first = row["id"].strip(": ").casefold()
    if first.startswith("```"):
        raise Refusal(
            say("This table was pasted as a block of code."), say("Remove the lines of backticks around it.")
        )
    # A spreadsheet pads a note with empty cells. A short id among them is a case with empty variables.
    is_note = len(row["id"].split()) > 2 and sum(bool(cell.strip()) for cell in row.values()) == 1
    if (cells == 1 or is_note) and row.keys() - FIELDS:
        raise Refusal(
            say("This row has one cell, where the header has {n}.", n=len(row)),
            say("Remove it if it is a note. Otherwise separate its cells as the header does."),
        )
    if first in _TOTALS:
        others = "".join(cell for name, cell in row.items() if name != "id")
        if not any(map(str.isalpha, others)):
            raise Refusal(say("This looks like a row of totals."), say("Remove it, or give it another id."))


def _case(row: dict[str, str]) -> Case:
    written = {name: cell for name in FIELDS if name in row and (cell := row.pop(name)).strip()}
    if "id" not in written:
        raise Refusal(say("This row has no id."), say("Give each case an id of its own."))
    fields: dict[str, Any] = {name: nfc(cell.strip()) for name, cell in written.items()}
    if "expected" in written:
        fields["expected"] = written["expected"]
    if "context" in written:
        fields["context"] = _texts(written["context"])
    if "label" in fields:
        fields["label"] = fields["label"].casefold()
    if fields.get("suspended", "").casefold() in _NO:
        fields["suspended"] = None
    if (canary := fields.get("canary", "").casefold()) not in _YES and canary not in _NO:
        raise invalid("canary", fields["canary"], say("Choose from {choices}.", choices="true, false"))
    fields["canary"] = canary in _YES
    return Case(vars=row, **fields)


def _texts(cell: str) -> list[str]:
    """One text, unless the cell is a JSON list of several."""
    with suppress(ValueError, RecursionError):
        if isinstance(texts := json.loads(cell), list) and all(isinstance(text, str) for text in texts):
            return texts
    return [cell]
