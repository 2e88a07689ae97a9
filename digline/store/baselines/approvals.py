"""Who promoted a run, why, and in place of what."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal, Protocol

from msgspec.structs import replace

from digline.core.document.json_text import to_json
from digline.core.document.parts import Record
from digline.core.identity import slug
from digline.core.refusals import Unreadable
from digline.store.base.files import read_record, write_file
from digline.store.base.layout import PersonalArea, StoredSuite
from digline.store.base.personal_data import Erasure, PersonalData, TextData


class Promotion(Record, frozen=True):
    run_key: str
    promoted_at: str


class _Baseline(Protocol):
    """A baseline, or its summary."""

    @property
    def key(self) -> str: ...

    @property
    def promoted_at(self) -> str: ...


def promotion_of(baseline: _Baseline) -> Promotion:
    return Promotion(baseline.key, baseline.promoted_at)


class Approval(Record, frozen=True):
    """Written just before the baseline. One that no baseline leads back to never took effect."""

    approval_version: Literal[1]
    promotion: Promotion
    replaced: Promotion | None
    by: str
    reason: str
    answers: tuple[int, ...]  # how many each case had recorded, in the run's order


class _Approvals(PersonalArea):
    """An approver's reason may name a person."""

    def personal_data(self, suite: StoredSuite) -> Iterator[PersonalData]:
        return (TextData("reason", approval.reason) for _, approval in every_approval(suite))

    def erase(self, suite: StoredSuite, erasure: Erasure) -> None:
        for path, approval in every_approval(suite):
            if erasure.mentions(approval.reason):
                write_file(path, to_json(replace(approval, reason=erasure.mentions.strike(approval.reason))))


APPROVALS = _Approvals("{tenant}/approvals/{suite}/{name}.json", version=1)


def write_approval(suite: StoredSuite, approval: Approval) -> None:
    APPROVALS.write(suite, to_json(approval), _name(approval.promotion))


def every_approval(suite: StoredSuite) -> list[tuple[Path, Approval]]:
    """Also those that never took effect."""
    return [(path, found) for path in APPROVALS.files(suite) if (found := read_record(path, Approval))]


def read_approval(suite: StoredSuite, promotion: Promotion) -> Approval | None:
    """None for a baseline that another program, or another clone, promoted."""
    return APPROVALS.read(suite, Approval, _name(promotion))


def intact_approval(suite: StoredSuite, promotion: Promotion) -> Approval | None:
    """For what can do without it: a damaged record counts as none."""
    with suppress(Unreadable):
        return read_approval(suite, promotion)
    return None


def promotions_up_to(suite: StoredSuite, present: Promotion) -> list[Promotion]:
    """The present promotion and those before it, newest first, as far back as they can be read."""
    chain = [present]
    while (found := intact_approval(suite, chain[-1])) and found.replaced and found.replaced not in chain:
        chain.append(found.replaced)
    return chain


def _name(promotion: Promotion) -> str:
    return f"{slug(promotion.promoted_at)}_{slug(promotion.run_key)}"
