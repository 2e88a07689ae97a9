"""A number as Excel shows it, for the usual formats: decimals, thousands, per cent and a currency."""

import re
from decimal import ROUND_HALF_UP, Decimal

_TEXT = r"""(?:"[^"]*"|\\.|[_*].|\[[^]]*]|[ $€£%()+-])*"""
_FORMAT = re.compile(
    rf"(?P<before>{_TEXT})(?P<digits>(?:#,##)?0(?:\.(?P<places>0{{1,15}}))?)(?P<after>{_TEXT})"
)
_LITERAL = re.compile(r'"([^"]*)"|\\(.)|[_*].|\[\$([^]-]*)[^]]*]|\[[^]]*]')


def as_shown(value: float, number_format: str, locale: str) -> str | None:
    """None for any other format. A workbook has no language, so `locale` gives the separators."""
    from babel.numbers import format_decimal

    sections = number_format.split(";")
    has_own_sign = value < 0 and len(sections) > 1
    if not (found := _FORMAT.fullmatch(sections[has_own_sign])) or abs(value) >= 1e12:
        return None
    is_percent = "%" in _LITERAL.sub("", found[0])
    number = Decimal(f"{abs(value):.15g}") * (100 if is_percent else 1)
    rounded = number.quantize(Decimal(10) ** -min(len(found["places"] or ""), 10), ROUND_HALF_UP)
    before, after = (
        _LITERAL.sub(lambda each: "".join(each.groups("")), found[side]) for side in ("before", "after")
    )
    sign = "-" if value < 0 and not has_own_sign else ""
    return f"{sign}{before}{format_decimal(rounded, found['digits'], locale=locale)}{after}".strip()
