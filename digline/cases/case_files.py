"""Choosing the reader for a file, and what holds for every format."""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path, PurePath

from digline.cases.columns import Column, assign_roles
from digline.cases.csv_reader import csv_rows
from digline.cases.derived_ids import derived_id, is_derived, number_repeats
from digline.cases.headers import TableRow, width
from digline.cases.json_reader import json_records
from digline.cases.other_tools import translated
from digline.cases.records import (
    NO_ID,
    CaseInput,
    Records,
    at_line,
    case_from_object,
    case_from_row,
    object_records,
)
from digline.cases.tables import table_records
from digline.core.cases import Case
from digline.core.ceilings import CASES, CASES_FILE
from digline.core.phrases import Phrase, say, say_n
from digline.core.refusals import Refusal
from digline.inputs.declarations import located, placed
from digline.inputs.text_files import log_note, read_bytes, text_of

_TABLES = (".csv", ".tsv")
_JSON = (".json", ".jsonl", ".ndjson")
_YAML = (".yaml", ".yml")
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_TOP_ROWS = 20


@dataclass(frozen=True, slots=True)
class CaseFile:
    """The cases that were read from a file. `derived` has the ids that the file did not give."""

    cases: list[Case]
    derived: frozenset[str]
    columns: list[Column]
    is_table: bool
    notes: list[Phrase]


def load_cases(path: str | Path, *, sheet: str | None = None) -> list[Case]:
    r"""Read a list of cases from a CSV, TSV, XLSX, JSON, JSON Lines or YAML file.

    A column or a key that is named as a field of `Case` sets it, and any other becomes a variable. Without
    `expected`, one with a usual name such as `answer` is the expected answer too. Without `id`, each id is
    a digest of the case's inputs. `sheet` chooses in a workbook. A relative path starts from the current
    folder. Notes on how the file was understood go to the logger `digline`.

    A file that is missing, malformed or repeats an id raises `Refusal`. So does one of more than 256 MB or
    200,000 cases, unless `DIGLINE_MAX_CASES_MB` or `DIGLINE_MAX_CASES` raises the limit.

    >>> from pathlib import Path
    >>> _ = Path("cases.csv").write_text("id,question,expected\nrefund,How long does it take?,14 days\n")
    >>> [(case.id, case.vars, case.expected) for case in load_cases("cases.csv")]
    [('refund', {'question': 'How long does it take?'}, '14 days')]
    """
    path = Path(path)
    file = cases_of(open_records(read_bytes(path, CASES_FILE), str(path), sheet), str(path), {})
    for note in file.notes:
        log_note(note)
    return file.cases


def cases_of(records: Records, name: str, roles: Mapping[int, str]) -> CaseFile:
    """Build the cases from a file's records. `roles` overrides what a column is, by its number."""
    with located(name):
        columns, notes = assign_roles(records.names, roles, nested=not records.is_table)
        cases, derived = _with_ids(_cases(records, columns), is_export=records.is_export)
    repeats = number_repeats(cases, derived)
    notes = [*records.notes, *notes, *_case_notes(cases, repeats)]
    return CaseFile(cases, frozenset(cases[place].id for place in derived), columns, records.is_table, notes)


def is_workbook(data: bytes, name: str) -> bool:
    return PurePath(name).suffix.lower() in _WORKBOOKS or data.startswith(b"PK\x03\x04")


def open_records(
    data: bytes,
    name: str,
    sheet: str | None,
    header_line: int = 0,
    top: list[TableRow] | None = None,
    locale: str = "",
) -> Records:
    """`top` is given a table's first rows, so that a person can choose the header even if this fails."""
    notes: list[Phrase] = []

    def table(rows: Iterator[TableRow], is_text: bool) -> Records:
        first = list(islice(rows, _TOP_ROWS))
        if top is not None:
            top.extend(row for row in first if width(row[1]))
        return table_records(chain(first, rows), is_text=is_text, header_line=header_line)

    if is_workbook(data, name):
        from digline.cases.workbooks import workbook_rows

        with located(name):
            records = table(workbook_rows(data, sheet, notes.append, locale), False)
    elif data.startswith(b"%PDF-"):
        raise Refusal(
            say("{path} is a PDF document.", path=name), say("Use the spreadsheet that it was made from.")
        )
    elif sheet is not None:
        raise Refusal(say("{path} is not a workbook, so it has no sheets.", path=name))
    else:
        text = _as_one_file(text_of(data, name, notes.append).replace("\r\n", "\n").replace("\r", "\n"))
        if not text or text.isspace():
            raise Refusal(say("{path} is empty.", path=name))
        with located(name):
            records = _text_records(text, PurePath(name).suffix.lower(), table)
    notes += records.notes
    return translated(replace(records, notes=notes))


