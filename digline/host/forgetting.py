"""Erasing a person, and letting old runs go."""

from collections.abc import Callable, Collection
from datetime import UTC, datetime, timedelta

from digline.core.outputs import nfc
from digline.core.refusals import NotFound, Refusal
from digline.core.wording import say
from digline.host.clock import timestamp
from digline.store.forgetting import erasure, pruning
from digline.store.forgetting.survey import Found, find_cases
from digline.store.layout import StoredSuite
from digline.store.name_table import erased_cases


def find_people(stored: StoredSuite, ids: Collection[str], matching: str | None) -> dict[str, Found]:
    """An id that the store never held is refused: it is mistyped, and its person would stay."""
    if matching is not None and not matching.strip():
        raise Refusal(say("The text to look for is empty."), say("Type a name, or a part of a case's id."))
    found, erased = find_cases(stored, ids, (matching or "").strip()), erased_cases(stored)
    present = {nfc(case_id) for case_id in found}
    if unknown := [repr(each) for each in ids if nfc(each) not in present and not erased.token_of(each)]:
        raise NotFound(
            say("This suite has no case {ids}. Nothing was changed.", ids=unknown),
            say("Look for it with: digline erase --matching TEXT --dry-run"),
        )
    return found


def erase(
    stored: StoredSuite, ids: Collection[str], matching: str, *, by: str, on_wait: Callable[[], None]
) -> erasure.Receipt:
    """`matching` is the text that found them. It is struck from what people wrote, as the ids are."""
    return erasure.erase(stored, ids, matching, at=timestamp(), by=by, on_wait=on_wait)


def prune(
    stored: StoredSuite,
    *,
    keep_days: int | None,
    answers_days: int | None,
    by: str,
    dry_run: bool,
    on_wait: Callable[[], None],
) -> pruning.Pruning:
    now = datetime.now(UTC)

    def ago(days: int | None) -> str:
        return "" if days is None else timestamp(now - timedelta(days))

    return pruning.prune(
        stored,
        runs_before=ago(keep_days),
        answers_before=ago(answers_days),
        at=timestamp(now),
        by=by,
        dry_run=dry_run,
        on_wait=on_wait,
    )
