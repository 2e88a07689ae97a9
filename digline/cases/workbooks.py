"""The rows of an XLSX workbook, as text."""

import os
import re
import warnings
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import date, datetime, time
from io import BytesIO
from itertools import islice
from typing import Any

from openpyxl.cell.text import Text
from openpyxl.reader.excel import ExcelReader
from openpyxl.utils.cell import coordinate_to_tuple
from openpyxl.utils.escape import unescape
from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS
from openpyxl.xml.functions import iterparse

from digline.cases.headers import BY_ID, BY_WIDTH, TableRow, find_header, width
from digline.cases.number_formats import as_shown
from digline.core.ceilings import CASES_FILE
from digline.core.findings.languages import language_of
from digline.core.outputs import nfc
from digline.core.phrases import Phrase, say
from digline.core.refusals import Refusal, describe

_LAST_ROW, _ROWS_FOR_A_LANGUAGE = 1_048_576, 30
# When it streams a sheet, openpyxl tells neither of merged cells nor of a formula that has no result.
_MERGED = re.compile(rb'mergeCell ref="([A-Z]{1,3}\d+):[A-Z]{1,3}(\d+)"')
_FORMULA = rb"<f\b[^<>]*(?:/>|>[^<]*</f>)"
_UNCALCULATED = re.compile(rb'<c r="(\w+)"(?![^<>]*t="str")[^<>]*>%b(?:<v ?/>|<v></v>)?</c>' % _FORMULA)
# A library that cannot calculate stores 0 or nothing, and asks the spreadsheet to calculate on opening.
_LEFT_TO_CALCULATE = re.compile(rb'fullCalcOnLoad="(?:1|true)"')
_PLACEHOLDER = re.compile(rb'<c r="(\w+)"[^<>]*>%b(?:<v ?/>|<v>(?:0|0\.0)?</v>)?</c>' % _FORMULA)


class _WorkbookReader(ExcelReader):
    def read_strings(self) -> None:
        """Read the shared strings with their escapes. openpyxl takes a typed `_x000B_` for a character."""
        package: Any = self.package
        if part := package.find(SHARED_STRINGS):
            with self.archive.open(part.PartName[1:]) as source:
                for _, node in iterparse(source):
                    if node.tag == f"{{{SHEET_MAIN_NS}}}si":
                        text: Any = Text.from_tree(node)
                        self.shared_strings.append(text.content)
                        node.clear()


def sheet_names(data: bytes) -> list[str]:
    """The names of the visible sheets."""
    with _as_refusals():
        reader = _open_workbook(data)
        reader.read_manifest()
        reader.read_workbook()
        return [sheet.name for sheet in reader.parser.sheets if sheet.state == "visible"]


def workbook_rows(
    data: bytes, name: str | None, note: Callable[[Phrase], None], locale: str = ""
) -> Iterator[TableRow]:
    """Yield the rows of the named sheet, or else of the one visible sheet that looks most like cases.

    With a `locale`, a number is read as it is shown. The sheet's own language comes before that one,
    so that a file reads the same whoever brings it.
    """
    with _as_refusals():
        reader = _open_workbook(data)
        reader.read()
        sheets = reader.wb.worksheets
        if (sheet := _choose_sheet(sheets, note) if name is None else _named(sheets, name)) is None:
            return
        markup = _member(reader.archive, sheet._worksheet_path)
        _require_calculated(markup, _member(reader.archive, reader.parser.workbook_part_name))
        rows = _rows(
            sheet,
            _merged_down(markup),
            checked=True,
            text_of=_Texts(note, locale and (_language(sheet) or locale)),
        )
    while True:
        with _as_refusals():
            batch = list(islice(rows, 1000))
        if not batch:
            return
        yield from batch


def _open_workbook(data: bytes) -> Any:
    unpacked = sum(member.file_size for member in zipfile.ZipFile(BytesIO(data)).infolist())
    CASES_FILE.require(unpacked, say("Its content, once unpacked,"), os.environ)
    return _WorkbookReader(BytesIO(data), read_only=True, data_only=True, keep_links=False)


def _named(sheets: list[Any], name: str) -> Any:
    for sheet in sheets:
        if nfc(sheet.title).strip().casefold() == nfc(name).strip().casefold():
            return sheet
    raise Refusal(
        say("There is no sheet {name}.", name=repr(name)),
        say("Choose from {choices}.", choices=[sheet.title for sheet in sheets]),
    )


def _choose_sheet(sheets: list[Any], note: Callable[[Phrase], None]) -> Any:
    visible = (sheet for sheet in sheets if sheet.sheet_state == "visible")
    headers = {sheet: found for sheet in visible if (found := find_header(_rows(sheet, {}, checked=False)))}
    # A sheet of one column with no usual name holds instructions, unless there is no other.
    tables = [sheet for sheet, its in headers.items() if its.known != BY_WIDTH or width(its.cells) > 1]
    likeliest = [sheet for sheet in tables if headers[sheet].known == BY_ID] or tables or list(headers)
    if len(likeliest) > 1:
        raise Refusal(
            say("Several sheets could hold the cases: {names}.", names=[each.title for each in likeliest]),
            say("Choose one. A command takes its name after --sheet."),
        )
    if len(tables) > 1:
        note(say("The cases were read from the sheet {name} alone.", name=repr(likeliest[0].title)))
    return next(iter(likeliest), None)


