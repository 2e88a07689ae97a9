"""Each case's group and expected answer, kept beside its run: the run document has no place for them."""

from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from digline.core.document.codec import to_json
from digline.core.document.parts import CaseNote, Record
from digline.store.files import make_private, read_record, write_file
from digline.store.layout import StoredSuite


class _Notes(Record, frozen=True):
    case_notes_version: Literal[1]
    cases: dict[str, CaseNote]


def notes_file(suite: StoredSuite, key: str) -> Path:
    return suite.of_run("case-notes", key)


def write_case_notes(suite: StoredSuite, key: str, notes: Mapping[str, CaseNote]) -> None:
    if notes:
        make_private(suite.area("case-notes"))
        write_file(notes_file(suite, key), to_json(_Notes(1, dict(notes))))


def read_case_notes(suite: StoredSuite, key: str) -> Mapping[str, CaseNote]:
    notes = read_record(notes_file(suite, key), _Notes)
    return notes.cases if notes else {}
