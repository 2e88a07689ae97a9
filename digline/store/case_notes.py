"""Each case's group and expected answer, kept beside its run: the run document has no place for them."""

from collections.abc import Collection, Iterator, Mapping
from typing import Literal

from msgspec import structs

from digline.core.document.json_text import to_json
from digline.core.document.parts import CaseNote, Record
from digline.store.holdings import Erasure, HeldCase, Holding, Name
from digline.store.layout import PersonalArea, StoredSuite


class _Notes(Record, frozen=True):
    case_notes_version: Literal[1]
    cases: dict[str, CaseNote]


class _CaseNotes(PersonalArea):
    def holdings(self, suite: StoredSuite) -> Iterator[Holding]:
        for key in self.keys(suite):
            for case_id, note in read_case_notes(suite, key).items():
                yield HeldCase(case_id, [note.expected or ""], group=note.group)

    def erase(self, suite: StoredSuite, erasure: Erasure) -> None:
        for key in self.keys(suite):
            notes = read_case_notes(suite, key)
            kept = {
                id: structs.replace(note, group=erasure.groups.get(note.group or "", note.group))
                for id, note in notes.items()
                if id not in erasure.tokens
            }
            if not kept:
                self.remove_run(suite, key)
            elif kept != notes:
                write_case_notes(suite, key, kept)

    def names(self, suite: StoredSuite, leaving_out: Collection[str]) -> set[Name]:
        """Pages give a token to each group."""
        keys = (key for key in self.keys(suite) if key not in leaving_out)
        notes = (note for key in keys for note in read_case_notes(suite, key).values())
        return {("group", note.group) for note in notes if note.group}


CASE_NOTES = _CaseNotes("{tenant}/case-notes/{suite}/{run}.json", version=1)


def write_case_notes(suite: StoredSuite, key: str, notes: Mapping[str, CaseNote]) -> None:
    if notes:
        CASE_NOTES.write(suite, to_json(_Notes(1, dict(notes))), key)


def read_case_notes(suite: StoredSuite, key: str) -> Mapping[str, CaseNote]:
    notes = CASE_NOTES.read(suite, _Notes, key)
    return notes.cases if notes else {}
