"""Phrases, numbers and dates in the reader's language."""

import re
from datetime import UTC, datetime
from decimal import Decimal
from functools import cache, lru_cache
from gettext import NullTranslations
from importlib.resources import files
from io import BytesIO
from typing import cast

from digline.core.limits import spell_score
from digline.core.phrases import LanguageName, Phrase
from digline.core.validation import require_choice

# Each language by its own name, and the locale that formats its numbers and dates.
LANGUAGES = {"en": "English", "it": "Italiano"}
_FORMATS = {"en": "en_GB", "it": "it"}
SOURCE_LANGUAGE = "en"
_WISH = re.compile(r"\s*([a-z][\w-]*)\s*(?:;\s*q\s*=\s*([01](?:\.\d*)?))?\s*")


class Language:
    def __init__(self, code: str, translations: NullTranslations) -> None:
        self.code = code
        self._translations = translations
        self._gettext = cache(translations.gettext)
        self._formats = _FORMATS[code]

    def __call__(self, phrase: Phrase) -> str:
        if phrase.plural:
            template = self._translations.ngettext(
                phrase.message, phrase.plural, cast(int, phrase.values["n"])
            )
        else:
            template = self._gettext(phrase.message)
        return template.format_map({name: self.spell(value) for name, value in phrase.values.items()})

    def spell(self, value: object) -> str:
        match value:
            case str():  # the commonest first
                return str(value)
            case float():
                return spell_score(value)
            case Phrase():
                return self(value)
            case bool():
                return str(value).lower()
            case int() if self.code == SOURCE_LANGUAGE:  # Babel's data takes a tenth of a command to load
                return f"{value:,}"
            case int() if abs(value) >= 1000:
                from babel.numbers import format_decimal

                return format_decimal(value, locale=self._formats)
            case Decimal():
                from babel.numbers import get_decimal_symbol

                return f"{value:f}".replace(".", get_decimal_symbol(self._formats))
            case LanguageName():
                from babel import Locale

                return str(Locale.parse(self._formats).languages.get(value.code, value.code))
            case list() | tuple():
                return self._list([self.spell(item) for item in value])
        return str(value)

    def _list(self, items: list[str]) -> str:
        if self.code == SOURCE_LANGUAGE:  # as for a number
            return " and ".join([", ".join(items[:-1]), items[-1]] if items[1:] else items)
        from babel.lists import format_list

        return format_list(items, locale=self._formats)

    def percent(self, share: float) -> str:
        return _percent(share, self._formats)

    def moment(self, iso: str) -> str:
        return _time(iso, "d MMM y, HH:mm:ss", self._formats)

    def zoned(self, iso: str) -> str:
        return f"{self.moment(iso)} UTC{_time(iso, 'xxx', self._formats)}"

    def day(self, iso: str) -> str:
        return _time(iso, "d MMMM y", self._formats)

    def hour(self, iso: str) -> str:
        return _time(iso, "d MMM, HH:mm", self._formats)

    def age(self, iso: str, now: str) -> str:
        """Such as "3 days ago"."""
        from babel.dates import format_timedelta

        return format_timedelta(
            _local(iso) - _local(now), add_direction=True, threshold=1, locale=self._formats
        )

    def short_day(self, iso: str) -> str:
        return _time(iso, "d MMM", self._formats)


@cache
def language(code: str) -> Language:
    require_choice("locale", code, LANGUAGES)
    if code == SOURCE_LANGUAGE:
        return Language(code, NullTranslations())

    from babel.messages.mofile import write_mo
    from babel.messages.pofile import read_po
    from babel.support import Translations

    # Compiled here, so that no generated file has to be kept in step with the catalogue.
    with (files("digline") / "locales" / f"{code}.po").open("rb") as source, BytesIO() as compiled:
        write_mo(compiled, read_po(source))
        compiled.seek(0)
        return Language(code, Translations(compiled))


def preferred_language(accept_language: str) -> str:
    """The best of ours for a browser's Accept-Language header."""
    from babel import negotiate_locale

    wishes = filter(None, map(_WISH.fullmatch, accept_language.lower().split(",")))
    weights = {wish[1]: weight for wish in wishes if (weight := float(wish[2] or 1))}
    ranked = sorted(weights, key=lambda tag: -weights[tag])
    return negotiate_locale(ranked, LANGUAGES, sep="-", aliases={}) or SOURCE_LANGUAGE


# Charts spell the same values again and again, and Babel parses the locale each time.
@lru_cache(4096)
def _percent(share: float, formats: str) -> str:
    from babel.numbers import format_percent

    return format_percent(share, "#,##0.#%", locale=formats)


@lru_cache(4096)
def _time(iso: str, pattern: str, formats: str) -> str:
    from babel.dates import format_datetime

    return format_datetime(_local(iso), pattern, locale=formats)


def _local(iso: str) -> datetime:
    """In the time zone of this machine, which stands inside the reader's company."""
    moment = datetime.fromisoformat(iso)
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).astimezone()
