"""All of a thread that stays with the owner: comments, and replies and stand-ins as they were written."""

from collections.abc import Iterable
from typing import Literal

from msgspec.structs import replace

from digline.core.document.parts import Record
from digline.core.perimeter.mentions import Mentions
from digline.core.requests import Failure
from digline.core.threads import Likeness, Subject
from digline.store.base.layout import StoredSuite
from digline.store.threads.table import MIGRATIONS, ThreadArea, strike, texts_in

NoteKind = Literal["comment", "reply", "stand_in"]


class Attempt(Record, frozen=True):
    """The worker's try of a stand-in. `troubles` names the checks that it did not pass."""

    by: str
    at: str
    finished_at: str = ""
    likeness: Likeness = "untried"
    troubles: tuple[str, ...] = ()
    answer: str = ""
    failure: Failure | None = None
    log: str = ""


class Release(Record, frozen=True):
    """`text` is what crossed. It stays here when it is withdrawn, since the house may have a copy."""

    by: str
    text: str


class Note(Record, frozen=True):
    """It counts as released only once the messages have its id."""

    id: str
    kind: NoteKind
    at: str
    by: str
    text: str
    attempt: Attempt | None = None
    release: Release | None = None


class _Notes(ThreadArea[Note]):
    shape = Note

    def texts_in(self, entry: Note) -> Iterable[str]:
        yield from texts_in(entry.kind, entry.text)
        if entry.release:
            yield from texts_in(entry.kind, entry.release.text)
        if entry.attempt:
            yield from (entry.attempt.answer, entry.attempt.log, *entry.attempt.troubles)

    def struck(self, entry: Note, mentions: Mentions) -> Note:
        """A try is of a text, and goes when that changes."""
        if not any(map(mentions, self.texts_in(entry))):
            return entry
        release = entry.release and replace(
            entry.release, text=strike(entry.kind, entry.release.text, mentions)
        )
        return replace(entry, text=strike(entry.kind, entry.text, mentions), attempt=None, release=release)


NOTES = _Notes("{tenant}/notes/{suite}.sqlite", version=len(MIGRATIONS))


def stand_ins_to_try(suite: StoredSuite) -> list[tuple[Subject, Note]]:
    if not NOTES.file(suite).exists():  # the worker asks five times a second
        return []
    asked = "json_type(record, '$.attempt') NOTNULL AND json_type(record, '$.attempt.finished_at') ISNULL"
    with NOTES.reading(suite) as table:
        return list(table.where(f"kind = 'stand_in' AND {asked}"))
