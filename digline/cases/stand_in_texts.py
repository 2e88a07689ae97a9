"""A stand-in as it is kept, which is a case's JSON without an id, and every text that is in it."""

import json
from collections.abc import Iterable
from typing import Any, NamedTuple, cast

from digline.cases.cells import text_of_value, value_like
from digline.cases.stored_form import case_from_text, case_to_json
from digline.core.cases import LIST_FIELDS, Case
from digline.core.validation import storable

_LISTS = (*LIST_FIELDS, "context")


class StandInRow(NamedTuple):
    """One value of a stand-in. `name` is set for a variable."""

    field: str
    name: str
    value: Any

    @property
    def text(self) -> str:
        return text_of_value(self.value)


def to_stand_in(case: Case) -> str:
    """Serialise the fields of a case that a stand-in's form has."""
    fields = case_to_json(case)
    kept = {name: fields[name] for name in ("vars", "expected", *_LISTS, "label") if name in fields}
    return storable(json.dumps(kept, ensure_ascii=False))


def to_case(stand_in: str, own_id: str, token: str) -> Case:
    """Make a case of a stand-in. The token is in its id too, since a table has no column for metadata."""
    known = {"id": f"stand-in.{token}.{own_id}", "metadata": {"stands_for": token}}
    return case_from_text(json.dumps(json.loads(stand_in) | known))


def rows_of(stand_in: str) -> list[StandInRow]:
    """A stand-in's values, without its label, which is one of two fixed words."""
    fields = json.loads(stand_in)
    return [
        *(StandInRow("vars", name, value) for name, value in fields.get("vars", {}).items()),
        *([StandInRow("expected", "", fields["expected"])] if "expected" in fields else ()),
        *(StandInRow(field, "", item) for field in _LISTS for item in fields.get(field, ())),
    ]


def label_of(stand_in: str) -> str | None:
    return cast(str | None, json.loads(stand_in).get("label"))


def texts_of(stand_in: str) -> list[str]:
    """A stand-in's texts, two for each row: its name, and its value."""
    return [text for row in rows_of(stand_in) for text in (row.name, row.text)]


def with_texts(stand_in: str, texts: Iterable[str]) -> str:
    """Rebuild a stand-in with `texts` in the places of those that `texts_of` gives."""
    fields: dict[str, Any] = {"label": label_of(stand_in)}
    given = iter(texts)
    for row in rows_of(stand_in):
        name, value = next(given), value_like(row.value, next(given))
        if row.field == "vars":
            fields.setdefault("vars", {})[name] = value
        elif row.field == "expected":
            fields["expected"] = value
        else:
            fields.setdefault(row.field, []).append(value)
    return to_stand_in(Case("stand-in", **fields))
