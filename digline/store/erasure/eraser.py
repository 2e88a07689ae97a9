"""Erasing cases from every area of a suite.

Each step can be repeated, so an erasure that was killed is finished by whoever finds its intent.
"""

import shutil
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from math import ceil
from pathlib import Path

from digline.core.ceilings import MEGABYTE
from digline.core.perimeter.erased_cases import label_for
from digline.core.perimeter.mentions import distinctive
from digline.core.phrases import say
from digline.core.refusals import Refusal
from digline.store.areas import PERSONAL_AREAS, drop_caches, names_in_use
from digline.store.base.files import (
    LOCK_SECONDS,
    STORE_FOLDER,
    NoRoom,
    remove_file,
)
from digline.store.base.layout import StoredSuite
from digline.store.base.locks import exclusive_lock, suite_lock, wanting_a_turn
from digline.store.erasure.preview import Choice, Outcome, preview
from digline.store.name_table import minting, remove_names
from digline.store.name_table.table import stored_names
from digline.store.receipts.intent import (
    ERASURE_INTENT,
    Intent,
    read_intent,
    suites_being_erased,
    write_intent,
)
from digline.store.receipts.receipt import Receipt, write_receipt
from digline.store.requests.worker_state import is_worker_alive

_SPARE_ROOM = 10 * MEGABYTE
_WORKER_YIELDS_IN = 30  # seconds


def erase(
    choices: Mapping[StoredSuite, Choice],
    receipt_for: Callable[[Mapping[StoredSuite, Outcome]], Receipt],
    *,
    at: str,
    on_wait: Callable[[], None],
) -> dict[StoredSuite, Outcome]:
    """In suites of one tenant, all or none. If there is nothing to change, there is no receipt."""
    patience = _WORKER_YIELDS_IN if any(is_worker_alive(suite.root) for suite in choices) else 0
    with wanting_a_turn(choices), exclusive_lock(choices, on_wait, patience=patience):
        for suite in choices:
            carry_out(suite)
        # A file that cannot be read stops it before any change.
        outcomes = {suite: preview(suite, choice) for suite, choice in choices.items()}
        if changing := [suite for suite, outcome in outcomes.items() if outcome.changes]:
            _require_room(changing)
            receipt = receipt_for(outcomes)
            for suite in changing:
                write_intent(suite, _intent(suite, choices[suite], outcomes[suite], receipt, at))
            write_receipt(changing[0].root, receipt)
            for suite in changing:
                carry_out(suite)
    return outcomes


def _intent(suite: StoredSuite, choice: Choice, outcome: Outcome, receipt: Receipt, at: str) -> Intent:
    with minting(suite) as mint:
        tokens = {case_id: mint("case", case_id) for case_id in outcome.cases}
        groups = {label: label_for(mint("group", label)) for label in outcome.groups}
    kept = tuple(each.digest for each in outcome.texts if not each.chosen)
    whole = tuple(each.digest for each in outcome.texts if each.chosen and not each.certain)
    words = tuple(distinctive([*choice.words, *groups]))
    terms, codes = tuple(distinctive(choice.terms)), tuple(sorted(outcome.codes))
    struck, records = tuple(outcome.struck), tuple(each.digest for each in outcome.records if each.chosen)
    return Intent(
        3, at, receipt.by, tokens, words, receipt.id, groups, kept, whole, terms, codes, struck, records
    )


def _require_room(suites: Sequence[StoredSuite]) -> None:
    """Each file is written anew beside the old one, and SQLite needs twice that."""
    files = (path for suite in suites for area in PERSONAL_AREAS for path in area.contents(suite))
    needed = 2 * max((path.stat().st_size for path in files), default=0) + _SPARE_ROOM
    if shutil.disk_usage(suites[0].root / STORE_FOLDER).free < needed:
        raise NoRoom(
            say("The erasure needs {n} MB of free space. Nothing was erased.", n=ceil(needed / MEGABYTE)),
            say("Make room, as with digline prune or digline delete, and erase again."),
        )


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
            if kind in ("group", "search")
            or (kind != "case" and (erasure.mentions(text) or erasure.person(text)))
        },
    )
    drop_caches(suite)
    remove_file(ERASURE_INTENT.file(suite))
