"""Test files of promptfoo and DeepEval. What they assert becomes a case's fields, where one fits."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from digline.cases.cells import field_from, text_of_value
from digline.cases.records import CaseInput, Records
from digline.core.phrases import say

_FIELD_FOR = {
    **dict.fromkeys(("equals", "factuality", "levenshtein", "similar"), "expected"),
    **dict.fromkeys(("contains", "contains-all"), "must_say"),
    **dict.fromkeys(("not-contains", "not-contains-any"), "must_not_say"),
    "contains-any": "also_accepted",
}
_FIELDS = ("expected", "must_say", "must_not_say", "also_accepted")
_OTHER_TYPES = re.compile(
    r"(not-)?(i?contains|is|llm|context|model-graded|rouge|trace|trajectory|perplexity)(-[\w-]+)?"
    r"|(not-)?(equals|regex|starts-with|javascript|python|ruby|webhook|similar|bleu|gleu|meteor|cost|latency)"
    r"|answer-relevance|classifier|moderation|g-eval|guardrails|finish-reason|select-best|fn|eval|grade|file"
)
_IN_A_CELL = re.compile(r"(?s)(?P<type>[a-z-]+)(?:\([\d.]+\))?(?::\s*(?P<value>.*))?")
_EXPECTED = re.compile(r"(?i)__expected\d*")
_SETTINGS = ("description", "options", "threshold", "provider", "providerOutput", "assertScoringFunction")
_UNCHECKED_OF_DEEPEVAL = ("expected_tools", "expected_outcome")


def translated(records: Records) -> Records:
    """Any other file is left as it is."""
    names = records.names
    if unchecked := [name for name in _UNCHECKED_OF_DEEPEVAL if name in names]:
        records.notes.append(say("No built-in check reads {names}.", names=unchecked))
    if not records.is_table and {"scenario", "turns"} <= set(names):
        return replace(records, each=map(_with_the_users_turns, records.each))
    if any(map(_EXPECTED.fullmatch, names)):
        theirs = [name for name in names if name.startswith("__")]
    elif not records.is_table and "vars" in names:
        theirs = [name for name in names if name in ("assert", *_SETTINGS)]
    else:
        return records
    if not theirs:
        return records
    kept = [name for name in names if name not in theirs]
    return replace(records, names=list(dict.fromkeys([*kept, *_FIELDS])), each=_mapped(records, theirs))


def _mapped(records: Records, theirs: list[str]) -> Iterator[CaseInput]:
    left, used = Counter[str](), set[str]()
    for record in records.each:
        values = {name: value for name, value in record.values.items() if name not in theirs}
        fields = _fields_for(list(_assertions(record.values)), values, left)
        used |= fields.keys()
        if records.is_table:
            fields = {name: text_of_value(value) for name, value in fields.items()}
        left.update(name for name in theirs if record.values.get(name) and _is_a_setting(name))
        yield record._replace(values=values | fields)
    if used:
        records.notes.append(
            say(
                "The assertions were read as {fields}, which count only if the suite has a check for them.",
                fields=[name for name in _FIELDS if name in used],
            )
        )
    if left:
        records.notes.append(
            say(
                "These have no counterpart in a case, so they are left out and not checked: {names}.",
                names=[f"{name[:40]} ({n})" for name, n in left.most_common(30)],
            )
        )


def _is_a_setting(name: str) -> bool:
    return name.strip("_").lower() not in ("assert", "description") and not _EXPECTED.fullmatch(name)


def _assertions(values: Mapping[str, Any]) -> Iterator[tuple[str, list[str]]]:
    """Each one's type, and its texts. One that is scripted, templated or transformed has none."""
    listed = values.get("assert") or []
    for each in listed if isinstance(listed, list) else [listed]:
        given = each if isinstance(each, dict) else {}
        value = None if given.keys() & {"transform", "$ref"} else given.get("value")
        texts = [] if value is None else value if isinstance(value, list) else [value]
        yield str(given.get("type", "assert")), list(map(text_of_value, texts))
    for name, written in values.items():
        if _EXPECTED.fullmatch(name) and written and (cell := text_of_value(written).strip()):
            found = _IN_A_CELL.fullmatch(cell)
            if not (found and (found["type"] in _FIELD_FOR or _OTHER_TYPES.fullmatch(found["type"]))):
                yield "equals", [cell]
            elif found["type"].endswith(("-all", "-any")):
                yield found["type"], [each.strip() for each in (found["value"] or "").split(",")]
            else:
                yield found["type"], [found["value"] or ""]


def _fields_for(
    assertions: list[tuple[str, list[str]]], own: Mapping[str, Any], left: Counter[str]
) -> dict[str, Any]:
    """A case has one set of right answers, and `Says` reads that only where there is no phrase."""
    fields: dict[str, Any] = {}
    has_answer = bool(own.get("expected"))
    for kind, given in assertions:
        texts = [text for text in given if text.strip()]
        field = _FIELD_FOR.get(kind.replace("icontains", "contains"))
        is_literal = texts and not any("{{" in text or text.startswith("file://") for text in texts)
        if is_literal and field in ("must_say", "must_not_say"):
            fields.setdefault(field, _items(field, own.get(field))).extend(texts)
        elif is_literal and field and not has_answer and (field == "expected" or len(assertions) == 1):
            fields |= {"expected": texts[0]} | ({"also_accepted": texts[1:]} if texts[1:] else {})
            has_answer = True
        else:
            left[kind] += 1
    return fields


def _items(field: str, written: Any) -> list[Any]:
    return list(written if isinstance(written, list) else field_from(field, str(written or "")) or ())


def _with_the_users_turns(record: CaseInput) -> CaseInput:
    """The application gives the other turns itself."""
    turns = record.values.get("turns")
    if isinstance(turns, list) and all(isinstance(turn, dict) for turn in turns):
        said = [turn.get("content") for turn in turns if turn.get("role") == "user"]
        return record._replace(values={**record.values, "turns": said})
    return record
