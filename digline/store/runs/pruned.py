"""That the newest run was pruned. Otherwise `latest` would be an older, approved run, and pass any gate."""

from typing import Literal

from digline.core.document.json_text import to_json
from digline.core.document.parts import Record
from digline.store.base.layout import PlainArea, StoredSuite

PRUNED = PlainArea("{tenant}/pruned/{suite}.json", version=1)


class _Pruned(Record, frozen=True):
    pruned_version: Literal[1]
    newest: str


def note_pruned(suite: StoredSuite, key: str) -> None:
    PRUNED.write(suite, to_json(_Pruned(1, max(key, newest_pruned(suite)))))


def newest_pruned(suite: StoredSuite) -> str:
    found = PRUNED.read(suite, _Pruned)
    return found.newest if found else ""
