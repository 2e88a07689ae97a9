"""A case as JSON, and back, for cases that were checked when they came in."""

import json
from dataclasses import fields
from typing import Any

from digline.cases.records import with_messages
from digline.core.cases import Calibration, Case, Variables
from digline.core.identity import canonical
from digline.core.validation import storable


def case_to_json(case: Case) -> dict[str, Any]:
    """A case as JSON data, without the fields that are unset."""
    given = ((field.name, getattr(case, field.name)) for field in fields(case))
    return {
        name: canonical(value, exact=True)
        for name, value in given
        if (value is not None if name == "expected" else value)
    }


def case_to_text(case: Case) -> str:
    """A case as JSON text. Half of a surrogate pair is escaped, as JSON allows."""
    return storable(json.dumps(case_to_json(case), ensure_ascii=False))


def case_from_text(text: str) -> Case:
    stored = with_messages(json.loads(text))
    if "calibration" in stored:
        stored["calibration"] = Calibration(**stored["calibration"])
    return Case(vars=Variables(stored.pop("vars", ())), **stored)


def is_same(one: Case | None, other: Case | None) -> bool:
    """Compare two cases as JSON. Unlike `==`, this takes a tuple for a list, and not 1 for true."""
    if one is None or other is None:
        return one is other
    return json.dumps(case_to_json(one), sort_keys=True) == json.dumps(case_to_json(other), sort_keys=True)
