"""One sheet of texts and numbers, as a workbook.

openpyxl would write the sheet to a temporary file on the way, which no erasure could reach.
"""

import io
import re
import zipfile
from collections.abc import Iterable, Sequence
from xml.sax.saxutils import escape

MEDIA_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"

LONGEST_CELL = 32_767  # in units of UTF-16, of which an emoji takes two

# What XML cannot hold, and an underscore that would be read as the start of such an escape.
_ESCAPED = re.compile("[\\x00-\\x08\\x0b-\\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")
_SCHEMAS = "http://schemas.openxmlformats.org"
_MAIN, _OFFICE = f"{_SCHEMAS}/spreadsheetml/2006/main", f"{_SCHEMAS}/officeDocument/2006/relationships"
_PART = "application/vnd.openxmlformats-officedocument.spreadsheetml"


def _relations(**targets: str) -> str:
    each = (
        f'<Relationship Id="{kind}" Type="{_OFFICE}/{kind}" Target="{to}"/>' for kind, to in targets.items()
    )
    return f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">{"".join(each)}</Relationships>'


_PARTS = {
    "[Content_Types].xml": (
        f'<Types xmlns="{_SCHEMAS}/package/2006/content-types">'
        '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
        f'<Override PartName="/xl/workbook.xml" ContentType="{_PART}.sheet.main+xml"/>'
        f'<Override PartName="/xl/styles.xml" ContentType="{_PART}.styles+xml"/>'
        f'<Override PartName="/xl/worksheets/sheet1.xml" ContentType="{_PART}.worksheet+xml"/></Types>'
    ),
    "_rels/.rels": _relations(officeDocument="xl/workbook.xml"),
    "xl/_rels/workbook.xml.rels": _relations(worksheet="worksheets/sheet1.xml", styles="styles.xml"),
    # Style 1 wraps, and keeps what is typed as text. Style 2 is a header.
    "xl/styles.xml": (
        f'<styleSheet xmlns="{_MAIN}"><fonts><font/><font><b/></font></fonts>'
        '<fills><fill><patternFill patternType="none"/></fill></fills><borders><border/></borders>'
        '<cellStyleXfs><xf/></cellStyleXfs><cellXfs><xf/><xf numFmtId="49" applyNumberFormat="1" '
        'applyAlignment="1"><alignment vertical="top" wrapText="1"/></xf><xf fontId="1" applyFont="1"/>'
        '</cellXfs><cellStyles><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>'
    ),
    "xl/workbook.xml": (
        f'<workbook xmlns="{_MAIN}" xmlns:r="{_OFFICE}">'
        '<sheets><sheet name="digline" sheetId="1" r:id="worksheet"/></sheets></workbook>'
    ),
}


def workbook(header: Sequence[str], rows: Iterable[Sequence[str | float | None]], *, texts: int) -> bytes:
    """Write an XLSX file. A text is stored as one, so it never becomes a formula or loses its zeros.

    So is whatever is later typed into the first `texts` columns.
    """
    lines = "".join(f"<row>{''.join(map(_cell, row))}</row>" for row in rows)
    top = f"<row>{''.join(_cell(name, style=2) for name in header)}</row>"
    frozen = '<sheetView workbookViewId="0"><pane ySplit="1" topLeftCell="A2" state="frozen"/></sheetView>'
    columns = f'<col min="1" max="{texts}" width="32" customWidth="1" style="1"/>'
    sheet = f"<sheetViews>{frozen}</sheetViews><cols>{columns}</cols><sheetData>{top}{lines}</sheetData>"
    parts = _PARTS | {"xl/worksheets/sheet1.xml": f'<worksheet xmlns="{_MAIN}">{sheet}</worksheet>'}
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, xml in parts.items():
            archive.writestr(name, f'<?xml version="1.0" encoding="UTF-8"?>\n{xml}')
    return file.getvalue()


def within_a_cell(text: str) -> str:
    """As much of it as Excel takes."""
    if len(text) <= LONGEST_CELL // 2:
        return text
    return text.encode("utf-16-le", "replace")[: 2 * LONGEST_CELL].decode("utf-16-le", "ignore")


def _cell(value: str | float | None, style: int = 1) -> str:
    if value is None or value == "":
        return f'<c s="{style}"/>'
    if isinstance(value, str):
        text = escape(_ESCAPED.sub(lambda found: f"_x{ord(found[0]):04X}_", within_a_cell(value)))
        return f'<c s="{style}" t="inlineStr"><is><t xml:space="preserve">{text}</t></is></c>'
    return f"<c><v>{value}</v></c>"
