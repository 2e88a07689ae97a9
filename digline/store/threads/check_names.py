"""The names of checks and measures that an owner has released to the house."""

from collections.abc import Collection, Iterator, Mapping
from typing import Literal

from digline.core.document.json_text import to_json
from digline.core.document.parts import Record
from digline.store.base.layout import PersonalArea, StoredSuite
from digline.store.base.personal_data import Erasure, Name, PersonalData, TextData


class _Released(Record, frozen=True):
    check_names_version: Literal[1]
    names: dict[str, str]  # by their tokens


class _CheckNames(PersonalArea):
    """Code can make a name out of a case."""

    def personal_data(self, suite: StoredSuite) -> Iterator[PersonalData]:
        return (TextData("reason", name) for name in released_names(suite).values())

    def erase(self, suite: StoredSuite, erasure: Erasure) -> None:
        names = released_names(suite)
        if (kept := {token: name for token, name in names.items() if not erasure.mentions(name)}) != names:
            write_released_names(suite, kept)

    def names(self, suite: StoredSuite, leaving_out: Collection[str]) -> set[Name]:
        return {("check", name) for name in released_names(suite).values()}


CHECK_NAMES = _CheckNames("{tenant}/check-names/{suite}.json", version=1)


def released_names(suite: StoredSuite) -> dict[str, str]:
    found = CHECK_NAMES.read(suite, _Released)
    return found.names if found else {}


def write_released_names(suite: StoredSuite, names: Mapping[str, str]) -> None:
    CHECK_NAMES.write(suite, to_json(_Released(1, dict(names))))
