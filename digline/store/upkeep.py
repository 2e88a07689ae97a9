"""What is kept for whoever runs the service: when it was last backed up, and a file to try writing."""

from pathlib import Path
from typing import Literal

from digline.core.document.json_text import to_json
from digline.core.document.parts import Record
from digline.store.base.files import make_private, read_record, write_file
from digline.store.base.layout import PlainArea

LAST_BACKUP = PlainArea(".upkeep/last-backup.json", version=1)
PROBE = PlainArea(".upkeep/probe", version=None)


class _LastBackup(Record, frozen=True):
    last_backup_version: Literal[1]
    at: str


def note_backup(root: Path, at: str) -> None:
    make_private(LAST_BACKUP.at(root).parent)
    write_file(LAST_BACKUP.at(root), to_json(_LastBackup(1, at)))


def last_backup(root: Path) -> str | None:
    return found.at if (found := read_record(LAST_BACKUP.at(root), _LastBackup)) else None


def try_writing(root: Path) -> None:
    make_private(PROBE.at(root).parent)
    write_file(PROBE.at(root), bytes(4096))
