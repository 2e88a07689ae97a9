"""What a file's columns are taken for in an import, where their names alone make them variables."""

from collections.abc import Mapping

from digline.cases.case_files import CaseFile, cases_of
from digline.cases.columns import IGNORED, ROLES, VARIABLE, assign_roles
from digline.cases.records import Records
from digline.core.cases import folded_name
from digline.core.phrases import say
from digline.report.wording.stored_case_wording import COLUMN_ROLES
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


def suggested_roles(stored: StoredSuite, records: Records) -> dict[int, str]:
    """By the column's number: as in the last import, or else as the pages call a field."""
    columns, _ = assign_roles(records.names, {}, nested=not records.is_table)
    taken, roles = {column.role for column in columns} - {VARIABLE}, {}
    with reading_cases(stored) as present:
        variables = set(map(folded_name, present.tally("variable")))
        for number, (name, role, _) in enumerate(columns):
            if role == VARIABLE and folded_name(name) not in variables:
                role = present.role_of(name) or _LABELS.get(folded_name(name), VARIABLE)
                if role in ROLES and role not in (VARIABLE, *taken):
                    roles[number] = role
                    taken |= {role} - {IGNORED}
    return roles


def with_roles(
    records: Records, name: str, suggested: Mapping[int, str], chosen: Mapping[int, str]
) -> CaseFile:
    """What a person has `chosen` comes first. What is only suggested gets a note."""
    taken = set(chosen.values()) - {IGNORED}
    roles = {n: role for n, role in suggested.items() if n not in chosen and role not in taken}
    file = cases_of(records, name, {**roles, **chosen})
    file.notes.extend(
        say("The column {name} was taken as: {role}.", name=repr(records.names[n]), role=COLUMN_ROLES[role])
        for n, role in roles.items()
    )
    return file
