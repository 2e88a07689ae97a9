"""Who promoted a run, why, and in place of what."""

from contextlib import suppress
from pathlib import Path
from typing import Literal

from digline.core.document.codec import to_json
from digline.core.document.parts import Record
from digline.core.identity import slug
from digline.core.refusals import Unreadable
from digline.store.files import make_private, read_record, write_file
from digline.store.layout import StoredSuite


class Promotion(Record, frozen=True):
    run_key: str
    promoted_at: str


class Approval(Record, frozen=True):
    """Written just before the baseline. One that no baseline leads back to never took effect."""

    approval_version: Literal[1]
    promotion: Promotion
    replaced: Promotion | None
    by: str
    reason: str
    answers: tuple[int, ...]  # how many each case had recorded, in the run's order


def approval_file(suite: StoredSuite, promotion: Promotion) -> Path:
    return suite.folder("approvals") / f"{slug(promotion.promoted_at)}_{slug(promotion.run_key)}.json"


def write_approval(suite: StoredSuite, approval: Approval) -> None:
    make_private(suite.area("approvals"))
    write_file(approval_file(suite, approval.promotion), to_json(approval))


def read_approval(suite: StoredSuite, promotion: Promotion) -> Approval | None:
    """None for a baseline that another program, or another clone, promoted."""
    return read_record(approval_file(suite, promotion), Approval)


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
