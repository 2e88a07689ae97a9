"""A suite's threads as the owner's people read them: with comments and drafts, and with names for tokens."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from digline.core.findings.finding import FullFinding
from digline.core.perimeter.erased_cases import marker_for
from digline.core.perimeter.resolution import ResolvedPiece, resolve_text
from digline.core.phrases import Phrase
from digline.core.threads import Message, Subject
from digline.host.access.shared_threads import SharedThreads, Thread
from digline.host.threads.comments import is_by, read_note, released_as
from digline.host.threads.stand_in_cases import Original, original_of, why_untriable
from digline.host.threads.subjects import finding_of
from digline.store.index.scores import CaseInRun, case_scores
from digline.store.name_table.tokens import resolving
from digline.store.threads.messages import MESSAGES
from digline.store.threads.notes import NOTES, Note, Release
from digline.store.threads.table import Head


@dataclass(frozen=True)
class WholeThread(Thread):
    """`readings` has each text with its names back."""

    case_id: str
    notes: Sequence[Note]
    readings: Mapping[str, Sequence[ResolvedPiece]]

    @property
    def posts(self) -> Sequence[tuple[Message | None, Note | None]]:
        """What was released has both, and stands where the house has it."""
        notes = {note.id: note for note in self.notes}
        shared = [(message.at, message, notes.pop(message.id, None)) for message in self.messages]
        every = [*shared, *((note.at, None, note) for note in notes.values())]
        return [(message, note) for _, message, note in sorted(every, key=lambda each: each[0])]

    @property
    def last_at(self) -> str:
        return max([super().last_at, *(note.at for note in self.notes)])

    @property
    def drafts(self) -> list[Note]:
        return [note for message, note in self.posts if note and not message and note.kind != "comment"]


class WholeThreads(SharedThreads):
    def waiting(self) -> list[Subject]:
        """Those in which the house has had no answer."""
        with self._reading():
            heads = {each: head for each, head in super()._heads(None).items() if not head.closed}
            with NOTES.reading(self._stored) as notes, MESSAGES.reading(self._stored) as messages:
                released = notes.where("json_type(record, '$.release') NOTNULL") if heads else ()
                written = {
                    subject: note.at for subject, note in sorted(released, key=lambda each: each[1].at)
                }
                asked = {
                    subject: each.at
                    for subject, each in (messages.where("kind = 'question'") if heads else ())
                }
        return [
            each
            for each, head in heads.items()
            if head.kind == "question" or asked.get(each, "") > written.get(each, "")
        ]

    def is_by(self, note: Note, name: str) -> bool:
        with self._reading():
            return is_by(self._stored, note, name)

    def drafts(self) -> list[tuple[Subject, Note]]:
        """Of the threads that are open."""
        with self._reading(), NOTES.reading(self._stored) as notes:
            found = list(notes.where("kind != 'comment' AND json_type(record, '$.release') ISNULL"))
            heads = self._heads(None) if found else {}
        return [(subject, note) for subject, note in found if subject in heads and not heads[subject].closed]

    def note(self, note_id: str) -> tuple[Subject, Note, Message | None]:
        """With what the house has of it."""
        with self._reading():
            return *read_note(self._stored, note_id), released_as(self._stored, note_id)

    def fails(self, subject: Subject) -> bool:
        """Whether there is anything for a stand-in to fail as."""
        with self._reading():
            found = case_scores(self._stored, subject.case, [subject.run]).found[subject.run]
        return isinstance(found, CaseInRun) and any(each.status != "pass" for each in found.checks)

    def finding(self, subject: Subject) -> FullFinding | None:
        with self._reading():
            return finding_of(self._stored, subject)

    def original(self, subject: Subject) -> Original:
        with self._reading():
            return original_of(self._stored, subject)

    def why_untriable(self, original: Original) -> Phrase | None:
        return why_untriable(self._stored, original)

    def _heads(self, run: str | None) -> dict[Subject, Head]:
        heads = super()._heads(run)
        with NOTES.reading(self._stored) as notes:
            for subject, own in notes.heads(run).items():
                shared = heads.get(subject, own)
                heads[subject] = max(shared, own)._replace(closed_at=max(shared.closed_at, own.closed_at))
        return heads

    def _messages(self, subject: Subject) -> list[Message]:
        with MESSAGES.reading(self._stored) as table:
            return table.about(subject)

    def _thread(self, subject: Subject, head: Head | None, timeout_s: float) -> WholeThread:
        shared = super()._thread(subject, head, timeout_s)
        with NOTES.reading(self._stored) as table:
            notes = table.about(subject)
        written: tuple[Message | Note | Release, ...] = (
            *shared.messages,
            *notes,
            *(note.release for note in notes if note.release),
        )
        with resolving(self._stored) as names:
            case_id = subject.token and (names("case", subject.case) or marker_for(subject.case))
            readings = {each.text: resolve_text(each.text, names).pieces for each in written}
        return WholeThread(**vars(shared), case_id=case_id, notes=notes, readings=readings)
