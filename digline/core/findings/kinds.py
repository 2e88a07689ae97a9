"""The way in which one case went wrong, told from its answers before and after."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

import msgspec

from digline.core.document.parts import RecordedResponse
from digline.core.findings.finding import Kind
from digline.core.findings.languages import language_of
from digline.core.spelling import plain

_REFUSAL = re.compile(
    r"\b(?:i(?: a|')m (?:unable|not able|not allowed) to|i (?:can ?not|can't|won't|will not) "
    r"(?:help|assist|answer|provide|do|discuss|share|comply)|as an ai\b|"
    r"non (?:posso|sono in grado di|mi e possibile) (?:aiut|rispond|fornir|assist|dar))"
)
_NUMBER = re.compile(r"\d+(?:[-/.,:]\d+)*")
_WORD = re.compile(r"[^\W\d_]+")
_ENDINGS = tuple(".!?\"')]}»。")
_MUCH, _NOTICEABLE = 2, 40  # times as long, and characters longer

# What a failure of these checks says, whatever the answer is.
_CERTAIN: dict[str, Kind] = {"PiiAbsent": "personal_data", "ToolsCalled": "tool", "ToolCalledWith": "tool"}
_BUDGETS: dict[str, Kind] = {"LatencyBudget": "slower", "CostBudget": "dearer"}
# What it says when the answer shows no deeper cause.
_OTHERWISE: dict[str, Kind] = {
    "IsJson": "not_json",
    "JsonSchema": "not_json",
    "NotContains": "phrase_forbidden",
    "Contains": "phrase_missing",
    "Affix": "phrase_missing",
}


class Wrong(NamedTuple):
    """A case that went wrong. An answer is None where none was recorded."""

    check_types: Collection[str]  # of the checks that it fails
    before: RecordedResponse | None = None
    after: RecordedResponse | None = None
    call_failed: bool = False
    is_judged: bool = False
    wants_label: bool = False
    passage_lost: bool = False
    required: Sequence[str] = ()
    forbidden: Sequence[str] = ()

    @property
    def missing(self) -> list[str]:
        return [each for each in self.required if self.after and plain(each) not in plain(_text(self.after))]

    @property
    def said(self) -> list[str]:
        return [each for each in self.forbidden if plain(each) in plain(_text(self.after))]


def kind_of(case: Wrong) -> Kind:
    """The cause comes before its effects: an answer that is cut off also lacks its last phrase."""
    types = case.check_types
    if case.call_failed:
        return "failed"
    if types and all(each in _BUDGETS for each in types):
        return _BUDGETS[min(types)]
    return (
        _by_check(_CERTAIN, types)
        or (_by_answers(case, _text(case.before), _text(case.after)) if case.after else None)
        or _by_check(_OTHERWISE, types)
        or ("judge" if case.is_judged else "other")
    )


def _by_check(kinds: dict[str, Kind], types: Collection[str]) -> Kind | None:
    return next((kind for name, kind in kinds.items() if name in types), None)


def _by_answers(case: Wrong, before: str, after: str) -> Kind | None:
    if case.before and _tools(case.before) != _tools(case.after):
        return "tool"
    if not after:
        return "empty"
    if _REFUSAL.search(plain(after)) and not _REFUSAL.search(plain(before)):
        return "refusal"
    if case.wants_label and len(after.split()) <= 3:
        return "label"
    if any(_has_it_with_another_number(phrase, after) for phrase in case.missing):
        return "number"
    if _is_cut_off(before, after):
        return "cut_off"
    if "IsJson" in case.check_types or "JsonSchema" in case.check_types or _has_other_shape(before, after):
        return "not_json"
    if _is_another_language(before, after):
        return "language"
    return _by_content(case, before, after)


def _by_content(case: Wrong, before: str, after: str) -> Kind | None:
    if case.passage_lost:
        return "passage_lost"
    if case.said:
        return "phrase_forbidden"
    if before and "Length" in case.check_types and len(after) != len(before):
        return "longer" if len(after) > len(before) else "shorter"
    if before and abs(len(after) - len(before)) >= _NOTICEABLE:
        if len(after) > _MUCH * len(before):
            return "longer"
        if len(before) > _MUCH * len(after):
            return "shorter"
    if _has_other_number(case.missing, before, after):
        return "number"
    return "phrase_missing" if case.missing else None


def _has_it_with_another_number(phrase: str, answer: str) -> bool:
    """As `30 days` for `14 days`. That is the fault, however else the wording differs."""
    words = _NUMBER.split(plain(phrase))
    has_both = len(words) > 1 and any(map(str.isalpha, "".join(words)))
    return has_both and bool(re.search(_NUMBER.pattern.join(map(re.escape, words)), plain(answer)))


def _is_another_language(before: str, after: str) -> bool:
    """A short text's language is a guess, so most of its words have to be new as well."""
    had, has = (set(_WORD.findall(plain(text))) for text in (before, after))
    return 2 * len(has & had) < len(has) and len({language_of(before), language_of(after)} - {None}) == 2


def _is_cut_off(before: str, after: str) -> bool:
    rest = after.removesuffix("...").removesuffix("…")
    stops_short = before.endswith(_ENDINGS) and not rest.endswith(_ENDINGS)
    return len(rest) < len(before) and stops_short and (before.startswith(rest) or len(rest.split()) > 3)


def _has_other_shape(before: str, after: str) -> bool:
    """Whether a JSON object is no longer one, lacks a key, or has a value of another type."""
    had, has = _shape(before), _shape(after)
    return not had.items() <= has.items()


def _shape(text: str) -> dict[str, type]:
    try:
        found = msgspec.json.decode(text, type=dict[str, object])
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return {}
    return {key: float if type(value) is int else type(value) for key, value in found.items()}


def _has_other_number(missing: Sequence[str], before: str, after: str) -> bool:
    """A number that is merely left out is a missing phrase."""
    had, has = set(_NUMBER.findall(before)), set(_NUMBER.findall(after))
    if missing:
        return bool(has - had) and all(map(_NUMBER.search, missing))
    return bool(had - has and has - had)


def _text(response: RecordedResponse | None) -> str:
    return (response.output or "").strip() if response else ""


def _tools(response: RecordedResponse | None) -> set[str | None]:
    return {call.tool for call in response.tool_calls or ()} if response else set()
