"""Phrases, numbers and dates in the reader's language."""

from collections.abc import Mapping
from datetime import UTC, datetime
from decimal import Decimal
from functools import cache, lru_cache
from importlib.resources import files

from digline.core.limits import spell_score
from digline.core.validation import require_choice
from digline.core.wording import Phrase

# Each language by its own name, and the locale that formats its numbers and dates.
LANGUAGES = {"en": "English", "it": "Italiano"}
_FORMATS = {"en": "en_GB", "it": "it"}
SOURCE_LANGUAGE = "en"


class Language:
    def __init__(self, code: str, catalogue: Mapping[str, tuple[str, ...]]) -> None:
        self.code = code
        self._catalogue = catalogue
        self._formats = _FORMATS[code]

    def __call__(self, phrase: Phrase) -> str:
        forms = self._catalogue.get(phrase.message) or (phrase.message, phrase.plural or "")
        # Both languages use the singular for one, and the plural for any other count.
        template = forms[1] if phrase.plural and phrase.values["n"] != 1 else forms[0]
        return template.format_map({name: self.spell(value) for name, value in phrase.values.items()})

    def spell(self, value: object) -> str:
        match value:
            case Phrase():
                return self(value)
            case bool():
                return str(value).lower()
            case int() if abs(value) >= 1000:
                from babel.numbers import format_decimal

                return format_decimal(value, locale=self._formats)
            case Decimal():
                from babel.numbers import get_decimal_symbol

                return f"{value:f}".replace(".", get_decimal_symbol(self._formats))
            case float():
                return spell_score(value)
            case list() | tuple():
                from babel.lists import format_list

                return format_list([self.spell(item) for item in value], locale=self._formats)
        return str(value)

    def percent(self, share: float) -> str:
        return _percent(share, self._formats)

    def moment(self, iso: str) -> str:
        return _time(iso, "d MMM y, HH:mm:ss", self._formats)

    def day(self, iso: str) -> str:
        return _time(iso, "d MMMM y", self._formats)

    def hour(self, iso: str) -> str:
        return _time(iso, "d MMM, HH:mm", self._formats)

    def short_day(self, iso: str) -> str:
        return _time(iso, "d MMM", self._formats)


@cache
def language(code: str) -> Language:
    require_choice("locale", code, LANGUAGES)
    if code == SOURCE_LANGUAGE:
        return Language(code, {})
    from babel.messages.pofile import read_po

    with (files("digline") / "locales" / f"{code}.po").open("rb") as file:
        entries = [(_forms(message.id), _forms(message.string)) for message in read_po(file) if message.id]
    return Language(code, {source[0]: forms for source, forms in entries if all(forms)})


def _forms(text: str | tuple[str, ...] | list[str] | None) -> tuple[str, ...]:
    return tuple(text) if isinstance(text, tuple | list) else (text or "",)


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
