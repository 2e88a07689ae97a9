"""The one way by which a text of the owner's reaches the house."""

import hashlib
from collections.abc import Collection
from dataclasses import dataclass

from msgspec.structs import replace

from digline.cases.stand_in_texts import with_texts
from digline.clock import timestamp
from digline.core.events import Released, Withdrawn
from digline.core.perimeter.leak_guard import Guarded, guard
from digline.core.phrases import say
from digline.core.refusals import Conflict, Refusal
from digline.core.threads import Likeness, Message, MessageKind, Subject
from digline.host.activity import Actor
from digline.host.threads.comments import read_note, require_draft
from digline.host.threads.guard_sources import guard_sources
from digline.host.threads.subjects import case_id_of, event_fields, writing_about
from digline.store.activity_log import ActivityLog
from digline.store.base.layout import StoredSuite
from digline.store.erasure.guards import consistent_read
from digline.store.name_table.tokens import minting
from digline.store.threads.messages import MESSAGES
from digline.store.threads.notes import NOTES, Note, Release
from digline.store.threads.table import texts_in


@dataclass(frozen=True, slots=True)
class Preview:
    """`text` and `likeness` are exactly what the house would get."""

    subject: Subject
    note: Note
    text: str
    likeness: Likeness | None
    guarded: Guarded
    runs_read: int
    runs: int

    @property
    def seal(self) -> str:
        """The form sends it back, to say what the owner saw."""
        seen = (self.subject, self.note.id, self.text, self.likeness, self.guarded.findings)
        return hashlib.sha256(ascii(seen).encode()).hexdigest()


def preview_release(stored: StoredSuite, note_id: str, keep: Collection[str]) -> Preview:
    """`keep` has the tokens of the names that are to stay as they were written."""
    with consistent_read(stored):
        subject, note = read_note(stored, note_id)
        require_draft(stored, note)
        case_id = case_id_of(stored, subject)
        written = texts_in(note.kind, note.text)
        known, *runs = guard_sources(stored, subject, case_id, written)
        with minting(stored) as mint:
            guarded = guard(written, known, mint, keep)
    if note.kind != "stand_in":
        return Preview(subject, note, guarded.texts[0], None, guarded, *runs)
    # With a token in it, it is another case than the one that was tried.
    likeness = note.attempt.likeness if note.attempt and guarded.texts == written else "untried"
    return Preview(subject, note, with_texts(note.text, guarded.texts), likeness, guarded, *runs)


def release(
    stored: StoredSuite,
    actor: Actor,
    note_id: str,
    *,
    seal: str,
    keep: Collection[str],
    ticks: Collection[str],
) -> None:
    """`ticks` has the place of each of the guard's findings that the owner accepts, from 1."""
    seen = preview_release(stored, note_id, keep)
    if seen.seal != seal:
        raise changed_since_preview()
    findings = len(seen.guarded.findings)
    if not {str(n + 1) for n in range(findings)} <= set(ticks):
        raise Refusal(
            say("Not every highlighted passage was ticked. Nothing was released."),
            say("Tick each one that the software house may read, or take it out."),
        )
    subject, note = seen.subject, seen.note
    with writing_about(stored, subject):
        require_draft(stored, note)
        if read_note(stored, note_id)[1] != note:
            raise changed_since_preview()
        stand_in, at = note.kind == "stand_in", timestamp()
        event = Released(**event_fields(stored, subject, note.id), stand_in=stand_in, ticked=findings)
        # The house's file is the last, so nothing is there that is not on record.
        with ActivityLog(stored.root, stored.tenant).recording(event, by=actor.name, at=at):
            with NOTES.changing(stored) as notes:
                notes.put(subject, replace(note, release=Release(actor.name, seen.text)))
            with MESSAGES.changing(stored) as messages:
                kind: MessageKind = "stand_in" if stand_in else "reply"
                messages.put(subject, Message(note.id, kind, at, seen.text, likeness=seen.likeness))


def withdraw(stored: StoredSuite, actor: Actor, note_id: str) -> None:
    subject, note = read_note(stored, note_id)
    with writing_about(stored, subject), MESSAGES.changing(stored) as messages:
        if (found := messages.find(note.id)) and not found[1].gone:
            event = Withdrawn(**event_fields(stored, subject, note.id), stand_in=note.kind == "stand_in")
            actor.record(stored.tenant, event)
            messages.put(subject, replace(found[1], text="", likeness=None, gone="withdrawn"))


def changed_since_preview() -> Conflict:
    return Conflict(
        say("The text is no longer the one that you previewed. Nothing was released."),
        say("Read the preview again, as it is now."),
    )
