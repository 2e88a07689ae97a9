"""The journals as an area of the store: listing them, and erasing from them."""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, Final

import msgspec

from digline.core.document.json_text import json_line
from digline.core.document.schema import CaseRecord
from digline.core.perimeter.erased_cases import erase_case
from digline.store.base.files import read_file, remove_file, unreadable, write_file
from digline.store.base.layout import PersonalArea, StoredSuite
from digline.store.base.personal_data import (
    CaseData,
    Erasure,
    Name,
    PersonalData,
    case_data,
    record,
    words_in,
)
from digline.store.runs.documents import RUNS

JOURNAL_VERSION: Final = 3
_ANSWERS = ("passages", "whole")  # what a line has of a case's answers, beside its record
_RECORDS = ("metadata", "reported", "target_config", "judge_config", "artifacts")  # of a line with no case


class _Journals(PersonalArea):
    def personal_data(self, suite: StoredSuite) -> Iterator[PersonalData]:
        for path in self.files(suite):
            for _, entry, case in _lines(path):
                if case:
                    yield case_data(case)
                    yield CaseData(case.case_id, [words_in(entry.get(name)) for name in _ANSWERS])
                yield from (record(entry[name]) for name in _RECORDS if name in entry)

    def erase(self, suite: StoredSuite, erasure: Erasure) -> None:
        """The line that a kill cut short goes too: it may hold anything, and no resume reads it."""
        for path in self.files(suite):
            data = b"".join(_erased(line, entry, case, erasure) + b"\n" for line, entry, case in _lines(path))
            if data != read_file(path):
                write_file(path, data)

    def names(self, suite: StoredSuite, leaving_out: Collection[str]) -> set[Name]:
        kept = (path for path in self.files(suite) if _key_of(path.name) not in leaving_out)
        return {("case", case.case_id) for path in kept for _, _, case in _lines(path) if case}

    def remove_run(self, suite: StoredSuite, key: str) -> None:
        for path in self.files(suite):
            if _key_of(path.name) == key:
                remove_file(path)

    def remove_answers(self, suite: StoredSuite, key: str) -> None:
        self.remove_run(suite, key)


JOURNALS = _Journals("{tenant}/journal/{suite}/{run}.jsonl", version=JOURNAL_VERSION)
# Answers that are being added to a finished run, or to the baseline.
LATER_JOURNALS = _Journals("{tenant}/later-answers/{suite}/{run}.jsonl", version=JOURNAL_VERSION)
# The answers that a request has had so far, under its id.
REQUEST_JOURNALS = _Journals("{tenant}/request-journals/{suite}/{name}.jsonl", version=JOURNAL_VERSION)
# Where the `digline` package on PyPI leaves an interrupted run. A name begins with the run's key.
PEER_JOURNALS = _Journals("{tenant}/runs/{suite}/.pending/{name}.jsonl", version=None)


def unfinished_keys(suite: StoredSuite) -> list[str]:
    """Runs that began and have no document, newest first."""
    keys = {_key_of(name) for area in (JOURNALS, PEER_JOURNALS) for name in area.keys(suite)}
    return sorted((key for key in keys if not RUNS.file(suite, key).exists()), reverse=True)


def discard(suite: StoredSuite, key: str) -> None:
    for area in (JOURNALS, PEER_JOURNALS):
        area.remove_run(suite, key)


def _erased(line: bytes, entry: dict[str, Any], case: CaseRecord | None, erasure: Erasure) -> bytes:
    if case is None:
        struck = entry | {name: erasure.record(entry[name]) for name in _RECORDS if name in entry}
        return line if struck == entry else json_line(struck)
    if case.case_id in erasure.struck:
        texts = {name: erasure.person.struck(entry[name]) for name in (*_ANSWERS, "cause") if name in entry}
        return json_line(entry | texts | {"case": erasure.case(case)})
    if case.case_id not in erasure.markers:
        return line
    erased = erase_case(case, erasure.markers[case.case_id])
    entry = {name: value for name, value in entry.items() if name not in _ANSWERS}
    # The `digline` package on PyPI also keeps the words of an error beside the case.
    return json_line(entry | {"case": erased} | ({"cause": ""} if "cause" in entry else {}))


def _key_of(file_name: str) -> str:
    return file_name.partition(".")[0]


def _lines(path: Path) -> Iterator[tuple[bytes, dict[str, Any], CaseRecord | None]]:
    try:
        for line in (read_file(path) or b"").split(b"\n")[:-1]:
            entry = msgspec.json.decode(line, type=dict[str, Any])
            yield line, entry, msgspec.convert(entry.get("case"), CaseRecord | None)
    except ValueError as error:
        raise unreadable(path, str(error)) from None
