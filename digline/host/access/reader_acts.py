"""What all of the owner's people may do to a suite: comment."""

from digline.core.roles import Role
from digline.core.threads import Subject, require_message
from digline.host.access.named_view import NamedView
from digline.host.activity import Actor
from digline.host.threads.comments import add_note, delete_comment
from digline.store.base.layout import StoredSuite


class ReaderActs:
    def __init__(self, stored: StoredSuite, role: Role, actor: Actor) -> None:
        self._stored = stored
        self._actor = actor
        self.view = NamedView(stored, role, actor)

    def comment(self, subject: Subject, typed: str) -> str:
        return add_note(self._stored, self._actor, subject, "comment", require_message(typed))

    def delete_comment(self, subject: Subject, note_id: str) -> None:
        only_of = None if self.view.role == "owner" else self._actor.name
        delete_comment(self._stored, subject, note_id, only_of=only_of)
