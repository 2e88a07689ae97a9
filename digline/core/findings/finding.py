"""A finding: the cases that went wrong in one way."""

from collections.abc import Callable
from functools import partial
from typing import Literal, Self, get_args

from msgspec import Struct, structs

Kind = Literal[
    "failed",
    "empty",
    "cut_off",
    "refusal",
    "not_json",
    "language",
    "longer",
    "shorter",
    "phrase_missing",
    "phrase_forbidden",
    "number",
    "label",
    "tool",
    "passage_lost",
    "personal_data",
    "slower",
    "dearer",
    "judge",
    "other",
]
TraitName = Literal[
    "group",
    "language",
    "long",
    "short",
    "turns",
    "context",
    "date",
    "amount",
    "digits",
    "accents",
    "line_breaks",
    "empty_variable",
    "recent",
]

MOST_FINDINGS, MOST_TRAITS = 5, 2
CODE = "kind-"  # before its kind, it names a finding in an address
CROWD = 5  # a trait that fewer cases have could describe one person


def kind_in(code: str) -> Kind | None:
    return next((kind for kind in get_args(Kind) if code == CODE + kind), None)


class Finding(Struct, frozen=True):
    """Fixed words and a count, with no word of a case or an answer.

    A trait is its name, or `group:NAME` or `language:CODE`.
    """

    kind: Kind
    cases: int
    checks: tuple[str, ...]
    traits: tuple[str, ...]

    @property
    def code(self) -> str:
        return CODE + self.kind

    def projected(self, mint: Callable[[Literal["check", "group"], str], str]) -> Self:
        return self.renamed(partial(mint, "check"), partial(mint, "group"))

    def renamed(self, check: Callable[[str], str], group: Callable[[str], str]) -> Self:
        def trait(code: str) -> str:
            name, _, value = code.partition(":")
            return f"group:{group(value)}" if name == "group" else code

        return structs.replace(
            self, checks=tuple(sorted(map(check, self.checks))), traits=tuple(map(trait, self.traits))
        )


class Shared(Struct, frozen=True):
    """A trait or a word, with how many of a finding's cases have it, and how many of the others."""

    what: str
    cases: int
    others: int
    all_others: int


class Confusion(Struct, frozen=True):
    """How many cases that should have one label were given another. "" is any answer that is no label."""

    expected: str
    answered: str
    before: int | None
    now: int


class Example(Struct, frozen=True):
    case_id: str
    question: str
    before: str | None
    after: str | None


class FullFinding(Struct, frozen=True):
    """A finding with what only those who see names may know of it."""

    told: Finding
    case_ids: tuple[str, ...] = ()
    traits: tuple[Shared, ...] = ()
    words: tuple[Shared, ...] = ()
    phrase: str = ""  # the one that is most often missing, or forbidden and said
    lost_labels: tuple[str, ...] = ()
    confusions: tuple[Confusion, ...] = ()
    example: Example | None = None
    left_out: int = 0  # of the other cases, those that were failing already, and so are not compared with
