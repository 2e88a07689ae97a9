"""Erasing cases from every file of a suite.

The intent is written first and removed last, and each step between can be repeated. So whoever finds an
intent finishes it, and nobody reads a suite from which a person is half erased.
"""

from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import msgspec

from digline.core.document.codec import run_to_bytes, to_json
from digline.core.document.parts import Record
from digline.core.perimeter.erased_cases import Mentions, distinctive, erase_case, erase_cases, marker_for
from digline.core.perimeter.projection import TokenKind, names_of
from digline.core.phrases import say
from digline.core.refusals import Conflict, Refusal
from digline.store.activity import ActivityLog, Event
from digline.store.approvals import Approval
from digline.store.case_notes import read_case_notes, write_case_notes
from digline.store.files import (
    LOCK_SECONDS,
    locked,
    make_private,
    read_record,
    remove_file,
    remove_leftovers,
    write_file,
)
from digline.store.forgetting.holdings import (
    FOLDERS,
    documents,
    files_in,
    groups_in_notes,
    journals,
    rewrite_journal,
)
from digline.store.forgetting.survey import Found, Remains, find_cases, find_remains, reasons_given
from digline.store.forgetting.writers import alone, as_writer
from digline.store.index import drop_index
from digline.store.layout import StoredSuite, suites_being_erased
from digline.store.name_table import (
    ErasedCases,
    erased_cases,
    forget_cases,
    minting,
    remove_names,
    unused_names,
)


class _Intent(Record, frozen=True):
    erasure_version: Literal[1]
    at: str
    by: str
    tokens: dict[str, str]  # by case id
    words: tuple[str, ...]  # struck from what people wrote


@dataclass(frozen=True, slots=True)
class Receipt:
    cases: dict[str, Found]
    notes: int  # reasons for approvals and decisions that mention them
    remains: Remains


def preview(suite: StoredSuite, ids: Collection[str], matching: str = "") -> Receipt:
    """What erasing these cases would do. `matching` is the text by which they were found."""
    found, words = find_cases(suite, ids), _words(ids, matching)
    struck, mentioned = Mentions(distinctive(words)), Mentions(words)
    reasons, remains = reasons_given(suite), find_remains(suite, found, words)
    remains.reasons = sum(mentioned(struck.strike(reason)) for reason in reasons)
    return Receipt(found, sum(map(struck, reasons)), remains)


def erase(
    suite: StoredSuite, ids: Collection[str], matching: str, *, at: str, by: str, on_wait: Callable[[], None]
) -> Receipt:
    with alone(suite, on_wait):
        _finish(suite)
        receipt = preview(suite, ids, matching)  # a file that cannot be read stops it before any change
        if receipt.cases or receipt.notes:
            with minting(suite) as mint:
                tokens = {case_id: mint("case", case_id) for case_id in receipt.cases}
            make_private(suite.area("erasing"))
            write_file(
                suite.erasure, to_json(_Intent(1, at, by, tokens, tuple(distinctive(_words(ids, matching)))))
            )
            _finish(suite)
    return receipt


def finish_erasure(suite: StoredSuite, seconds: float = LOCK_SECONDS) -> None:
    """Waits for one that is at work, and completes one that was interrupted."""
    if suite.erasure.exists():
        with locked(suite.lock, seconds):
            _finish(suite)


def finish_erasures(root: Path) -> None:
    """For a command about something else. One about that suite is told why it cannot be finished."""
    for suite in suites_being_erased(root):
        with suppress(Refusal):
            finish_erasure(suite, seconds=0)


@contextmanager
def admitted(suite: StoredSuite) -> Iterator[ErasedCases]:
    """Around the making of a run. An erasure came before, and is known here, or waits until after."""
    with ExitStack() as stack:
        with locked(suite.lock):
            _finish(suite)
            stack.enter_context(as_writer(suite))
        yield erased_cases(suite)


@contextmanager
def undisturbed(suite: StoredSuite) -> Iterator[None]:
    """Around reading two documents: were a case erased from one alone, it would pair with nothing."""
    finish_erasure(suite)
    before = _last_erasure(suite)
    yield
    if suite.erasure.exists() or _last_erasure(suite) != before:
        raise Conflict(say("A case was being erased while this was read."), say("Try again."))


def _last_erasure(suite: StoredSuite) -> int:
    try:
        return suite.erasure.parent.stat().st_mtime_ns
    except OSError:
        return 0


def _finish(suite: StoredSuite) -> None:
    if (intent := read_record(suite.erasure, _Intent)) is None:
        return
    mentions = Mentions(intent.words)
    markers = {case_id: marker_for(token) for case_id, token in intent.tokens.items()}
    forget_cases(suite, intent.tokens)  # first, so that nothing puts a name back in the table
    used = set[tuple[TokenKind, str]]()
    for path, run in documents(suite):
        used |= names_of(run)
        if (erased := erase_cases(run, markers.get, mentions)) != run:
            write_file(path, run_to_bytes(erased))
    for path in journals(suite):
        rewrite_journal(path, lambda c: erase_case(c, markers[c.case_id]) if c.case_id in markers else c)
    _erase_side_files(suite, markers, mentions)
    # Pages give tokens to groups, and a group may have been this person's alone.
    unused = unused_names(suite, used | groups_in_notes(suite))
    remove_names(
        suite,
        {(kind, text) for kind, text in unused if kind == "group" or (kind != "case" and mentions(text))},
    )
    drop_index(suite)
    event = Event(
        intent.at, intent.by, "erased", suite.name, details={"cases": sorted(intent.tokens.values())}
    )
    ActivityLog(suite.root, suite.tenant).add_erasure(event, mentions)
    for area in FOLDERS:
        remove_leftovers(suite.folder(area))
    for path in (suite.baseline, suite.erasure):
        remove_leftovers(path.parent, of=path.name)
    remove_file(suite.erasure)


def _erase_side_files(suite: StoredSuite, ids: Collection[str], mentions: Mentions) -> None:
    for path in files_in(suite, "case-notes"):
        notes = read_case_notes(suite, path.stem)
        if not (kept := {case_id: note for case_id, note in notes.items() if case_id not in ids}):
            remove_file(path)
        elif len(kept) < len(notes):
            write_case_notes(suite, path.stem, kept)
    for path in files_in(suite, "approvals"):
        if (approval := read_record(path, Approval)) and mentions(approval.reason):
            write_file(
                path, to_json(msgspec.structs.replace(approval, reason=mentions.strike(approval.reason)))
            )


def _words(ids: Collection[str], matching: str) -> tuple[str, ...]:
    return (*ids, matching.strip()) if matching.strip() else tuple(ids)
