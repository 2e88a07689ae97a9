"""Cases written as the rows of a table, whether it came from text or from a workbook."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice, zip_longest

from digline.cases.cells import unguarded
from digline.cases.columns import FIELDS, field_named
from digline.cases.headers import BY_ID, BY_WIDTH, ROWS_SEARCHED, TableHeader, TableRow, find_header, width
from digline.cases.records import CaseInput, Records, at_line
from digline.core.cases import LIST_FIELDS
from digline.core.outputs import nfc
from digline.core.phrases import Phrase, say
from digline.core.refusals import Refusal
from digline.inputs.declarations import located, placed

# An export ends in these columns. Its rows are all cases, and in CSV its formulas are guarded.
EXPORTED = (*LIST_FIELDS, "context", "group", "label", "suspended", "canary")
_TOTALS = {"total", "totals", "grand total", "totale", "totali", "totale complessivo"}


def table_records(rows: Iterator[TableRow], *, is_text: bool, header_line: int = 0) -> Records:
    """`header_line` is a person's choice."""
    filled = (row for row in rows if width(row[1]))
    first = list(islice(filled, ROWS_SEARCHED))
    chosen = next((TableHeader(BY_ID, *row) for row in first if row[0] == header_line), None)
    if (header := chosen or find_header(first)) is None:
        raise Refusal(say("This table is empty."))
    with located(at_line(header.line)):
        columns = _columns(header.cells)
    names, below = [name for name in columns if name], (row for row in first if row[0] > header.line)
    exported = tuple(names[-len(EXPORTED) :]) == EXPORTED
    rows = chain(below, filled)
    if exported and is_text:
        columns, names = [unguarded(name) for name in columns], [unguarded(name) for name in names]
        rows = ((line, [unguarded(cell) for cell in cells]) for line, cells in rows)
    notes = [] if chosen else _header_notes(header, first)
    return Records(
        names, _records(columns, rows, trusted=exported), True, notes, is_export=set(names) >= set(EXPORTED)
    )


def _header_notes(header: TableHeader, first: list[TableRow]) -> list[Phrase]:
    """Note the header's line where a case may have been taken for a title, or for the header."""
    above = [width(cells) for line, cells in first if line < header.line]
    if header.known == BY_WIDTH or (above and (header.known != BY_ID or max(above) >= width(header.cells))):
        return [say("The names of the columns were read from line {line}.", line=str(header.line))]
    return []


def _records(columns: list[str], rows: Iterator[TableRow], *, trusted: bool) -> Iterator[CaseInput]:
    for line, cells in rows:
        try:
            if not _repeats_header(columns, cells, exactly=trusted):
                row = _by_column(columns, cells)
                if not trusted:
                    _require_a_case(row, len(cells))
                yield CaseInput(line, row)
        except Refusal as refusal:
            raise placed(refusal, at_line(line)) from None


def column_name(cell: str) -> str:
    """The name of a column: a field, however it is spaced or capitalised, or else as it is written."""
    return field_named(cell) or nfc(cell.strip())


def _columns(header: Sequence[str]) -> list[str]:
    columns, seen = [column_name(cell) for cell in header], set()
    for name in filter(None, columns):
        if name in seen:
            message = say("The column {name} is there twice.", name=repr(name))
            raise Refusal(message, say("Rename or remove one of them."))
        seen.add(name)
    return columns


def _repeats_header(columns: list[str], cells: Sequence[str], *, exactly: bool) -> bool:
    """Whether this row is the header again, as in a table that was joined from several."""
    key = "id" if "id" in columns else next(filter(None, columns)).casefold()
    if not any(cell.strip().casefold() == key for cell in cells):
        return False
    names = [column_name(cell) for cell in cells]
    if all(name == column for name, column in zip_longest(names, columns, fillvalue="")):
        return True
    these, first = set(names) - {""}, set(columns) - {""}
    if not exactly and len(these) > 1 and (these <= first or these >= first):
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
    return row


def _require_a_case(row: dict[str, str], cells: int) -> None:
    """Refuse a row that is a code fence, a note or a total."""
    key = "id" if "id" in row else next(iter(row))
    first = row[key].strip(": ").casefold()
    if first.startswith("```") and (key == "id" or "\n" not in first):
        raise Refusal(
            say("This table was pasted as a block of code."), say("Remove the lines of backticks around it.")
        )
    # A spreadsheet pads a note with empty cells. A short id among them is a case with empty variables.
    is_note = key == "id" and len(row["id"].split()) > 2 and width(list(row.values())) == 1
    if (cells == 1 or is_note) and len(row) > 1 and row.keys() - FIELDS:
        raise Refusal(
            say("This row has one cell, where the header has {n}.", n=len(row)),
            say("Remove it if it is a note. Otherwise separate its cells as the header does."),
        )
    if first in _TOTALS:
        others = "".join(cell for name, cell in row.items() if name != key)
        if not any(map(str.isalpha, others)):
            raise Refusal(say("This looks like a row of totals."), say("Remove it, or give it another id."))
