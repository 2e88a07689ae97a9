"""Finding a person in a suite: their cases, and the groups that are named after them."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, get_args

import msgspec

from digline.core.document.json_text import json_line
from digline.core.outputs import nfc
from digline.core.perimeter.erased_cases import erased_token
from digline.core.perimeter.mentions import Mentions
from digline.core.perimeter.person import Person
from digline.store.areas import PERSONAL_AREAS
from digline.store.base.layout import StoredSuite
from digline.store.base.personal_data import CaseData, PersonalData, TextData, words_in

_CONTEXT, _BETWEEN = 50, " · "

# The name is in the id, or in a text. Or a part of it stands alone, or it is only within another word.
How = Literal["id", "whole", "possible", "within"]


class Snippet(NamedTuple):
    """A match, with the words around it."""

    before: str
    match: str
    after: str

    @classmethod
    def of(cls, text: str, start: int, end: int) -> "Snippet":
        """Within the text that has it, where several were joined. A cell gets its neighbours."""
        first, last = text.rfind(_BETWEEN, 0, start), text.find(_BETWEEN, end)
        first, last = first + len(_BETWEEN) if first >= 0 else 0, last if last >= 0 else len(text)
        if (first, last) != (start, end):
            text, start, end = text[first:last], start - first, end - first
        before, after = _once_each(text[:start][::-1])[::-1], _once_each(text[end:])
        ends = "…" * (len(before) > _CONTEXT), "…" * (len(after) > _CONTEXT)
        parts = (ends[0] + before[-_CONTEXT:], text[start:end][: 10 * _CONTEXT], after[:_CONTEXT] + ends[1])
        return cls(*(re.sub(r"\s+", _space, part) for part in parts))


class Match(NamedTuple):
    """`how` is its surest match. It is `strikable` if its texts have the name, or a part."""

    how: How
    snippet: Snippet | None = None
    strikable: bool = False
    asked: bool = False  # whether it is from a copy that has the question

    @property
    def is_certain(self) -> bool:
        return self.how in ("id", "whole")


@dataclass(slots=True)
class Matches:
    """`unsearched` counts the cases whose question is nowhere in the store."""

    cases: dict[str, Match] = field(default_factory=dict)
    groups: set[str] = field(default_factory=set)
    possible_groups: set[str] = field(default_factory=set)  # with a part of the name
    unsearched: int = 0


def find(suite: StoredSuite, ids: Collection[str], terms: Collection[str]) -> Matches:
    """By id, or by a term in the id or in what was asked, answered or expected."""
    wanted, person, found = {nfc(case_id) for case_id in ids}, Person(terms), Matches()
    within_words = re.compile("|".join(re.escape(nfc(term)) for term in terms) or "(?!)", re.IGNORECASE)
    labels, asked = set[str](), defaultdict[str, bool](bool)

    def match_in(case: CaseData) -> Match | None:
        if nfc(case.case_id) in wanted:
            return Match("id")
        said = _BETWEEN.join(dict.fromkeys(texts_of(case, person))) if terms else ""
        text = nfc(case.case_id + _BETWEEN + said)
        if mentions := person.certain.found_in(text) or person.parts_in(text):
            how: How = "id" if person.certain(case.case_id) else "whole" if mentions[0].name else "possible"
            return Match(how, Snippet.of(text, mentions[0].start, mentions[0].end), person(said), case.asked)
        return (
            Match("within", Snippet.of(text, *part.span())) if (part := within_words.search(text)) else None
        )

    for held in personal_data(suite):
        if isinstance(held, TextData):
            labels.add(held.text if held.kind == "group" else "")
        elif not erased_token(held.case_id):
            labels.add(held.group or "")
            if held.runs or held.asked:
                asked[held.case_id] |= held.asked
            if match := match_in(held):
                other = found.cases.get(held.case_id, match)
                best = max(other, match, key=_telling)
                found.cases[held.case_id] = best._replace(strikable=match.strikable or other.strikable)
    found.cases = dict(sorted(found.cases.items()))
    found.groups = set(filter(person.certain, labels))
    found.possible_groups = set(filter(person.may_be_in, labels)) - found.groups
    found.unsearched = sum(not each for each in asked.values()) if terms else 0
    return found


def texts_of(case: CaseData, sought: Mentions | None) -> list[str]:
    """If something is sought, its details are read only if they may hold that."""
    details = json_line(case.details)
    if case.details and (sought is None or sought.may_be_in(details.decode(errors="replace"))):
        return [*case.texts, words_in(msgspec.json.decode(details))]
    return list(case.texts)


def personal_data(suite: StoredSuite) -> Iterator[PersonalData]:
    for area in PERSONAL_AREAS:
        yield from area.personal_data(suite)


def _telling(match: Match) -> tuple[int, bool, int]:
    return -get_args(How).index(match.how), match.asked, sum(map(len, match.snippet or ()))


def _once_each(lines: str) -> str:
    """A case can hold one value twice, as a field and as the column that it was read from."""
    return "\n".join(dict.fromkeys(lines.split("\n")))


def _space(found: re.Match[str]) -> str:
    """Fields are one to a line, and would otherwise read as one sentence."""
    return _BETWEEN if "\n" in found[0] else " "