@contextmanager
def _as_refusals() -> Iterator[None]:
    """Silence openpyxl's warnings, and turn whatever it raises on a damaged file into a refusal."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except Refusal:
        raise
    except Exception as error:
        raise Refusal(
            say("This is not an XLSX workbook that can be read."),
            say("Save it again as .xlsx, with no password, or as CSV."),
            cause=describe(error),
        ) from None


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    with archive.open(name) as source:
        return source.read(archive.getinfo(name).file_size)


def _require_calculated(sheet: bytes, book: bytes) -> None:
    if formula := (_PLACEHOLDER if _LEFT_TO_CALCULATE.search(book) else _UNCALCULATED).search(sheet):
        raise Refusal(
            say("The formula in {cell} has not been calculated.", cell=formula[1].decode()),
            say("Open the file in a spreadsheet, recalculate every formula, and save it again."),
        )


def _language(sheet: Any) -> str | None:
    first = islice(_rows(sheet, {}, checked=False), _ROWS_FOR_A_LANGUAGE)
    found = language_of(" ".join(cell for _, cells in first for cell in cells))
    return found if found in ("en", "it") else None


def _merged_down(markup: bytes) -> dict[tuple[int, int], int]:
    """The last row that each merged cell covers, by its first row and column."""
    return {coordinate_to_tuple(first.decode()): int(last) for first, last in _MERGED.findall(markup)}


def _rows(
    sheet: Any,
    merged: dict[tuple[int, int], int],
    *,
    checked: bool,
    text_of: Callable[[Any], str] | None = None,
) -> Iterator[TableRow]:
    sheet.reset_dimensions()  # some programs state a range that is too small
    carried: dict[int, tuple[int, str]] = {}
    for line, cells in enumerate(sheet.iter_rows(), start=1):
        if line > _LAST_ROW:
            raise ValueError("a row is beyond the last that a sheet can have")
        texts = {}
        for cell in (cell for cell in cells if cell.value is not None):
            if checked and cell.data_type == "e":
                raise Refusal(
                    say("The cell {cell} holds the error {error}.", cell=cell.coordinate, error=cell.value),
                    say("Correct the formula, or write the value."),
                )
            texts[cell.column] = (text_of or _text)(cell)
            if last := merged.get((line, cell.column)):
                carried[cell.column] = (last, texts[cell.column])
        if texts:
            texts |= {column: text for column, (last, text) in carried.items() if line <= last}
            # One blank more: a row that ends early is whole in a sheet, though it may not be in a CSV.
            yield line, [texts.get(column, "") for column in range(1, max(texts) + 2)]


class _Texts:
    """Reads cells, with one note for each column whose numbers or dates have a format."""

    def __init__(self, note: Callable[[Phrase], None], locale: str) -> None:
        self._note, self._locale, self._noted = note, locale, set[tuple[int, bool]]()

    def __call__(self, cell: Any) -> str:
        text, shape = _text(cell), cell.number_format or "General"
        if cell.data_type not in ("n", "d") or (text.isdigit() and re.fullmatch("General|0+|@", shape)):
            return text
        if shape in ("General", "@"):  # it may be an input that the application reads as a number
            return text
        is_number = cell.data_type == "n" and isinstance(cell.value, int | float)
        shown = as_shown(cell.value, shape, self._locale) if self._locale and is_number else None
        if (key := (cell.column, shown is None)) not in self._noted:
            self._noted.add(key)
            self._note(_format_note(cell.coordinate, text, shown))
        return shown or text


def _format_note(cell: str, text: str, shown: str | None) -> Phrase:
    if shown:
        return say(
            "The cell {cell} is read as {text}. So are others like it.",
            cell=cell,
            text=repr(shown),
        )
    return say(
        "The cell {cell} is read as {text}, without its format. So are others like it. "
        "To keep one as you see it, type an apostrophe before it.",
        cell=cell,
        text=repr(text),
    )


def _text(cell: Any) -> str:
    match value := cell.value:
        case bool():
            return str(value).upper()
        case int() | float():
            digits = str(int(value)) if value == int(value) else f"{value:.15g}"
            padded = re.fullmatch("0+", cell.number_format or "")  # the format that shows 7 as 007
            return digits.zfill(len(padded[0])) if padded and digits.isdigit() else digits
        case datetime():
            return value.isoformat(" ").removesuffix(" 00:00:00")
        case date() | time():
            return value.isoformat()
    # An escape stands for one unit of UTF-16, so an emoji can take two.
    text = unescape(str(value)).encode("utf-16", "surrogatepass").decode("utf-16")
    return re.sub(r"\r\n?", "\n", text)
