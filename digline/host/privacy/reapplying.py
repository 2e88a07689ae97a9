"""The receipts as one file, and erasing by them again in a store that was restored."""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec
from msgspec.structs import astuple, replace

from digline.clock import timestamp
from digline.core.document.json_text import to_json
from digline.core.document.parts import Record
from digline.core.phrases import say
from digline.core.refusals import NotFound, Refusal
from digline.core.validation import is_segment
from digline.host.privacy.sealing import unsealed
from digline.inputs.text_files import read_text
from digline.store.areas import suites_in
from digline.store.base.layout import tenants_in
from digline.store.base.locks import refuse_to_wait
from digline.store.erasure.eraser import erase
from digline.store.erasure.preview import Outcome
from digline.store.name_table.table import block, keyed_table
from digline.store.receipts.receipt import (
    Left,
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
    outcomes: Collection[Outcome]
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
    """The receipt that is stored says what is true of the restored store."""
    suites = {each.name: each for each in suites_in(store, receipt.tenant)}
    parts = {suites[p.suite]: p for p in receipt.parts if p.suite in suites}
    keys = {stored: key for stored, p in parts.items() if (key := keyed_table(stored))[0] == p.table}
    choices = {stored: unsealed(stored, parts[stored], key, receipt.id) for stored, (_, key) in keys.items()}
    lacks_the_name = receipt.searched and receipt.receipt_version == 1
    undone = [s.name for s, part in parts.items() if lacks_the_name or (part.acted and s not in keys)]
    outcomes = erase(choices, lambda outcomes: receipt, at=timestamp(), on_wait=refuse_to_wait)
    for stored in keys:  # also a case that came after the backup
        block(stored, {digest: case.token for case in parts[stored].cases for digest in case.digests})
    left = {stored.name: outcome.left for stored, outcome in outcomes.items()}
    now = tuple(
        replace(part, left=_most(part.left, left.get(part.suite, part.left))) for part in receipt.parts
    )
    receipt = replace(receipt, parts=now, undone_in=tuple(undone))
    if suites:
        write_receipt(store, receipt)
    missed = [part.suite for part in receipt.parts if part.acted and suites.get(part.suite) not in keys]
    return Reapplied(receipt, outcomes.values(), missed)


def _most(one: Left, other: Left) -> Left:
    return Left(*map(max, astuple(one), astuple(other)))
