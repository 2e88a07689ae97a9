"""The kinds of policy setting. One declaration gives its flag, form field, sentence and log entry."""

import dataclasses
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, NamedTuple, TypeVar

from digline.core.limits import as_percent
from digline.core.phrases import Phrase, say
from digline.core.refusals import Refusal
from digline.core.validation import invalid, is_number, require_choice

T = TypeVar("T")


class Option(NamedTuple):
    """One value of a `OneOf`: its title and meaning in the form, and the sentence while it is in force."""

    title: Phrase
    meaning: Phrase
    sentence: Phrase
    called: Phrase | None = None  # in the activity log
    risk: Phrase | None = None  # which whoever chooses it has to accept


@dataclass(frozen=True, kw_only=True)
class OneOf:
    called: Phrase  # as in "Changed the gate from …"
    help: str  # of its flag
    label: Phrase  # in the form
    options: Mapping[str, Option]

    def require(self, name: str, value: object) -> None:
        require_choice(name, value, self.options)

    def in_force(self, policy: object, value: str) -> Phrase:
        return self.options[value].sentence

    def typed(self, value: str) -> object:
        return value

    def from_typed(self, text: str) -> str:
        if text not in self.options:
            raise Refusal(say("Choose {setting}.", setting=self.called))
        return text

    def logged(self, value: str) -> object:
        return (self.options[value].called if value in self.options else None) or value


@dataclass(frozen=True, kw_only=True)
class Number:
    """A whole number, or with `share`, a share that people read and type as a percentage."""

    called: Phrase
    help: str
    label: Phrase
    hint: Phrase
    sentence: Callable[[Any], Phrase]  # of the whole policy
    least: float
    most: float
    share: bool = False

    def require(self, name: str, value: object) -> None:
        if not self._allows(value):
            limits = {"least": f"{self.least:f}".rstrip("0").rstrip("."), "most": f"{self.most:g}"}
            share = say("Use a share from {least} to {most}.", **limits)
            raise invalid(name, value, share if self.share else self._whole_number())

    def in_force(self, policy: object, value: float) -> Phrase:
        return self.sentence(policy)

    def typed(self, value: float) -> object:
        return as_percent(value) if self.share else str(value)

    def from_typed(self, text: str) -> float:
        """As people type it: `10`, and for a share also `2,5` or `2.5 %`."""
        pattern = r"([0-9]{1,3}(?:[.,][0-9]{1,20})?|[.,][0-9]{1,20})\s*%?" if self.share else r"([0-9]{1,9})"
        if found := re.fullmatch(pattern, text.strip()):
            value = float(Decimal(found[1].replace(",", ".")) / 100) if self.share else int(found[1])
            if self._allows(value):
                return value
        limits = {"least": as_percent(self.least), "most": as_percent(self.most)}
        percentage = say("It must be a percentage from {least} to {most}.", **limits)
        raise Refusal(
            say("Correct {setting}.", setting=self.called), percentage if self.share else self._whole_number()
        )

    def logged(self, value: str) -> object:
        return say("{share}%", share=as_percent(value)) if self.share else value

    def _allows(self, value: object) -> bool:
        return (
            is_number(value) and (self.share or isinstance(value, int)) and self.least <= value <= self.most
        )

    def _whole_number(self) -> Phrase:
        return say("Use a whole number from {least} to {most}.", least=int(self.least), most=int(self.most))


Setting = OneOf | Number


def setting(default: T, declared: Setting) -> T:
    """A field of a `Settings` dataclass."""
    return dataclasses.field(default=default, metadata={"setting": declared})


@dataclass(frozen=True)
class Settings:
    """A group of settings that are stored together."""

    def __post_init__(self) -> None:
        for name, each in self.declared().items():
            each.require(name, getattr(self, name))

    @classmethod
    def declared(cls) -> dict[str, Setting]:
        return {field.name: field.metadata["setting"] for field in dataclasses.fields(cls)}

    def differences(self, other: "Settings") -> tuple[str, ...]:
        return tuple(name for name in self.declared() if getattr(self, name) != getattr(other, name))

    def new_risks(self, before: "Settings") -> dict[str, Phrase]:
        """By the name of each setting that has just been given a risky value."""
        chosen = {name: self.declared()[name] for name in self.differences(before)}
        options = {n: each.options[getattr(self, n)] for n, each in chosen.items() if isinstance(each, OneOf)}
        return {name: option.risk for name, option in options.items() if option.risk}

    def in_words(self) -> list[Phrase]:
        """One sentence for each setting."""
        return [each.in_force(self, getattr(self, name)) for name, each in self.declared().items()]
