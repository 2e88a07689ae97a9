"""Checks on the values that a suite's author writes. Each refusal names the field and the value."""

import math
import re
import reprlib
from collections.abc import Collection
from fractions import Fraction
from typing import TypeGuard

from digline.core.limits import at_precision
from digline.core.phrases import Phrase, say
from digline.core.refusals import Refusal

Ratio = float | str

_SEGMENT = re.compile(r"[^./\\\x00-\x1f\x7f][^/\\\x00-\x1f\x7f]{0,99}")
_LONE_SURROGATE = re.compile("[\ud800-\udfff]")


def invalid(field: str, value: object, fix: Phrase) -> Refusal:
    return Refusal(say("{field} cannot be {value}.", field=field, value=reprlib.repr(value)), fix)


def is_number(value: object) -> TypeGuard[float]:
    if isinstance(value, float):
        return math.isfinite(value)
    return isinstance(value, int) and not isinstance(value, bool) and abs(value) < 2**64


def is_segment(name: object) -> bool:
    return isinstance(name, str) and bool(_SEGMENT.fullmatch(name)) and not has_lone_surrogate(name)


def has_lone_surrogate(text: str) -> bool:
    return not text.isascii() and _LONE_SURROGATE.search(text) is not None


def storable(text: str) -> str:
    """Neither SQLite nor UTF-8 takes half of a surrogate pair, so it is spelt out."""
    return text.encode(errors="backslashreplace").decode()


def require_segment(field: str, name: str) -> str:
    if not is_segment(name):
        fix = say("It names a folder: use up to 100 characters, with no slash and no leading dot.")
        raise invalid(field, name, fix)
    return name


def require_text(field: str, value: object) -> None:
    if not isinstance(value, str) or not value or has_lone_surrogate(value):
        raise invalid(field, value, say("Give it some text."))


def require_choice(field: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise invalid(field, value, say("Choose from {choices}.", choices=", ".join(choices)))


def require_count(field: str, value: object, least: int = 0) -> None:
    if not isinstance(value, int) or isinstance(value, bool) or value < least:
        raise invalid(field, value, say("Use a whole number, {least} or more.", least=least))


def require_amount(field: str, value: object) -> None:
    if not is_number(value) or value < 0:
        raise invalid(field, value, say("Use a number, zero or more."))


def require_positive(field: str, value: object) -> None:
    if not is_number(value) or value <= 0:
        raise invalid(field, value, say("Use a number above zero."))


def as_ratio(field: str, value: Ratio) -> float:
    """A number from 0 to 1, which may be written as a fraction. An integer stays one: hashes tell."""
    try:
        number = float(Fraction(value)) if isinstance(value, str) else value
    except (ValueError, ZeroDivisionError):
        number = math.nan
    if not is_number(number) or not 0 <= at_precision(number) <= 1:
        raise invalid(field, value, say('Use a number from 0 to 1, or a fraction such as "2/3".'))
    return number


def as_agreement(value: Ratio, samples: int) -> float:
    """A minimum agreement, which some number of the samples must be able to reach exactly."""
    agreement = float(as_ratio("min_agreement", value))
    if all(at_precision(agreement) != at_precision(k / samples) for k in range(1, samples + 1)):
        example = f"{samples // 2 + 1}/{samples}"
        fix = say('Write it as a share of the samples, such as "{example}".', example=example)
        raise invalid("min_agreement", value, fix)
    return agreement
