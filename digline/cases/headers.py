"""Finding the row of a table that names its columns, below any titles."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import dropwhile, islice
from typing import NamedTuple

from digline.cases.columns import field_named, is_known_column

TableRow = tuple[int, Sequence[str]]

ROWS_SEARCHED = 100
# How a header was known, the surest first.
BY_ID, BY_NAMES, BY_WIDTH = range(3)


class TableHeader(NamedTuple):
    known: int
    line: int
    cells: Sequence[str]


def find_header(rows: Iterable[TableRow]) -> TableHeader | None:
    """Find the row that names the columns, among the first rows that are not blank."""
    first = list(islice((row for row in rows if width(row[1])), ROWS_SEARCHED))
    first = first[1:] if first and first[0][1][0].startswith("```") else first
    if not first:
        return None
    by_width = _first_of_full_width(first)
    with_id = next((row for row in first if any(field_named(cell) == "id" for cell in row[1])), None)
    # Further down, one usual name may be a cell of a case, as `id` is in a column of languages.
    named = next((row for row in first if _known_columns(row) > (row[0] > by_width[0])), None)
    if with_id and not (named and named[0] < with_id[0] and _is_header_of(named, with_id)):
        return TableHeader(BY_ID, *with_id)
    return TableHeader(BY_NAMES, *named) if named else TableHeader(BY_WIDTH, *by_width)


def width(cells: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _first_of_full_width(rows: list[TableRow]) -> TableRow:
    """The first row that is as wide as most. A title is narrower, and a stray cell sets no width."""
    widths = Counter(width(cells) for _, cells in rows)
    commonest = max(widths, key=lambda each: (widths[each], -each))
    first, *below = dropwhile(lambda row: width(row[1]) < max(commonest, min(2, max(widths))), rows)
    return below[0] if _is_a_title(first, below) else first


def _is_a_title(row: TableRow, below: Sequence[TableRow]) -> bool:
    """Whether the next row names columns that this one leaves blank, and that the rest use."""
    own, *others = ({n for n, cell in enumerate(cells) if cell.strip()} for _, cells in (row, *below))
    used = set[int]().union(*others[1:])
    return len(own) == 2 and not _known_columns(row) and bool(used - own) and used <= others[0]


def _known_columns(row: TableRow) -> int:
    return sum(map(is_known_column, row[1]))


def _is_header_of(above: TableRow, with_id: TableRow) -> bool:
    return _known_columns(with_id) == 1 and width(above[1]) >= max(2, width(with_id[1]))
