"""What a file's columns are taken for in an import, where their names alone make them variables."""

import re
from collections.abc import Mapping
from itertools import chain, islice

from digline.cases.case_files import CaseFile, cases_of
from digline.cases.columns import (
    AS_INPUT,
    IGNORED,
    NOTE,
    ROLES,
    VARIABLE,
    assign_roles,
    is_answer,
    is_question,
)
from digline.cases.records import Records
from digline.core.cases import folded_name
from digline.core.phrases import say
from digline.host.cases.suite_needs import Needs, needs_of
from digline.report.wording.stored_case_wording import column_role
from digline.store.base.layout import StoredSuite
from digline.store.cases.queries import reading_cases

# The pages' own words, and their like. A suite that reads a file directly keeps such columns as variables.
_LABELS = {
    **dict.fromkeys(("correctanswer", "rightanswer", "rispostacorretta", "rispostagiusta"), "expected"),
    "devedire": "must_say",
    "nondevedire": "must_not_say",
    "altrerisposteaccettate": "also_accepted",
    "conversazione": "turns",
    "gruppo": "group",
}
_LIKE_A_QUESTION = re.compile("quesit|domand|richiest|messag|question|query|request|prompt|input")
_LIKE_AN_ANSWER = re.compile("rispost|devedire|answer|response|reply|shouldsay")
_LIKE_A_NOTE = re.compile("not[ae]|comment|remark|osservazion")
_ROWS_LOOKED_AT = 20


def suggested_roles(stored: StoredSuite, records: Records, *, fitting: bool) -> dict[int, str]:
    """By the column's number: as in the last import, or else as the pages call a field.

    `fitting` also finds a column for the suite's input, and makes notes of those that it does not read.
    """
    columns, _ = assign_roles(records.names, {}, nested=not records.is_table)
    taken, roles = {column.choice for column in columns} - {VARIABLE}, {}
    taken |= {AS_INPUT + folded_name(column.name) for column in columns}
    needs, unknown = needs_of(stored), dict[int, str]()
    with reading_cases(stored) as present:
        variables = set(map(folded_name, [*present.tally("variable"), *needs.inputs]))
        for number, (name, role, *_) in enumerate(columns):
            if role == VARIABLE and folded_name(name) not in variables:
                role = present.role_of(name) or _LABELS.get(folded_name(name), VARIABLE)
                if is_a_role(role, needs) and role != VARIABLE and _folded(role) not in taken:
                    roles[number] = role
                    taken |= {_folded(role)} - {NOTE, IGNORED}
                elif not is_answer(name):
                    unknown[number] = name
    if not needs.inputs and any(
        " " in name and _LIKE_A_QUESTION.search(folded_name(name)) for name in unknown.values()
    ):
        needs = Needs(("question",), ("question",))  # an expert's heading, and no name that a program reads
    if not (fitting and needs.inputs) or "vars" in taken:
        return roles
    answers = [n for n, name in unknown.items() if _LIKE_AN_ANSWER.search(folded_name(name))]
    if len(answers) == 1 and "expected" not in taken:
        roles[answers[0]] = "expected"
    others = {n: name for n, name in unknown.items() if n not in roles and n not in answers}
    lacking = [name for name in needs.required if AS_INPUT + folded_name(name) not in taken]
    asked = lacking if len(lacking) == 1 == len(needs.required) else list(filter(is_question, lacking))
    if asked and (found := _the_question(others, records, is_sure="id" not in taken)) is not None:
        roles[found] = AS_INPUT + asked[0]
    return dict.fromkeys(unknown, NOTE) | roles


def is_a_role(role: str, needs: Needs) -> bool:
    return role in ROLES or (
        role.startswith(AS_INPUT) and role.removeprefix(AS_INPUT) in offered_inputs(needs)
    )


def offered_inputs(needs: Needs) -> tuple[str, ...]:
    """The usual name is there even if the first file to be stored had another."""
    return tuple(dict.fromkeys((*needs.inputs, "question")))


def _folded(role: str) -> str:
    return folded_name(role) if role.startswith(AS_INPUT) else role


def _the_question(columns: Mapping[int, str], records: Records, *, is_sure: bool) -> int | None:
    """The longest of the columns named like one, or if the file is sure to have one, of them all."""
    first = list(islice(records.each, _ROWS_LOOKED_AT))
    records.each = chain(first, records.each)
    named = [n for n, name in columns.items() if _LIKE_A_QUESTION.search(folded_name(name))]
    others = [n for n, name in columns.items() if is_sure and not _LIKE_A_NOTE.match(folded_name(name))]
    return max(
        named or others,
        key=lambda n: sum(len(str(record.values.get(columns[n], ""))) for record in first),
        default=None,
    )


def with_roles(
    records: Records, name: str, suggested: Mapping[int, str], chosen: Mapping[int, str]
) -> CaseFile:
    """What a person has `chosen` comes first. What is only suggested gets a note."""
    taken = set(chosen.values()) - {NOTE, IGNORED}
    roles = {
        n: NOTE if role in taken and role.startswith(AS_INPUT) else role for n, role in suggested.items()
    }
    roles = {n: role for n, role in roles.items() if n not in chosen and (role not in taken or role == NOTE)}
    file = cases_of(records, name, {**roles, **chosen})
    file.notes.extend(
        say("The column {name} was taken as: {role}.", name=repr(records.names[n]), role=column_role(role))
        for n, role in roles.items()
        if role != NOTE
    )
    if noted := [repr(records.names[n]) for n, role in sorted(roles.items()) if role == NOTE]:
        file.notes.append(say("Kept as notes, which no run reads: {names}.", names=noted))
    return file
