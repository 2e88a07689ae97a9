"""A stored case with what a file or a form says of it. What they cannot say stays as it was."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

from digline.cases.case_files import CaseFile
from digline.cases.cells import as_seen, cell_of, mirrors, value_like
from digline.cases.columns import IGNORED, NOTE, VARIABLE, Column, list_named
from digline.cases.export import fits_a_table
from digline.core.cases import Case, Variables, folded_name


def updated(stored: Case, incoming: Case, file: CaseFile) -> Case:
    """Merge an imported case into the stored one. A field that the file has no column for is kept."""
    mentioned = {column.role for column in file.columns} - {VARIABLE, NOTE, IGNORED, "id", "vars"}
    mentioned |= {"also_accepted"} if incoming.also_accepted else set()
    fields = {name: getattr(incoming, name) for name in mentioned}
    if noted := {column.name for column in file.columns if column.role == NOTE}:
        others = {name: text for name, text in stored.column_notes.items() if name not in noted}
        stored = replace(stored, column_notes=others | dict(incoming.column_notes))
    if not file.is_table:
        has_inputs = any(column.role in (VARIABLE, "vars") for column in file.columns)
        return replace(stored, vars=incoming.vars, **fields) if has_inputs else edited(stored, **fields)
    changed = {name: value for name, value in fields.items() if not _same(name, getattr(stored, name), value)}
    if isinstance(expected := changed.get("expected"), str):
        changed["expected"] = value_like(stored.expected, expected)
    case = edited(stored, **changed)
    return replace(case, vars=_variables(case, incoming, file.columns))


def respelt(file: CaseFile, stored: Collection[str]) -> CaseFile:
    """Rename the file's variables to the stored spelling, or `Question` would stand beside `question`."""
    own = {name for case in file.cases for name in case.vars}
    theirs, clashing = Variables({name: name for name in stored}), Counter(map(folded_name, own))
    names = {name: theirs.get(name, name) if clashing[folded_name(name)] == 1 else name for name in own}
    if all(name == spelt for name, spelt in names.items()):
        return file
    variables = (Variables({names[name]: value for name, value in case.vars.items()}) for case in file.cases)
    return replace(file, cases=[replace(c, vars=each) for c, each in zip(file.cases, variables, strict=True)])


def edited(case: Case, **fields: Any) -> Case:
    """Copy a case with these fields changed, and the variables that mirror them."""
    variables = Variables(fields.pop("vars", case.vars))
    for name in variables:
        field = list_named(name) or "expected"
        if field in fields and variables[name] == case.vars.get(name) and mirrors(case, name):
            variables[name] = cell_of(field, fields[field])
    return replace(case, vars=variables, **fields)


def _same(field: str, stored: Any, incoming: Any) -> bool:
    return as_seen(cell_of(field, stored)) == as_seen(cell_of(field, incoming))


def _variables(stored: Case, incoming: Case, columns: Sequence[Column]) -> Variables:
    """Merge a row's cells into the stored variables. One goes only if its column is now a field."""
    gone = {
        column.name
        for column in columns
        if (column.read_as or not column.is_variable) and fits_a_table(column.name)
    }
    had, cells = dict(stored.vars), dict(incoming.vars)
    variables = Variables({name: value for name, value in had.items() if name not in gone})
    for name, cell in cells.items():
        if list_named(name) and (name not in had or mirrors(incoming, name)):
            continue
        if name not in had and mirrors(incoming, name):  # only the column that the answer was read from
            continue
        if not _same("", had.get(name), cell):
            variables[name] = value_like(had.get(name), cell)
    return variables
