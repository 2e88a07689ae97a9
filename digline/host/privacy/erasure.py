"""Finding a person, and erasing them."""

from collections.abc import Callable, Collection

from digline.core.outputs import nfc
from digline.core.phrases import say
from digline.core.refusals import NotFound, Refusal
from digline.host.clock import timestamp
from digline.store.erasure.eraser import erase
from digline.store.erasure.search import Receipt, find_cases
from digline.store.layout import StoredSuite
from digline.store.name_table import erased_cases


def find_people(stored: StoredSuite, ids: Collection[str], matching: str | None) -> list[str]:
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


def erase_people(
    stored: StoredSuite, ids: Collection[str], matching: str, *, by: str, on_wait: Callable[[], None]
) -> Receipt:
    return erase(stored, ids, matching, at=timestamp(), by=by, on_wait=on_wait)
