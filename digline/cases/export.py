"""Writing cases to a file that reads back as the same cases."""

import csv
import io
import json
from collections.abc import Iterable, Sequence
from dataclasses import fields
from itertools import chain
from typing import Any

from digline.cases.cells import BYTE_ORDER_MARK, as_read, cell_of, guarded, mirrors
from digline.cases.columns import FIELDS, field_named, is_answer, list_named
from digline.cases.stored_form import case_to_json
from digline.cases.tables import EXPORTED
from digline.cases.xlsx import within_a_cell, workbook
from digline.core.cases import Case
from digline.core.outputs import nfc
from digline.core.phrases import say
from digline.core.refusals import Refusal
from digline.core.validation import has_lone_surrogate, require_choice

ENDINGS = (".xlsx", ".csv", ".json", ".jsonl")
_ONLY_IF_SET = ("metadata", "calibration", "column_notes")


def write_case_file(cases: Sequence[Case], ending: str) -> bytes:
    require_choice("--out", ending, ENDINGS)
    if ending in (".json", ".jsonl"):
        lines = [json.dumps(_with_unset_fields(case), ensure_ascii=False) for case in cases]
        text = "[\n" + ",\n".join(lines) + "\n]\n" if ending == ".json" else "\n".join(lines) + "\n"
        return text.encode(errors="backslashreplace")
    variables = list(filter(fits_a_table, dict.fromkeys(name for case in cases for name in case.vars)))
    # One column for the answer, where people had one: of two, they would correct either.
    answers = [name for name in variables if is_answer(name)]
    one = len(answers) == 1 and all(answers[0] not in dict(c.vars) or mirrors(c, answers[0]) for c in cases)
    notes = dict.fromkeys(name for case in cases for name in case.column_notes if name not in variables)
    header = ["id", *variables, *filter(fits_a_table, notes), *([] if one else ["expected"]), *EXPORTED]
    meant = ["expected" if one and name in answers else name for name in header]
    rows = (_row(case, meant, ending) for case in cases)
    if ending == ".xlsx":
        return workbook(header, rows, texts=len(header))
    writer = csv.writer(file := io.StringIO(), quoting=csv.QUOTE_ALL)
    writer.writerows([guarded(as_read(cell)) for cell in row] for row in chain([header], rows))
    return (BYTE_ORDER_MARK + file.getvalue()).encode()


def blank_workbook(inputs: Iterable[str], mirrored: Iterable[str] = ()) -> bytes:
    """An empty sheet to fill in. It has no column of ids, since they are derived."""
    names, answers = list(filter(fits_a_table, inputs)), list(filter(is_answer, mirrored))
    expected = answers if len(answers) == 1 and not any(map(is_answer, names)) else ["expected"]
    header = [*names, *expected, "must_say", "must_not_say", "also_accepted", "group"]
    return workbook(header, [], texts=len(header))


def fits_a_table(variable: str) -> bool:
    """Whether a column of this name would be read as this variable, and as no field."""
    plain = variable == nfc(variable.strip()) and variable.isprintable()
    return bool(variable) and plain and not (field_named(variable) or list_named(variable))


def _with_unset_fields(case: Case) -> dict[str, Any]:
    """The case as JSON with every field, since an import leaves alone those that a file omits."""
    unset = {each.name: getattr(case, each.name) for each in fields(case) if each.name not in _ONLY_IF_SET}
    return unset | case_to_json(case)


def _row(case: Case, header: Sequence[str], ending: str) -> list[str]:
    own = {**case.column_notes, **case.vars}
    row = [
        cell_of(name, getattr(case, name))
        if name in FIELDS or name in EXPORTED
        else cell_of("", own.get(name))
        for name in header
    ]
    too_long = ending == ".xlsx" and any(within_a_cell(cell) != cell for cell in row)
    if too_long or case.id != as_read(nfc(case.id.strip())) or any(map(has_lone_surrogate, row)):
        raise Refusal(
            say("The case {id} has a text that a cell cannot hold whole.", id=repr(case.id)),
            say("Export the cases as JSON."),
        )
    return row
