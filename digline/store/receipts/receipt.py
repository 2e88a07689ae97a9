"""What each erasure did, kept for whoever has to answer for it. A receipt holds no name."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from msgspec.structs import replace

from digline.core.document.json_text import to_json
from digline.core.document.parts import Record
from digline.store.base.files import read_record
from digline.store.base.layout import PersonalArea, StoredSuite
from digline.store.base.personal_data import Erasure, PersonalData, TextData


class Left(Record, frozen=True):
    """How much still mentions the person."""

    cases: int = 0
    groups: int = 0
    artifacts: int = 0
    run_details: int = 0
    reasons: int = 0
    files: int = 0
    # Since version 2, in which `records` stand for the artifacts, and `run_details` are names of checks.
    possible: int = 0
    records: int = 0


class ErasedCase(Record, frozen=True):
    """`digests` are of its id, under the name table's key. By them a restore finds it again."""

    token: str
    digests: tuple[str, ...]
    runs: int
    answers: int


class Struck(Record, frozen=True):
    """What a restore needs to strike a name again. All are digests, under the name table's key.

    Each term is its parts, and each part its words. `kept` has the cases and texts that an owner left
    although they have a term, and `chosen` those that were changed although they have none.
    """

    terms: tuple[tuple[tuple[str, ...], ...], ...] = ()
    kept: tuple[str, ...] = ()
    chosen: tuple[str, ...] = ()


class Part(Record, frozen=True):
    """Of one suite. `groups` has a digest of each label. `unsearched` counts the cases with no question."""

    suite: str
    table: str
    cases: tuple[ErasedCase, ...]
    groups: tuple[str, ...]
    texts: int
    unsearched: int
    left: Left
    # Since version 2.
    struck_cases: int = 0
    records: int = 0
    unread: int = 0  # recorded files that are not text
    struck: Struck = Struck()

    @property
    def acted(self) -> bool:
        return bool(self.cases or self.groups or self.texts or self.struck_cases or self.records)


class Receipt(Record, frozen=True):
    """`other_suites` were not erased from, and mention the person."""

    receipt_version: Literal[1, 2]
    id: str
    tenant: str
    at: str
    by: str
    reference: str
    searched: bool  # they were found by a text, and not only by id
    parts: tuple[Part, ...]
    other_suites: tuple[str, ...] = ()
    undone_in: tuple[str, ...] = ()  # the suites in which a restore may have brought the person back

    @property
    def cases(self) -> int:
        return sum(len(part.cases) for part in self.parts)


class _Receipts(PersonalArea):
    """A reference is typed."""

    def personal_data(self, suite: StoredSuite) -> Iterator[PersonalData]:
        return (TextData("reason", each.reference) for each in receipts_of(suite.root, suite.tenant))

    def erase(self, suite: StoredSuite, erasure: Erasure) -> None:
        for each in receipts_of(suite.root, suite.tenant):
            if each.id != erasure.receipt and erasure.mentions(each.reference):
                write_receipt(suite.root, replace(each, reference=erasure.mentions.strike(each.reference)))


RECEIPTS = _Receipts("{tenant}/receipts/{name}.json", version=2)


def is_receipt_id(text: str) -> bool:
    return re.fullmatch("[0-9a-f]{16}", text) is not None


def write_receipt(root: Path, receipt: Receipt) -> None:
    RECEIPTS.write(StoredSuite(root, receipt.tenant, "any"), to_json(receipt), receipt.id)


def read_receipt(root: Path, tenant: str, receipt_id: str) -> Receipt | None:
    return (
        read_record(RECEIPTS.at(root, tenant, key=receipt_id), Receipt) if is_receipt_id(receipt_id) else None
    )


def receipts_of(root: Path, tenant: str) -> list[Receipt]:
    """Newest first."""
    found = (read_receipt(root, tenant, name) for name in RECEIPTS.keys(StoredSuite(root, tenant, "any")))
    return sorted(filter(None, found), key=lambda each: each.at, reverse=True)
