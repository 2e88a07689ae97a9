"""Checks that are valid, and test less than their author can have meant. Released suites must still load."""

import re
from collections.abc import Iterable, Iterator

from digline.core.checks.base import AssertionBase
from digline.core.checks.patterns import search
from digline.core.checks.repeated import innermost
from digline.core.checks.structure import JsonSchema, as_json_data
from digline.core.checks.text import Contains, Length, Regex
from digline.core.phrases import Phrase, say

_LOOKS_AROUND = re.compile(r"\(\?(?:[=!(]|<[=!])|\\B")
_LIKE_A_FIELD = re.compile(r"[{$\s]*case\.(expected|must_say|must_not_say|also_accepted|vars\.\w+)[}\s]*")
_START, _END = re.compile(r"\^|\\A"), re.compile(r"\$|\\[Zz]")


def doubts(checks: Iterable[AssertionBase]) -> Iterator[Phrase]:
    for check in checks:
        match innermost(check):
            case Regex(pattern=pattern) if _matches_anything(pattern):
                yield say(
                    "The check {name} cannot fail: {pattern} matches any answer.",
                    name=check.name,
                    pattern=repr(pattern),
                )
            case Contains(needle=needle) if _LIKE_A_FIELD.fullmatch(needle):
                yield say(
                    "The check {name} looks for the very text {needle}. For each case's own, use says.",
                    name=check.name,
                    needle=repr(needle),
                )
            case Length(minimum=0, maximum=None):
                yield say("The check {name} cannot fail: no answer is shorter than 0.", name=check.name)
            case JsonSchema(schema=schema):
                from digline.core.checks.json_schema import ineffective_keywords

                if idle := ineffective_keywords(as_json_data(schema)):
                    yield say(
                        "In the schema of {name}, these keywords check nothing: {keywords}.",
                        name=check.name,
                        keywords=idle,
                    )


def _matches_anything(pattern: str) -> bool:
    """Whether a pattern matches the empty text with no anchors or look-arounds, and so every text."""
    tied = _LOOKS_AROUND.search(pattern) or (_START.search(pattern) and _END.search(pattern))
    return not tied and search(pattern, "")
