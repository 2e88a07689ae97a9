"""Translating a JSON Schema's patterns, which are ECMAScript's, into Python's."""

import re
from functools import cache

import regex

_RANGES = {
    "d": "0-9",
    "D": r"\x00-/:-\U0010ffff",
    "w": "0-9A-Z_a-z",
    "W": r"\x00-/:-@\[-\^`{-\U0010ffff",
}
_TOKENS = {
    "$": r"\Z",  # Python's also matches before a last newline
    r"\b": r"(?a:\b)",
    r"\B": r"(?a:\B)",
    **{f"\\{letter}": f"[{ranges}]" for letter, ranges in _RANGES.items()},
}
_TOKEN_OR_SET = re.compile(r"\\.|\$|\[(?:\\.|[^\]\\])*\]", re.DOTALL)
_IN_A_SET = re.compile(r"(-?)\\([dDwW])(-?)|\\.", re.DOTALL)


@cache
def python_pattern(pattern: str) -> str:
    return _TOKEN_OR_SET.sub(
        lambda found: _TOKENS.get(found[0]) or _IN_A_SET.sub(_expand_class, found[0]), pattern
    )


def is_pattern(pattern: object) -> bool:
    try:
        return not isinstance(pattern, str) or bool(regex.compile(python_pattern(pattern)))
    except regex.error:
        return False


def _expand_class(found: re.Match[str]) -> str:
    """Spell out a class such as `\\d` inside a set. A hyphen beside it must not make another range."""
    if not found[2]:
        return found[0]
    return (found[1] and r"\-") + _RANGES[found[2]] + (found[3] and r"\-")
