"""The rows of a CSV or TSV file."""

import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

from digline.cases.headers import BY_ID, BY_NAMES, ROWS_SEARCHED, TableRow, find_header
from digline.cases.records import at_line
from digline.core.phrases import say
from digline.core.refusals import Refusal
from digline.inputs.declarations import placed

_SEPARATORS = ",;\t|"
_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_DECLARED = re.compile(r'"?sep=([^\w "\n])', re.IGNORECASE)


def csv_rows(text: str, *, usual: str) -> Iterator[TableRow]:
    """Parse the rows. The separator is the one that a `sep=` line declares, or else the header's."""
    # The setting is the whole process's, so it is only ever raised.
    csv.field_size_limit(max(csv.field_size_limit(), min(len(text), 2**31 - 1)))
    declared, first_line = _DECLARED.match(text), text.partition("\n")[0]
    headers = {mark: _header(text, mark) for mark in (declared[1] if declared else usual + _SEPARATORS)}
    separator = min(headers, key=lambda mark: headers[mark][0])
    # Where the header has a space after each separator, that space is layout, and no part of a cell.
    spaced = any(cell.startswith(" ") for cell in headers[separator][1][1:])
    rows = _rows(text, delimiter=separator, skipinitialspace=spaced, strict=True)
    return (row for row in rows if separator.join(row[1]) != first_line) if declared else rows


def _header(text: str, separator: str) -> tuple[tuple[int, ...], Sequence[str]]:
    """The header that this separator gives, after its rank: the lowest is the likeliest."""
    rows: list[TableRow] = []
    with suppress(Refusal):
        filled = (row for row in _rows(text[:1_000_000], delimiter=separator) if any(row[1]))
        rows += ((line, [c.replace('"', "") for c in cells]) for line, cells in islice(filled, ROWS_SEARCHED))
    if (header := find_header(rows)) is None:
        return (4,), ()
    columns = len(header.cells)
    if header.known == BY_ID or (header.known == BY_NAMES and columns > 1):
        # The earliest, and then the widest: with a wrong separator, a cell further down can pass for one.
        return (0, header.line, header.known, -columns), header.cells
    alike = sum(len(cells) == columns for _, cells in rows)
    kind = 1 if header.known == BY_NAMES else 2 if columns > 1 else 3
    return (kind, -alike, header.line, -columns), header.cells


def _rows(text: str, **dialect: Any) -> Iterator[TableRow]:
    reader = csv.reader((line[0] for line in _LINE.finditer(text)), **dialect)
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        message = say("A quotation mark is not closed, or is out of place.")
        fix = say('Put the whole cell between double quotes, and write each one inside it twice: "".')
        raise placed(Refusal(message, fix, cause=str(error)), at_line(line)) from None
