"""Run documents, one file each."""

import os
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import TypeVar

from digline.core.ceilings import DOCUMENT
from digline.core.document.codec import run_from_json, run_to_bytes, run_to_chunks
from digline.core.document.parts import WITHHELD_RESPONSE, RecordedResponse
from digline.core.document.run import Run
from digline.core.document.schema import SCHEMA_VERSION
from digline.core.document.skimming import AnswersByCase, Skimmed, skim
from digline.core.perimeter.erased_cases import erase_cases, erase_groups
from digline.core.perimeter.projection import names_of
from digline.core.phrases import say
from digline.core.refusals import Conflict, Refusal, Unreadable
from digline.core.validation import invalid
from digline.store.base.files import make_private, map_file, read_file, unreadable, write_file
from digline.store.base.layout import PersonalArea, StoredSuite, no_such_run
from digline.store.base.personal_data import Erasure, Name, PersonalData, data_in, struck_head
from digline.store.cache.memory import remembered

Document = TypeVar("Document", Run, Skimmed)


class DocumentArea(PersonalArea):
    """Its files are run documents."""

    def personal_data(self, suite: StoredSuite) -> Iterator[PersonalData]:
        for _, document in self.documents(suite):
            yield from data_in(document)

    def erase(self, suite: StoredSuite, erasure: Erasure) -> None:
        for path, document in self.documents(suite):
            head, cases = erase_cases(document, erasure.markers, erasure.mentions)
            head = erase_groups(struck_head(head, erasure), erasure.groups)
            if (erased := Skimmed(head, tuple(map(erasure.case, cases)))) != document:
                write_file(path, erased.to_chunks())

    def names(self, suite: StoredSuite, leaving_out: Collection[str]) -> set[Name]:
        return {name for _, document in self.documents(suite, leaving_out) for name in names_of(document)}

    def documents(
        self, suite: StoredSuite, leaving_out: Collection[str] = ()
    ) -> Iterator[tuple[Path, Skimmed]]:
        """One at a time, as they are large."""
        for path in self.files(suite, leaving_out):
            if document := _read(suite, path, skim):
                yield path, document


class _Runs(DocumentArea):
    def remove_answers(self, suite: StoredSuite, key: str) -> None:
        if not self.file(suite, key).exists():
            return
        run = read_run(suite, key)
        results = [replace(case, responses=[WITHHELD_RESPONSE] * len(case.responses)) for case in run.results]
        self.write(suite, run_to_chunks(replace(run, results=results)), key)


RUNS = _Runs("{tenant}/runs/{suite}/{run}.json", version=SCHEMA_VERSION)
# Runs of commits that were not the head of the branch. They are apart, so that no list of runs has them.
TRIALS = _Runs("{tenant}/trials/{suite}/{run}.json", version=SCHEMA_VERSION)


def is_trial(suite: StoredSuite, key: str) -> bool:
    return TRIALS.file(suite, key).exists()


def run_file(suite: StoredSuite, key: str) -> Path:
    return (TRIALS if is_trial(suite, key) else RUNS).file(suite, key)


def keys_with_trials(suite: StoredSuite) -> list[str]:
    return run_keys(suite) + TRIALS.keys(suite)[::-1]


def run_keys(suite: StoredSuite) -> list[str]:
    """Newest first, going by the names alone. A damaged file is listed like any other."""
    return RUNS.keys(suite)[::-1]


def keys_to_list(suite: StoredSuite) -> Sequence[str]:
    """The same for a page, at a cost that does not grow with them. A gate never goes by this."""
    return remembered(("keys", suite), lambda: tuple(run_keys(suite)), lambda keys: 100 * len(keys))


def require_storable(suite: StoredSuite, run: Run, *, trial: bool) -> None:
    _require_times(run)
    if run.projected:
        raise Refusal(say("This document is a projection already."), say("Use the stored run."))
    stored = read_file(run_file(suite, run.key))
    if (stored is not None and stored != run_to_bytes(run)) or (is_trial(suite, run.key) and not trial):
        raise Conflict(say("A different run is stored as {key}.", key=run.key), say("Run the suite again."))


def write_run(
    suite: StoredSuite, run: Run, *, trial: bool = False, when_safe: Callable[[], None] | None = None
) -> None:
    """The last step of `save_run`."""
    require_storable(suite, run, trial=trial)
    make_private((area := TRIALS if trial else RUNS).top(suite))
    write_file(area.file(suite, run.key), _within_the_limit(run), when_safe=when_safe)


def _within_the_limit(run: Run) -> Iterator[bytes]:
    """A larger document could not be read again."""
    size = 0
    for chunk in run_to_chunks(run):
        DOCUMENT.require(size := size + len(chunk), f"{run.key}.json", os.environ)
        yield chunk


def read_run(suite: StoredSuite, key: str) -> Run:
    path = run_file(suite, key)
    if (run := read_document(suite, path)) is None:
        raise no_such_run(key)
    if run.key != key:
        raise unreadable(path, f"it holds the run {run.key}")
    return run


def read_document(suite: StoredSuite, path: Path) -> Run | None:
    """A run or a baseline, if the file exists and truly belongs to this suite."""
    return _read(suite, path, run_from_json)


def read_answers(suite: StoredSuite, key: str) -> Mapping[str, Sequence[RecordedResponse]]:
    """Each case's recorded answers. Empty if the run is no longer in the store."""
    _require_size(path := run_file(suite, key))
    return AnswersByCase(data) if (data := map_file(path)) else {}


def _read(suite: StoredSuite, path: Path, parse: Callable[[bytes], Document]) -> Document | None:
    _require_size(path)
    if (data := read_file(path)) is None:
        return None
    try:
        document = parse(data)
        run = document.head if isinstance(document, Skimmed) else document
        _require_times(run)
    except Refusal as refusal:
        if isinstance(refusal, Unreadable) and refusal.fix:  # another schema: nothing is damaged
            message = say("{where}: {message}", where=path.name, message=refusal.message)
            raise Unreadable(message, refusal.fix) from None
        raise unreadable(path, refusal.cause or str(refusal)) from None
    if (run.tenant, run.suite) != (suite.tenant, suite.name):
        raise unreadable(path, "it belongs to another tenant or suite")
    if run.projected:
        raise unreadable(path, "it is a projection, not a run")
    return document


def _require_size(path: Path) -> None:
    DOCUMENT.most(os.environ)  # a mistyped limit is no fault of the file's
    try:
        with suppress(OSError):  # reading it will say what is wrong
            DOCUMENT.require(path.stat().st_size, path.name, os.environ)
    except Refusal as refusal:
        raise Unreadable(refusal.message, refusal.fix) from None


def _require_times(run: Run) -> None:
    for moment in (run.created_at, run.promoted_at or run.created_at):
        try:
            plausible = 1970 < datetime.fromisoformat(moment).year < 3000
        except ValueError:
            plausible = False
        if not plausible:
            raise invalid("created_at, promoted_at", moment, say("Use an ISO 8601 date and time."))
