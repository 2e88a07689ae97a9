"""What each column of a file is: a field of the case, a variable, or both."""

import difflib
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from digline.core.cases import LIST_FIELDS, folded_name
from digline.core.phrases import Phrase, say
from digline.core.refusals import Refusal

VARIABLE, NOTE, IGNORED = "variable", "note", "ignored"
AS_INPUT = "input:"  # and then the name under which the suite reads the column
# A column of one of these names is never a variable.
FIELDS = ("id", "expected", "label", "group", "context", "suspended", "canary")
# What a table has no column for.
NESTED_FIELDS = ("vars", "metadata", "calibration", "column_notes")
ROLES = (
    VARIABLE,
    "expected",
    *LIST_FIELDS,
    "context",
    "id",
    "group",
    "label",
    "suspended",
    "canary",
    NOTE,
    IGNORED,
)

_LISTS = {folded_name(name): name for name in LIST_FIELDS}
_ANSWERS = {
    *("answer", "expectedoutput", "expectedanswer", "reference", "referenceanswer", "groundtruth"),
    *("target", "ideal", "risposta", "rispostaattesa"),
}
_QUESTIONS = {"question", "input", "prompt", "query", "domanda"}


class Column(NamedTuple):
    """A column and its role, from `ROLES` or `NESTED_FIELDS`. A field's column may stay a variable too."""

    name: str
    role: str
    is_variable: bool
    read_as: str = ""  # the variable's name, if it is not the column's

    @property
    def choice(self) -> str:
        """Its role as a person chooses it."""
        return AS_INPUT + self.read_as if self.read_as else self.role


def field_named(name: str, fields: Collection[str] = FIELDS) -> str | None:
    spaceless = "".join(name.split()).casefold()
    return spaceless if spaceless in fields else None


def list_named(name: str) -> str | None:
    return _LISTS.get(folded_name(name))


def is_answer(name: str) -> bool:
    """Whether this is one of the usual names for the expected answer."""
    return folded_name(name) in _ANSWERS


def is_question(name: str) -> bool:
    return folded_name(name) in _QUESTIONS


def is_known_column(name: str) -> bool:
    """Whether a cell with this text marks its row as a header."""
    return len(name) < 40 and bool(
        field_named(name) or list_named(name) or is_answer(name) or is_question(name)
    )


def assign_roles(
    names: Sequence[str], chosen: Mapping[int, str], *, nested: bool
) -> tuple[list[Column], list[Phrase]]:
    """Give each column a role, with notes on the guesses. `chosen` has a person's choices, by number."""
    fields = (*FIELDS, *NESTED_FIELDS) if nested else FIELDS
    roles = [chosen.get(n) or field_named(name, fields) or VARIABLE for n, name in enumerate(names)]
    left = [n for n, role in enumerate(roles) if role == VARIABLE and n not in chosen]
    notes = list(_typo_notes([names[n] for n in left], fields))
    for n in left:
        if (role := list_named(names[n])) and (nested or role not in roles):
            roles[n] = role
    if "expected" not in roles and (answers := [n for n in left if is_answer(names[n])]):
        if len(answers) == 1:
            roles[answers[0]] = "expected"
        notes.append(_answer_note([names[n] for n in answers]))
    if chosen:
        _require_one_each(names, roles)
    return [
        Column(name, VARIABLE, True, role.removeprefix(AS_INPUT))
        if role.startswith(AS_INPUT)
        else Column(name, role, _stays_variable(name, role, nested))
        for name, role in zip(names, roles, strict=True)
    ], notes


def _stays_variable(name: str, role: str, nested: bool) -> bool:
    """Whether the column is also a variable, which a suite may read under that name."""
    if role == "expected":
        return is_answer(name)
    return role == VARIABLE or (role == list_named(name) and not nested)


def _answer_note(names: list[str]) -> Phrase:
    if len(names) == 1:
        return say("The column {name} was taken as the expected answer.", name=repr(names[0]))
    return say(
        "Each of the columns {names} could be the expected answer, so none was taken. Name one expected.",
        names=[repr(name) for name in names],
    )


def _typo_notes(variables: list[str], fields: Sequence[str]) -> Iterator[Phrase]:
    """Note variables that look like a misspelt field: a misspelt `must_say` would go unchecked."""
    meant = [name for name in (*fields, *LIST_FIELDS) if name != "id"]
    for name in variables[:200]:
        if not is_known_column(name) and (near := difflib.get_close_matches(name.lower(), meant, 1, 0.85)):
            yield say("{name} was read as a variable. Did you mean {word}?", name=repr(name), word=near[0])


def _require_one_each(names: Sequence[str], roles: Sequence[str]) -> None:
    roles = [AS_INPUT + name if role == VARIABLE else role for name, role in zip(names, roles, strict=True)]
    for role in set(roles) - {NOTE, IGNORED}:
        if len(alike := [repr(name) for name, its in zip(names, roles, strict=True) if its == role]) > 1:
            raise Refusal(
                say("The columns {names} were given the same meaning.", names=alike),
                say("Choose another for all but one of them."),
            )
