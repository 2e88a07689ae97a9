"""Sentences as values, so that any layer can word something without knowing who will read it.

The English text is the key into the catalogues under `locales/`.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from digline.core.limits import spell_score


@dataclass(frozen=True, slots=True)
class Phrase:
    message: str
    values: Mapping[str, object]
    plural: str | None = None

    def __str__(self) -> str:
        template = self.plural if self.plural and self.values["n"] != 1 else self.message
        return template.format_map({name: _in_english(value) for name, value in self.values.items()})


@dataclass(frozen=True, slots=True)
class LanguageName:
    """A language by its code, which each reader sees by its name."""

    code: str

    def __str__(self) -> str:
        return self.code


def say(message: str, /, **values: object) -> Phrase:
    return Phrase(message, values)


def say_n(singular: str, plural: str, n: int, /, **values: object) -> Phrase:
    """A sentence whose form depends on the count `{n}`."""
    return Phrase(singular, {"n": n, **values}, plural)


def _in_english(value: object) -> str:
    if isinstance(value, list | tuple):
        return ", ".join(map(_in_english, value))
    return spell_score(value) if isinstance(value, float) else str(value)
