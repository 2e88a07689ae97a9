"""Two people's changes to one case, part by part."""

import json
from collections.abc import Sequence
from typing import Any, TypeVar

from digline.cases.cells import as_seen, mirrors
from digline.cases.stored_form import case_from_text, case_to_json
from digline.cases.updates import edited
from digline.core.cases import Case

T = TypeVar("T")

# Lists in which each item stands by itself, so that two people can each add one.
SETS = ("must_say", "must_not_say", "also_accepted", "context")
_TABLES = ("vars", "metadata", "column_notes")

Part = tuple[str, str]  # a field, and a key or an item in it


def parts_of(case: Case | None) -> dict[Part, str]:
    """Each part that can be changed by itself, with its value as JSON. A mirror follows its field."""
    parts: dict[Part, str] = {}
    for name, value in case_to_json(case).items() if case else ():
        if name in SETS:
            parts |= {(name, _as_json(item)): "" for item in value}
        elif name in _TABLES and case:
            own = (key for key in value if name != "vars" or (value[key] != "" and not mirrors(case, key)))
            parts |= {(name, key): _as_json(value[key]) for key in own}
        else:
            parts[name, ""] = _as_json(value)
    return parts


def seen_parts(case: Case | None) -> dict[Part, str]:
    """To tell an earlier value when it comes back in a file, which may have changed it unseen."""
    return {seen_part(part): _seen(text) for part, text in parts_of(case).items()}


def seen_part(part: Part) -> Part:
    field, key = part
    return (field, _seen(key)) if field in SETS else part


def differing(one: dict[Part, str], other: dict[Part, str]) -> set[Part]:
    return {part for part in one.keys() | other.keys() if one.get(part) != other.get(part)}


def with_parts(case: Case, source: Case, parts: set[Part]) -> Case:
    """The case, with those parts as they are in the source."""
    own, theirs = case_to_json(case), case_to_json(source)
    fields = {name for name, _ in parts}
    for name in fields:
        keys = {key for field, key in parts if field == name}
        if name in SETS:
            kept = [item for item in own.get(name, ()) if _as_json(item) not in keys]
            own[name] = kept + [item for item in theirs.get(name, ()) if _as_json(item) in keys]
        elif name in _TABLES:
            table, given = own.get(name, {}), theirs.get(name, {})
            own[name] = {k: v for k, v in table.items() if k not in keys or k in given}
            own[name] |= {key: given[key] for key in keys & given.keys()}
        elif name in theirs:
            own[name] = theirs[name]
        else:
            own.pop(name, None)
    merged = case_from_text(json.dumps(own))
    return edited(case, **{name: getattr(merged, name) for name in fields})


def merged_items(shown: Sequence[T], theirs: Sequence[T], mine: Sequence[T]) -> list[T]:
    """Theirs, without those that I took out, and with those that I added."""
    kept = [item for item in theirs if item in mine or item not in shown]
    return kept + [item for item in mine if item not in shown and item not in kept]


def _seen(text: str) -> str:
    return _as_json(as_seen(value)) if text and isinstance(value := json.loads(text), str) else text


def _as_json(value: Any) -> str:
    return json.dumps(value, sort_keys=True)
