"""Regular expressions with a time limit: `re` may backtrack without end, and `regex` can give up."""

import re
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

from digline.core.checks.base import OverLimit
from digline.core.outputs import nfc
from digline.core.phrases import say
from digline.core.refusals import Refusal
from digline.core.validation import require_text

if TYPE_CHECKING:
    import regex

REGEX_SECONDS = 2.0


def require_pattern(field: str, pattern: str) -> re.Pattern[str]:
    require_text(field, pattern)
    try:
        return re.compile(pattern)
    except re.error as error:
        message = say("{field} is not a valid regular expression.", field=field)
        raise Refusal(message, cause=f"{pattern!r}: {error}") from None


def search(pattern: str, text: object) -> bool:
    return next(matches(pattern, text), None) is not None


def matches(pattern: str, text: object) -> Iterator[str]:
    try:
        yield from (found[0] for found in _compiled(pattern).finditer(nfc(text), timeout=REGEX_SECONDS))
    except TimeoutError:
        raise OverLimit(f"a pattern took more than {REGEX_SECONDS:g} seconds") from None


@cache
def _compiled(pattern: str) -> "regex.Pattern[str]":
    import regex

    return regex.compile(nfc(pattern))


def matches_anything(pattern: str) -> bool:
    """Whether a pattern matches the empty text with no anchors or look-arounds, and so every text."""
    anchored = re.search(r"\^|\\A", pattern) and re.search(r"\$|\\[Zz]", pattern)
    return not (anchored or re.search(r"\(\?(?:[=!(]|<[=!])|\\B", pattern)) and search(pattern, "")