def _as_one_file(text: str) -> str:
    """Mend the seams of files that were joined: each leaves a mark, in mid-line if no line end came first."""
    if "\ufeff" not in text:
        return text
    text = re.sub("(?m)^\ufeff+", "", text)
    header = text.partition("\n")[0]
    return re.sub(r"(?<=[]}]) *\ufeff(?=[\[{])", "\n", text.replace(f"\ufeff{header}\n", f"\n{header}\n"))


def _text_records(text: str, suffix: str, table: Callable[[Iterator[TableRow], bool], Records]) -> Records:
    if suffix in _YAML:
        from digline.cases.yaml_reader import yaml_records

        return object_records(yaml_records(text))
    if suffix in _JSON or (suffix not in _TABLES and re.match(r"\s*[\[{]", text)):
        return object_records(json_records(text, lines=suffix != ".json"))
    return table(csv_rows(text, usual="\t" if suffix == ".tsv" else ","), True)


def _cases(records: Records, columns: list[Column]) -> Iterator[tuple[CaseInput, Case]]:
    """Yield each record with its case, one at a time, so that too many are refused before all are built."""
    build, most = case_from_row if records.is_table else case_from_object, CASES.most(os.environ)
    by_name = {column.name: column for column in columns}
    must_have_id = (
        records.is_table and not records.is_export and any(column.role == "id" for column in columns)
    )
    for count, record in enumerate(records.each, start=1):
        if count > most:
            CASES.require(count, say("The number of cases"), os.environ)
        try:
            case = build(record.values, by_name)
            if case.id is NO_ID and must_have_id and count == 1:
                raise _no_id()
        except Refusal as refusal:
            raise placed(refusal, record.place) from None
        yield record, case


def _with_ids(found: Iterator[tuple[CaseInput, Case]], *, is_export: bool) -> tuple[list[Case], list[int]]:
    """Give each case an id, and list the indexes of the derived ones.

    A blank among chosen ids is refused, except in an export, where it is a row that was added.
    """
    cases, derived, lines = list[Case](), list[int](), dict[str, int]()
    first_without: CaseInput | None = None
    for record, case in found:
        if case.id in lines and case.id is not NO_ID:
            twice = say("The id {id} is on line {line} too.", id=repr(case.id), line=str(lines[case.id]))
            raise placed(Refusal(twice, say("Give each case an id of its own.")), at_line(record.line))
        if case.id is not NO_ID:
            lines[case.id] = record.line
        elif case_id := derived_id(case):
            first_without, case = first_without or record, replace(case, id=case_id)
            derived.append(len(cases))
        else:
            fix = say("Fill in what it asks, give it an id, or remove it.")
            raise placed(Refusal(say("This case has no id, and asks nothing."), fix), record.place)
        cases.append(case)
    if first_without and not (is_export or all(map(is_derived, lines))):
        raise placed(_no_id(), first_without.place)
    return cases, derived


def _no_id() -> Refusal:
    return Refusal(say("This row has no id."), say("Give each case an id of its own."))


def _case_notes(cases: list[Case], repeats: int) -> Iterator[Phrase]:
    if repeats:
        yield say_n(
            "{n} case asks the same as another, so its id was numbered.",
            "{n} cases ask the same as another, so their ids were numbered.",
            repeats,
        )
    # One word is more often a status than a reason.
    if words := [case.suspended for case in cases if case.suspended and len(case.suspended.split()) == 1]:
        yield say_n(
            "{n} case is set aside, since suspended holds {words}.",
            "{n} cases are set aside, since suspended holds {words}.",
            len(words),
            words=[repr(word) for word in dict.fromkeys(words)][:5],
        )
