"""An owner's acceptance of a trial."""

from collections.abc import Iterator
from typing import Literal

from msgspec.structs import replace

from digline.core.document.json_text import to_json
from digline.core.document.parts import Record
from digline.store.base.layout import PersonalArea, StoredSuite
from digline.store.base.personal_data import Erasure, PersonalData, TextData
from digline.store.baselines.approvals import Promotion


class Acceptance(Record, frozen=True):
    """It holds while `against` is the promotion in force, and `worse` for as long as its change does."""

    acceptance_version: Literal[1, 2]
    against: Promotion
    by: str
    at: str
    reason: str
    consents: tuple[str, ...]
    worse: tuple[int, ...] = ()  # the places of the cases that were accepted, among the trial's results
    checks: tuple[tuple[str, ...], ...] = ()  # for each, the identities of those on which. If none, on all


class _Acceptances(PersonalArea):
    """A reason may name a person."""

    def personal_data(self, suite: StoredSuite) -> Iterator[PersonalData]:
        found = (read_acceptance(suite, key) for key in self.keys(suite))
        return (TextData("reason", each.reason) for each in found if each)

    def erase(self, suite: StoredSuite, erasure: Erasure) -> None:
        for key in self.keys(suite):
            if (found := read_acceptance(suite, key)) and erasure.mentions(found.reason):
                write_acceptance(suite, key, replace(found, reason=erasure.mentions.strike(found.reason)))


ACCEPTANCES = _Acceptances("{tenant}/acceptances/{suite}/{run}.json", version=2)


def write_acceptance(suite: StoredSuite, key: str, acceptance: Acceptance) -> None:
    ACCEPTANCES.write(suite, to_json(acceptance), key)


def read_acceptance(suite: StoredSuite, key: str) -> Acceptance | None:
    """Also one that has lapsed."""
    return ACCEPTANCES.read(suite, Acceptance, key)
