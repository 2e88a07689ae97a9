"""Ids for cases that came without: a digest of what is asked, whatever the order or the expectation."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import count

from digline.cases.cells import mirrors, text_of_value
from digline.cases.columns import is_answer, list_named
from digline.core.cases import Case, folded_name
from digline.core.identity import digest
from digline.core.outputs import nfc

# The letter keeps a spreadsheet from reading the digits as a number.
_DERIVED = re.compile(r"c-[0-9a-f]{12}(-\d+)?")


def is_derived(case_id: str) -> bool:
    return _DERIVED.fullmatch(case_id) is not None


def inputs_of(case: Case) -> dict[str, str]:
    """The variables that ask something, as text. One that is empty, or says what to expect, does not."""
    texts = ((name, text_of_value(value)) for name, value in case.vars.items() if value is not None)
    return {name: text for name, text in texts if text.strip() and not _is_expectation(case, name)}


def _is_expectation(case: Case, variable: str) -> bool:
    if is_answer(variable):  # beside another expected answer, a `target` may be the language to write in
        return case.expected is None or not isinstance(case.vars[variable], str) or mirrors(case, variable)
    return bool(list_named(variable)) or folded_name(variable).startswith("expected")


def derived_id(case: Case) -> str | None:
    """Make an id from a digest of what the case asks. None if it asks nothing."""
    asked = sorted([folded_name(name), _normalized(text)] for name, text in inputs_of(case).items())
    fixed = [text_of_value(case.calibration.output)] if case.calibration else []
    parts = [asked, *([_normalized(text) for text in texts] for texts in (case.turns, case.context, fixed))]
    return f"c-{digest(parts)[:12]}" if any(parts) else None


def asked_texts(case: Case) -> list[str]:
    """The texts that a case asks, whatever its columns are called."""
    return sorted(map(_normalized, (*inputs_of(case).values(), *case.turns)))


def number_repeats(cases: list[Case], derived: Collection[int]) -> int:
    """Put `-2`, `-3` after a derived id that is taken, and return how often. Order plays no part."""
    places = defaultdict[str, list[int]](list)
    for place in derived:
        places[cases[place].id].append(place)
    taken, repeats = {cases[place].id for place in set(range(len(cases))).difference(derived)}, 0
    for case_id, alike in places.items():
        if len(alike) > 1 or case_id in taken:
            alike.sort(key=lambda place: _sort_key(cases[place]))
            for place, free in zip(
                alike, (each for each in variants_of(case_id) if each not in taken), strict=False
            ):
                cases[place], repeats = replace(cases[place], id=free), repeats + (free != case_id)
    return repeats


def variants_of(case_id: str) -> Iterator[str]:
    yield case_id
    yield from (f"{case_id}-{number}" for number in count(2))


def _sort_key(case: Case) -> tuple[str, ...]:
    return tuple(map(text_of_value, (case.group or "", case.label or "", case.expected or "", case)))


def _normalized(text: str) -> str:
    return " ".join(nfc(text).split())
