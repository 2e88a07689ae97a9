"""Finding a person in a suite: their cases, and the groups that are named after them."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from digline.core.outputs import nfc
from digline.core.perimeter.erased_cases import erased_token
from digline.core.perimeter.mentions import Mentions
from digline.store.areas import PERSONAL_AREAS
from digline.store.base.layout import StoredSuite
from digline.store.base.personal_data import CaseData, PersonalData, TextData

_CONTEXT = 50


class Snippet(NamedTuple):
    """A match, with the words around it."""

    before: str
    match: str
    after: str

    @classmethod
    def of(cls, text: str, start: int, end: int) -> "Snippet":
        before, after = text[max(start - _CONTEXT, 0) : start], text[end : end + _CONTEXT]
        ends = "…" * (start > _CONTEXT), "…" * (end + _CONTEXT < len(text))
        parts = (ends[0] + before, text[start:end][: 10 * _CONTEXT], after + ends[1])
        return cls(*(re.sub(r"\s+", " ", part) for part in parts))


class Match(NamedTuple):
    """It is `whole` unless the text was found only as part of a word."""

    whole: bool
    snippet: Snippet | None = None


@dataclass(slots=True)
class Matches:
    """`unsearched` counts the cases whose question is nowhere in the store."""

    cases: dict[str, Match] = field(default_factory=dict)
    groups: set[str] = field(default_factory=set)
    unsearched: int = 0


def find(suite: StoredSuite, ids: Collection[str], terms: Collection[str]) -> Matches:
    """By id, or by a term in the id or in what was asked, answered or expected."""
    wanted, mentions, found = {nfc(case_id) for case_id in ids}, Mentions(terms), Matches()
    within_words = re.compile("|".join(re.escape(nfc(term)) for term in terms) or "(?!)", re.IGNORECASE)
    labels, asked = set[str](), defaultdict[str, bool](bool)

    def match_in(case: CaseData) -> Match | None:
        if nfc(case.case_id) in wanted:
            return Match(whole=True)
        text = nfc(" · ".join((case.case_id, *case.texts))) if terms else ""
        if whole := mentions.found_in(text):
            return Match(True, Snippet.of(text, whole[0].start, whole[0].end))
        return Match(False, Snippet.of(text, *part.span())) if (part := within_words.search(text)) else None

    for held in personal_data(suite):
        if isinstance(held, TextData):
            labels.add(held.text if held.kind == "group" else "")
        elif not erased_token(held.case_id):
            labels.add(held.group or "")
            if held.runs or held.asked:
                asked[held.case_id] |= held.asked
            if match := match_in(held):
                found.cases[held.case_id] = max(found.cases.get(held.case_id, match), match, key=_telling)
    found.cases = dict(sorted(found.cases.items()))
    found.groups = set(filter(mentions, labels))
    found.unsearched = sum(not each for each in asked.values()) if terms else 0
    return found


def personal_data(suite: StoredSuite) -> Iterator[PersonalData]:
    for area in PERSONAL_AREAS:
        yield from area.personal_data(suite)


def _telling(match: Match) -> tuple[bool, int]:
    return match.whole, sum(map(len, match.snippet or ()))
