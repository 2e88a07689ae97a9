"""A run in progress: each case is written down as it finishes, so that a kill loses no paid call."""

import mmap
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal, NamedTuple

import msgspec
from msgspec.structs import replace

from digline.core.document.codec import case_from_record
from digline.core.document.json_text import json_line
from digline.core.document.parts import CallTotals, Record
from digline.core.document.run import Run, case_record
from digline.core.document.schema import CaseRecord
from digline.core.identity import key_of
from digline.core.phrases import say
from digline.core.refusals import Refusal
from digline.core.requests import Request
from digline.core.scores import Passages, Scored, Scores
from digline.store.base.files import append_to, locked, read_file, unreadable, write_file
from digline.store.base.layout import Area, StoredSuite
from digline.store.base.locks import remove_lock_file, run_lock_file
from digline.store.runs.journal_area import JOURNAL_VERSION, JOURNALS, LATER_JOURNALS, REQUEST_JOURNALS


class Header(Record, frozen=True):
    """What must still be true for a resumed run to be one measurement."""

    journal_version: Literal[1, 2, 3]
    created_at: str
    config_hash: str
    cases: str
    setup: str
    git_commit: str | None
    metadata: dict[str, Any]
    # Since version 2.
    total: int | None = None
    judges: str | None = None
    edits: str | None = None

    @property
    def key(self) -> str:
        return key_of(self.created_at, self.config_hash)


class _Entry(Record, frozen=True):
    case: CaseRecord | None = None
    spent: CallTotals | None = None
    resumed_at: str | None = None
    target_config: dict[str, Any] | None = None  # version 1, for `reported`
    # Since version 2.
    done: int = 0
    spent_on_judges: CallTotals | None = None
    reported: dict[str, Mapping[str, Any]] | None = None
    sources: dict[str, str] | None = None
    # Since version 3.
    passages: Passages = ()
    later: bool = False
    whole: Any = None
    part: str = ""


class _Count(msgspec.Struct):
    done: int = 0


class Progress(NamedTuple):
    done: int
    total: int


class Journal:
    """What a run has done so far, also before it was interrupted.

    A request gathers scores beside its own, such as a control's. Those are its `parts`, each with a name.
    """

    def __init__(self, path: Path, header: Header, scores: Scores | None = None) -> None:
        self._path = path
        self.header = header
        self.scores = scores or Scores()
        self.parts: defaultdict[str, Scores] = defaultdict(Scores)
        self.resumed_at: tuple[str, ...] = ()
        self.reported: dict[str, Mapping[str, Any]] = {}
        self.sources: dict[str, str] = {}

    @property
    def done(self) -> int:
        return len(self.scores.results)

    def add_case(self, scored: Scored, part: str = "") -> None:
        """Write down what was just added to `scores`, or to a part."""
        self._append(
            _Entry(
                case_record(scored.result),
                scored.on_target,
                done=self.done,
                spent_on_judges=scored.on_judges,
                passages=scored.passages if any(scored.passages) else (),
                later=scored.later,
                whole=scored.whole,
                part=part,
            )
        )

    def add_setup(self, reported: dict[str, Mapping[str, Any]], sources: dict[str, str]) -> None:
        """Which models answered and which modules ran, if there is news of either."""
        if sources or reported != self.reported:
            self._append(_Entry(done=self.done, reported=reported, sources=sources))
            self.reported, self.sources = reported, self.sources | sources

    def add_resumption(self, moment: str, *, total: int) -> None:
        """The file is written anew: in today's version, and without the line that the kill cut short."""
        self.header = replace(self.header, journal_version=JOURNAL_VERSION, total=total)
        entries = (read_file(self._path) or b"").split(b"\n")[1:-1]
        lines = [json_line(self.header), *entries, json_line(_Entry(resumed_at=moment, done=self.done))]
        write_file(self._path, b"\n".join(lines) + b"\n")
        self.resumed_at += (moment,)

    def replay(self, entry: _Entry) -> None:
        if entry.case:
            result = case_from_record(entry.case)
            (self.parts[entry.part] if entry.part else self.scores).add(
                Scored(result, entry.spent, entry.spent_on_judges, entry.passages, entry.later, entry.whole)
            )
        self.resumed_at += (entry.resumed_at,) if entry.resumed_at else ()
        self.reported |= {"target": entry.target_config} if entry.target_config else entry.reported or {}
        self.sources |= entry.sources or {}

    def _append(self, entry: _Entry) -> None:
        append_to(self._path, json_line(entry) + b"\n")


def progress_of(suite: StoredSuite, key: str) -> Progress | None:
    """Cases finished, from the first and the last line alone. None when the journal does not tell."""
    try:
        with (
            JOURNALS.file(suite, key).open("rb") as file,
            mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data,
        ):
            total = msgspec.json.decode(data.readline(), type=Header).total
            end = data.rfind(b"\n", 0)
            last = msgspec.json.decode(data[data.rfind(b"\n", 0, end) + 1 : end], type=_Count)
    except (OSError, ValueError):
        return None
    return None if total is None else Progress(last.done, total)


@contextmanager
def holding(suite: StoredSuite, key: str) -> Iterator[None]:
    """Marks the run as alive, and keeps a second process from resuming or deleting it."""
    with locked(run_lock_file(suite, key), seconds=2):
        yield
    if not JOURNALS.file(suite, key).exists():
        remove_lock_file(run_lock_file(suite, key))


def begin(suite: StoredSuite, header: Header) -> Journal:
    JOURNALS.write(suite, json_line(header) + b"\n", header.key)
    return Journal(JOURNALS.file(suite, header.key), header)


def read_journal(suite: StoredSuite, key: str) -> Journal:
    path = JOURNALS.file(suite, key)
    if (data := read_file(path)) is None:
        raise Refusal(
            say("The run {key} was begun by another program, and cannot be resumed.", key=key),
            say("Run the suite again."),
        )
    return _replayed(path, data)


def of_later_answers(suite: StoredSuite, run: Run, had: int, scores: Scores) -> Journal:
    """For adding to a run's `scores`. An earlier journal goes on, if it began when the run `had` as many."""
    header = Header(JOURNAL_VERSION, run.created_at, run.config_hash, "", "", None, {}, had)
    return _going_on(LATER_JOURNALS, suite, run.key, header, scores)


def of_request(suite: StoredSuite, request: Request, rules: str, scores: Scores) -> Journal:
    """An earlier journal goes on, if it was of the same cases and rules."""
    header = Header(
        JOURNAL_VERSION, request.asked_at, rules, request.cases, "", request.commit, {}, len(scores.results)
    )
    return _going_on(REQUEST_JOURNALS, suite, request.id, header, scores)


def _going_on(area: Area, suite: StoredSuite, name: str, header: Header, scores: Scores) -> Journal:
    first, data = json_line(header) + b"\n", read_file(path := area.file(suite, name)) or b""
    data = data[: data.rfind(b"\n") + 1] if data.startswith(first) else first
    area.write(suite, data, name)
    return _replayed(path, data, scores)


def _replayed(path: Path, data: bytes, scores: Scores | None = None) -> Journal:
    try:
        first, *rest = data.split(b"\n")[:-1]  # what follows the last newline was cut by the kill
        journal = Journal(path, msgspec.json.decode(first, type=Header), scores)
        for line in rest:
            journal.replay(msgspec.json.decode(line, type=_Entry))
    except (ValueError, KeyError) as error:
        raise unreadable(path, str(error)) from None
    return journal
