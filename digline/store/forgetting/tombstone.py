"""That the newest run was pruned. Otherwise `latest` would be an older, approved run, and pass any gate."""

from typing import Literal

from digline.core.document.codec import to_json
from digline.core.document.parts import Record
from digline.store.files import make_private, read_record, write_file
from digline.store.layout import StoredSuite


class _Pruned(Record, frozen=True):
    pruned_version: Literal[1]
    newest: str


def note_pruned(suite: StoredSuite, key: str) -> None:
    make_private(suite.area("pruned"))
    write_file(suite.file("pruned", ".json"), to_json(_Pruned(1, max(key, newest_pruned(suite)))))


def newest_pruned(suite: StoredSuite) -> str:
    found = read_record(suite.file("pruned", ".json"), _Pruned)
    return found.newest if found else ""
