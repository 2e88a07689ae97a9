"""What is kept beside a trial: the commits that it contains, and an owner's acceptance."""

from collections.abc import Iterable, Iterator
from typing import Literal

from msgspec.structs import replace

from digline.core.document.json_text import to_json
from digline.core.document.parts import Record
from digline.core.document.run import Run
from digline.store.approvals import Promotion
from digline.store.holdings import Erasure, HeldText, Holding
from digline.store.layout import PersonalArea, PlainArea, StoredSuite
from digline.store.run_info import intact_run_info

ANCESTORS = PlainArea("{tenant}/ancestors/{suite}/{run}.json", version=1)


class _Ancestors(Record, frozen=True):
    ancestors_version: Literal[1]
    commits: tuple[str, ...]


class Acceptance(Record, frozen=True):
    """It holds while `against` is the promotion in force."""

    acceptance_version: Literal[1]
    against: Promotion
    by: str
    at: str
    reason: str
    consents: tuple[str, ...]


class _Acceptances(PersonalArea):
    """A reason may name a person."""

    def holdings(self, suite: StoredSuite) -> Iterator[Holding]:
        found = (read_acceptance(suite, key) for key in self.keys(suite))
        return (HeldText("reason", each.reason) for each in found if each)

    def erase(self, suite: StoredSuite, erasure: Erasure) -> None:
        for key in self.keys(suite):
            if (found := read_acceptance(suite, key)) and erasure.mentions(found.reason):
                write_acceptance(suite, key, replace(found, reason=erasure.mentions.strike(found.reason)))


ACCEPTANCES = _Acceptances("{tenant}/acceptances/{suite}/{run}.json", version=1)


def add_ancestors(suite: StoredSuite, key: str, commits: Iterable[str]) -> None:
    """A trial stands for every commit that has its tree."""
    known = ancestors_of(suite, key) or ()
    ANCESTORS.write(suite, to_json(_Ancestors(1, tuple(dict.fromkeys([*known, *commits])))), key)


def ancestors_of(suite: StoredSuite, key: str) -> tuple[str, ...] | None:
    return found.commits if (found := ANCESTORS.read(suite, _Ancestors, key)) else None


def is_behind(suite: StoredSuite, key: str, baseline: Run) -> bool:
    """Whether it is a trial whose commit lacks the baseline's. One that became the baseline is not."""
    commit = (baseline.git_commit or "").removesuffix("-dirty")
    found = ancestors_of(suite, key) if commit else None
    if found is None or any(each.startswith(commit) for each in found):
        return False
    merged = intact_run_info(suite, baseline.key)
    return merged is None or merged.reused != key


def write_acceptance(suite: StoredSuite, key: str, acceptance: Acceptance) -> None:
    ACCEPTANCES.write(suite, to_json(acceptance), key)


def read_acceptance(suite: StoredSuite, key: str) -> Acceptance | None:
    """Also one that has lapsed."""
    return ACCEPTANCES.read(suite, Acceptance, key)
