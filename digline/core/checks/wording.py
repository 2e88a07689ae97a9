"""A text as the words that a reader sees in it, so that a phrase is found only where it is said."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import accumulate
from typing import Any

from digline.core.checks.scripts import UNSPACED
from digline.core.outputs import nfc
from digline.core.spelling import plain

_MARKUP = re.compile(r"[*_`~\[\\]|&#?\w+;")
_THOUSANDS = re.compile(r"(?<![\w+.,])\d{1,3}(?:[ ']\d{3})+(?!\d)")
_LETTER = rf"(?:(?!{UNSPACED})[\p{{L}}\p{{Nd}}\p{{Nl}}\p{{M}}])"
_WORD = rf"""
    (?: (?<![\w%)\-–]) [\-–−] (?= \p{{Sc}}? \.? \d ) \p{{Sc}}? )?  # a sign, and no dash between two things
    (?: (?<![\w.]) \. (?=\d) )?                                  # .5
    (?: (?: non | not | no | un | anti ) - (?=\p{{L}}) | non \  (?= \p{{L}}+ [ai]bi?l[ei] \b ) )?
    (?: \d\d? : (?=\d\d) | (?<!/) \d+ / (?= \d++ (?!/) ) )*      # a time or a fraction, and no date
    {_LETTER}+ (?: (?<=\d) [.,] (?=\d) {_LETTER}+ )*
    (?: (?<=\d) \p{{No}}+ | (?<=n) 't \b | - (?= (?: free | less ) \b ) )?
"""
# A cell shows `2 €` or `3%` where a sentence may spell the unit out, or put the sign first.
_UNITS = (
    ("{n} €", "€ {n}", "{n} euro", "{n} euros", "{n} eur", "eur {n}", "euro {n}"),
    ("{n} %", "{n} percent", "{n} per cent", "{n} per cento"),
)


def spaced_words(text: str) -> str:
    """Put each word and sign between spaces, so that only whole ones are found.

    A number is one word with its sign, thousands and decimals. So is a word with what negates it.
    """
    words, foldable = _patterns()
    # Folding would make 10² into 102, and ≠ into =.
    text = plain(text) if text.isascii() else foldable.sub(lambda part: plain(part[0]), nfc(text))
    text = _THOUSANDS.sub(lambda number: re.sub(r"\D", "", number[0]), text)
    spaced = f" {' '.join(word.replace(' ', '-') for word in words.findall(text))} "
    return spaced if spaced.isascii() else spaced.replace("\N{MINUS SIGN}", "-").replace("\N{EN DASH}", "-")


def with_units_respelt(phrase: str) -> Iterator[str]:
    """A spaced phrase, and the same with the unit of its numbers written in each other way."""
    yield phrase
    for ways, pattern in zip(_UNITS, _unit_patterns(), strict=True):
        if pattern.search(phrase):
            yield from (pattern.sub(way.format(n=r"\g<n>"), phrase) for way in ways)


def without_markdown(text: str) -> str:
    """The text as it is shown, without what is struck out, and after it the addresses of its links."""
    if not _MARKUP.search(text):
        return text
    parts = _markdown().parseInline(text)[0].children
    struck = accumulate(part.nesting * (part.tag == "s") for part in parts)
    said = (part for part, depth in zip(parts, struck, strict=True) if not depth)
    shown = "".join("\n" if part.type.endswith("break") else part.content for part in said)
    return "\n¶ ".join([shown, *(part.attrs["href"] for part in parts if "href" in part.attrs)])


@cache
def _patterns() -> tuple[Any, Any]:
    import regex

    return regex.compile(rf"{_WORD} | \S", regex.VERBOSE), regex.compile(r"[^\p{No}\p{So}\p{Sm}]+")


@cache
def _unit_patterns() -> list[Any]:
    import regex

    number = r"(?P<n>-?\d[\d.,]*)"
    return [regex.compile(f"(?<= )(?:{'|'.join(ways).format(n=number)})(?= )") for ways in _UNITS]


@cache
def _markdown() -> Any:
    from markdown_it import MarkdownIt

    return MarkdownIt("js-default")
