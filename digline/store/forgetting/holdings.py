"""Every file of a suite that can hold a case. One that cannot be read is refused, never skipped."""

from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import Any

import msgspec

from digline.core.document.codec import case_from_record, to_json_line
from digline.core.document.run import CaseResult, Run, case_record
from digline.core.document.schema import CaseRecord
from digline.core.perimeter.projection import TokenKind
from digline.store.case_notes import read_case_notes
from digline.store.files import names_in, read_file, unreadable, write_file
from digline.store.layout import StoredSuite
from digline.store.runs import read_document

# The areas in which a suite has a folder with the owner's words in it.
FOLDERS = ("runs", "replaced", "case-notes", "journal", "approvals")


def documents(suite: StoredSuite) -> Iterator[tuple[Path, Run]]:
    """The baseline, the runs, and the baselines that were replaced. One at a time, as they are large."""
    for path in (suite.baseline, *files_in(suite, "runs"), *files_in(suite, "replaced")):
        if run := read_document(suite, path):
            yield path, run


def files_in(suite: StoredSuite, area: str) -> list[Path]:
    return _files(suite.folder(area), ".json")


def groups_in_notes(suite: StoredSuite, leaving_out: Collection[str] = ()) -> set[tuple[TokenKind, str]]:
    keys = (path.stem for path in files_in(suite, "case-notes") if path.stem not in leaving_out)
    return {
        ("group", note.group) for key in keys for note in read_case_notes(suite, key).values() if note.group
    }


def journals(suite: StoredSuite) -> list[Path]:
    return _files(suite.folder("journal"), ".jsonl") + _files(suite.folder("runs") / ".pending", ".jsonl")


def journalled_cases(path: Path) -> Iterator[CaseResult]:
    for _, _, case in _lines(path):
        if case:
            yield case


def rewrite_journal(path: Path, change: Callable[[CaseResult], CaseResult]) -> None:
    """The line that a kill cut short goes: it may hold anything, and no resume reads it."""
    lines = []
    for line, entry, case in _lines(path):
        if case and (changed := change(case)) != case:
            # The `digline` package on PyPI also keeps the words of an error beside the case.
            line = to_json_line(
                entry | {"case": case_record(changed)} | ({"cause": ""} if "cause" in entry else {})
            )
        lines.append(line)
    if (data := b"".join(line + b"\n" for line in lines)) != read_file(path):
        write_file(path, data)


def _lines(path: Path) -> Iterator[tuple[bytes, dict[str, Any], CaseResult | None]]:
    try:
        for line in (read_file(path) or b"").split(b"\n")[:-1]:
            entry = msgspec.json.decode(line, type=dict[str, Any])
            record = msgspec.convert(entry.get("case"), CaseRecord | None)
            yield line, entry, case_from_record(record) if record else None
    except ValueError as error:
        raise unreadable(path, str(error)) from None


def _files(folder: Path, suffix: str) -> list[Path]:
    return [folder / f"{name}{suffix}" for name in names_in(folder, suffix)]
