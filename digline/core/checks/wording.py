"""A text as the words that a reader sees in it, so that a phrase is found only where it is said."""

import re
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
# A cell shows `2,00 €` or `3.50%` where a sentence may spell the unit out, and leave the zeros off.
_AMOUNT = re.compile(
    r"(?<= )(?:(?:€|euro?) (?P<after>-?\d[\d.,]*)|(?P<before>-?\d[\d.,]*) "
    r"(?:€|eur|euros?|(?P<share>%|percent|per cento?)))(?= )"
)
_DECIMALS = re.compile(r"[.,](\d\d?)$")
_GROUPED = re.compile(r"(?<!^0)[.,](?=\d{3}(?!\d))")  # euros have no third decimal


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


def with_plain_amounts(spaced: str) -> str:
    """Each amount in euros, and each percentage, in one spelling."""

    def respelt(found: re.Match[str]) -> str:
        number = _DECIMALS.sub(
            lambda part: f":{part[1]}".rstrip("0").rstrip(":"), found["before"] or found["after"]
        )
        return f"{number}%" if found["share"] else f"{_GROUPED.sub('', number)}€"

    return _AMOUNT.sub(respelt, spaced)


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
def _markdown() -> Any:
    from markdown_it import MarkdownIt

    return MarkdownIt("js-default")
