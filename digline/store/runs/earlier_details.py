"""Reading the seven files in which release 0.1 kept a run's details."""

import os
from collections.abc import Iterator
from typing import Any, Literal

import msgspec

from digline.core.comparison.edits import RuleFingerprints
from digline.core.document.json_text import json_line
from digline.core.document.parts import CaseNote, Record
from digline.core.run_details import CaseDetails, Details, RunInfo
from digline.store.base.files import read_file, unreadable
from digline.store.base.layout import PersonalArea, StoredSuite
from digline.store.base.personal_data import Erasure, PersonalData


class _Earlier(PersonalArea):
    """The area of the details searches these files, and merges them before it erases."""

    def personal_data(self, suite: StoredSuite) -> Iterator[PersonalData]:
        return iter(())

    def erase(self, suite: StoredSuite, erasure: Erasure) -> None:
        pass


def _area(folder: str, suffix: str = ".json") -> _Earlier:
    return _Earlier(f"{{tenant}}/{folder}/{{suite}}/{{run}}{suffix}", version=1, watched=False)


_INFO, _NOTES, _FINGERPRINTS, _FIELDS, _ANCESTORS, _OVERLAPS = map(
    _area, ("run-info", "case-notes", "fingerprints", "case-fields", "ancestors", "outlasted")
)
_PASSAGES = _area("passages", ".jsonl")
EARLIER_DETAILS = (_INFO, _NOTES, _FINGERPRINTS, _FIELDS, _ANCESTORS, _OVERLAPS, _PASSAGES)


class _Info(RunInfo, frozen=True, kw_only=True):
    run_info_version: Literal[1]


class _Notes(Record, frozen=True):
    case_notes_version: Literal[1]
    cases: dict[str, CaseNote]


class _Fingerprints(RuleFingerprints, frozen=True, kw_only=True):
    fingerprints_version: Literal[1]
    cases: dict[str, dict[str, str]]


class _Fields(Record, frozen=True):
    case_fields_version: Literal[1]
    cases: dict[str, dict[str, msgspec.Raw]]


class _Ancestors(Record, frozen=True):
    ancestors_version: Literal[1]
    commits: tuple[str, ...]


class _Overlaps(Record, frozen=True):
    outlasted_version: Literal[1]
    by: tuple[str, ...]


class _Passages(Record, frozen=True):
    passages_version: Literal[1]
    case_id: str
    passages: list[list[str]]


def keys(suite: StoredSuite) -> list[str]:
    return sorted({key for area in EARLIER_DETAILS for key in area.keys(suite)})


def exist(suite: StoredSuite, key: str) -> bool:
    return any(os.path.lexists(area.file(suite, key)) for area in EARLIER_DETAILS)


def remove(suite: StoredSuite, key: str) -> None:
    for area in EARLIER_DETAILS:
        area.remove_run(suite, key)


def read(suite: StoredSuite, key: str) -> Details:
    info, prints = _INFO.read(suite, _Info, key), _FINGERPRINTS.read(suite, _Fingerprints, key)
    ancestors, overlaps = _ANCESTORS.read(suite, _Ancestors, key), _OVERLAPS.read(suite, _Overlaps, key)
    notes, fields = _NOTES.read(suite, _Notes, key), _FIELDS.read(suite, _Fields, key)
    noted = notes.cases if notes else {}
    columns: list[dict[str, Any]] = [
        prints.cases if prints else {},
        fields.cases if fields else {},
        _passages(suite, key),
    ]
    cases = [
        CaseDetails(
            id,
            noted.get(id, CaseNote()).group,
            noted.get(id, CaseNote()).expected,
            *(json_line(column[id]) if id in column else None for column in columns),
        )
        for id in dict.fromkeys(id for column in (*columns, noted) for id in column)
    ]
    return Details(
        info and msgspec.convert(info, RunInfo, from_attributes=True),
        prints and msgspec.convert(prints, RuleFingerprints, from_attributes=True),
        cases,
        ancestors.commits if ancestors else None,
        overlaps.by if overlaps else (),
    )


def _passages(suite: StoredSuite, key: str) -> dict[str, list[list[str]]]:
    """Of two lines about one case, the later counts. A kill may have cut the last one short."""
    data = read_file(path := _PASSAGES.file(suite, key)) or b""
    try:
        lines = msgspec.json.Decoder(_Passages).decode_lines(data[: data.rfind(b"\n") + 1])
    except ValueError as error:
        raise unreadable(path, str(error)) from None
    return {line.case_id: line.passages for line in lines}
