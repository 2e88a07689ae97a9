"""Erasing cases from every area of a suite.

Each step can be repeated, so an erasure that was killed is finished by whoever finds its intent.
"""

from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path

from digline.core.perimeter.mentions import distinctive
from digline.core.refusals import Refusal
from digline.store.areas import PERSONAL_AREAS, drop_caches, names_in_use
from digline.store.erasure.search import Receipt, preview, search_words
from digline.store.erasure_intent import ERASURE_INTENT, read_intent, suites_being_erased, write_intent
from digline.store.files import (
    LOCK_SECONDS,
    remove_file,
)
from digline.store.layout import StoredSuite
from digline.store.locks import exclusive_lock, suite_lock
from digline.store.name_table import minting, remove_names
from digline.store.name_table.table import stored_names


def erase(
    suite: StoredSuite, ids: Collection[str], matching: str, *, at: str, by: str, on_wait: Callable[[], None]
) -> Receipt:
    """`matching` is the text that found them. It is struck from what people wrote, as the ids are."""
    with exclusive_lock(suite, on_wait):
        carry_out(suite)
        receipt = preview(suite, ids, matching)  # a file that cannot be read stops it before any change
        if receipt.cases or receipt.notes:
            with minting(suite) as mint:
                tokens = {case_id: mint("case", case_id) for case_id in receipt.cases}
            write_intent(suite, tokens, distinctive(search_words(ids, matching)), by=by, at=at)
            carry_out(suite)
    return receipt


def finish_erasure(suite: StoredSuite, seconds: float = LOCK_SECONDS) -> None:
    """Waits for one that is at work, and completes one that was interrupted."""
    if ERASURE_INTENT.file(suite).exists():
        with suite_lock(suite, seconds):
            carry_out(suite)


def finish_erasures(root: Path) -> None:
    """For a command about something else. One about that suite is told why it cannot be finished."""
    for suite in suites_being_erased(root):
        with suppress(Refusal):
            finish_erasure(suite, seconds=0)


def carry_out(suite: StoredSuite) -> None:
    """Do what the intent says, if there is one. The caller holds the suite's lock."""
    if (erasure := read_intent(suite)) is None:
        return
    for area in PERSONAL_AREAS:
        area.erase(suite, erasure)
        area.sweep(suite)
    # A group may have been this person's alone, and a search, a setting or a path may have named them.
    unused = stored_names(suite) - names_in_use(suite)
    remove_names(
        suite,
        {
            (kind, text)
            for kind, text in unused
            if kind in ("group", "search") or (kind != "case" and erasure.mentions(text))
        },
    )
    drop_caches(suite)
    remove_file(ERASURE_INTENT.file(suite))
