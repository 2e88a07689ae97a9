"""What the owner's people write in a thread. Nothing here reaches the house."""

import secrets
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from msgspec.structs import replace

from digline.clock import timestamp
from digline.core.events import RoleRemoved
from digline.core.perimeter.mentions import text_digest
from digline.core.phrases import say
from digline.core.refusals import Conflict, Forbidden
from digline.core.threads import MOST_IN_A_THREAD, Message, Subject
from digline.host.activity import Actor
from digline.host.threads.subjects import THREAD_IS_FULL, require_nothing_new, writing_about
from digline.store.activity_log import ActivityLog
from digline.store.base.layout import StoredSuite
from digline.store.threads.messages import MESSAGES
from digline.store.threads.notes import NOTES, Note, NoteKind
from digline.store.threads.table import ThreadArea


def add_note(stored: StoredSuite, actor: Actor, subject: Subject, kind: NoteKind, text: str) -> str:
    """Returns its id. Sent twice in a row, it is there once."""
    with writing_about(stored, subject), NOTES.changing(stored) as table:
        earlier = table.about(subject)
        for last in earlier[-1:]:
            if (last.kind, last.by, last.text, last.release) == (kind, actor.name, text, None):
                return last.id
        if len(earlier) >= MOST_IN_A_THREAD:
            raise Conflict(*THREAD_IS_FULL)
        table.put(subject, note := Note(secrets.token_hex(6), kind, timestamp(), actor.name, text))
    return note.id


def read_note(stored: StoredSuite, note_id: str) -> tuple[Subject, Note]:
    with NOTES.reading(stored) as table:
        if found := table.find(note_id):
            return found
    raise Conflict(say("This has been discarded meanwhile, or its case has been erased."))


def released_as(stored: StoredSuite, note_id: str) -> Message | None:
    with MESSAGES.reading(stored) as table:
        return found[1] if (found := table.find(note_id)) else None


def change_draft(stored: StoredSuite, note_id: str, change: Callable[[Note], Note | None]) -> None:
    """`change` may refuse, and gives None to discard it."""
    subject, _ = read_note(stored, note_id)
    with writing_about(stored, subject):
        _, note = read_note(stored, note_id)
        require_draft(stored, note)
        changed = change(note)
        with NOTES.changing(stored) as table:
            if changed:
                table.put(subject, changed)
            else:
                table.remove(note_id)


def rewrite(stored: StoredSuite, actor: Actor, note_id: str, text: str, *, seen: str) -> None:
    def change(note: Note) -> Note:
        if text == note.text:
            return note
        require_edition(note, seen)
        return replace(note, text=text, by=actor.name, attempt=None, release=None)

    change_draft(stored, note_id, change)


def discard(stored: StoredSuite, note_id: str, *, seen: str) -> None:
    change_draft(stored, note_id, lambda note: require_edition(note, seen))


def delete_comment(stored: StoredSuite, subject: Subject, note_id: str, *, only_of: str | None) -> None:
    """With `only_of`, it has to be that person's own."""
    with writing_about(stored, subject), NOTES.changing(stored) as table:
        for note in table.about(subject):
            if (note.id, note.kind) == (note_id, "comment"):
                if only_of is not None and not is_by(stored, note, only_of):
                    raise Forbidden(say("Only an owner can delete someone else's comment."))
                table.remove(note.id)


def is_by(stored: StoredSuite, note: Note, name: str) -> bool:
    """Whoever has a name that was removed since may be someone else."""
    if note.by != name:
        return False
    removals = ActivityLog(stored.root, stored.tenant).entries([RoleRemoved])
    return not any(each.at > note.at and each.event == RoleRemoved(account=name) for each in removals)


def require_edition(note: Note, seen: str) -> None:
    if text_digest(note.text) != seen:
        raise Conflict(
            say("{who} changed this draft while you had it open. Nothing was changed.", who=note.by),
            say("The page shows both. Send the form again to replace theirs with yours."),
        )


def require_draft(stored: StoredSuite, note: Note) -> None:
    if note.kind == "comment" or released_as(stored, note.id):
        raise Conflict(say("This has been released already, and can no longer be changed."))


def close_as_owner(stored: StoredSuite, subject: Subject, seen: str) -> None:
    """Each side is closed only if it has this thread, so the house learns of none that it cannot read."""
    areas: tuple[ThreadArea[Any], ...] = (MESSAGES, NOTES)
    with writing_about(stored, subject), ExitStack() as stack:
        tables = [stack.enter_context(area.changing(stored)) for area in areas]
        heads = [table.heads(subject.run).get(subject) for table in tables]
        require_nothing_new(heads, seen)
        for table, head in zip(tables, heads, strict=True):
            if head:
                table.close(subject, timestamp())
