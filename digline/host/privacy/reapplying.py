"""The receipts as one file, and erasing by them again in a store that was restored."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

from digline.clock import timestamp
from digline.core.document.json_text import to_json
from digline.core.document.parts import Record
from digline.core.phrases import say
from digline.core.refusals import NotFound, Refusal
from digline.core.validation import is_segment
from digline.inputs.text_files import read_text
from digline.store.areas import suites_in
from digline.store.base.layout import StoredSuite, tenants_in
from digline.store.base.locks import refuse_to_wait
from digline.store.base.personal_data import CaseData
from digline.store.erasure.eraser import erase
from digline.store.erasure.preview import Choice
from digline.store.erasure.search import personal_data
from digline.store.name_table.table import block, keyed_table
from digline.store.receipts.receipt import (
    Part,
    Receipt,
    is_receipt_id,
    read_receipt,
    receipts_of,
    write_receipt,
)


class _Export(Record, frozen=True):
    receipts_version: Literal[1]
    receipts: list[Receipt]


class Reapplied(NamedTuple):
    """`missed` names the suites that the backup lacks, or has with another name table."""

    receipt: Receipt
    cases: int
    missed: list[str]


def export_receipts(store: Path, tenant: str | None) -> bytes:
    tenants = [each for each in tenants_in(store) if tenant in (None, each)]
    if not tenants:  # an empty export would bring every erased person back
        raise NotFound(say("The store is empty."), say("Name another with --store."))
    return to_json(_Export(1, [each for tenant in tenants for each in receipts_of(store, tenant)]))


def read_export(path: Path) -> list[Receipt]:
    try:
        receipts = msgspec.json.decode(read_text(path), type=_Export).receipts
    except ValueError as error:
        if isinstance(error, Refusal):
            raise
        fix = say("Make it with: digline erase --receipts")
        raise Refusal(
            say("{path} is not a file of receipts.", path=path.name), fix, cause=str(error)
        ) from None
    if not all(is_receipt_id(each.id) and is_segment(each.tenant) for each in receipts):
        raise Refusal(say("{path} is not a file of receipts.", path=path.name))
    return sorted(receipts, key=lambda each: each.at)


def reapply(store: Path, receipts: list[Receipt]) -> Iterator[Reapplied]:
    """One that the store has was carried out before the backup."""
    for receipt in receipts:
        if read_receipt(store, receipt.tenant, receipt.id) is None:
            yield _reapply(store, receipt)


def _reapply(store: Path, receipt: Receipt) -> Reapplied:
    suites = {each.name: each for each in suites_in(store, receipt.tenant)}
    acted = [part for part in receipt.parts if part.cases or part.groups or part.texts]
    parts = {
        suites[p.suite]: p for p in acted if p.suite in suites and keyed_table(suites[p.suite])[0] == p.table
    }
    choices = {stored: _choice(stored, part) for stored, part in parts.items()}
    outcomes = erase(choices, lambda outcomes: receipt, at=timestamp(), on_wait=refuse_to_wait)
    for stored, part in parts.items():  # also a case that came after the backup
        block(stored, {digest: case.token for case in part.cases for digest in case.digests})
    missed = [part.suite for part in acted if part not in parts.values()]
    if suites:
        write_receipt(store, receipt)
    return Reapplied(receipt, sum(len(each.cases) for each in outcomes.values()), missed)


def _choice(stored: StoredSuite, part: Part) -> Choice:
    ids, labels, (_, key) = set[str](), set[str](), keyed_table(stored)
    for held in personal_data(stored):
        if isinstance(held, CaseData):
            ids.add(held.case_id)
            labels.add(held.group or "")
        elif held.kind == "group":
            labels.add(held.text)
    erased = {digest for case in part.cases for digest in case.digests}
    return Choice(
        [case_id for case_id in ids if not erased.isdisjoint(key.digests(case_id))],
        groups=[label for label in labels if key.digests(label)[0] in part.groups],
    )
