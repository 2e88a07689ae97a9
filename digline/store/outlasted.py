"""That an earlier run ended after this one. Whoever then asks for `latest` may mean either."""

from typing import Literal

from digline.core.document.classification import is_run_key
from digline.core.document.json_text import to_json
from digline.core.document.parts import Record
from digline.store.layout import PlainArea, StoredSuite
from digline.store.runs import RUNS, run_keys

OUTLASTED = PlainArea("{tenant}/outlasted/{suite}/{run}.json", version=1)


class _Outlasted(Record, frozen=True):
    outlasted_version: Literal[1]
    by: tuple[str, ...]


def note_outlasting(suite: StoredSuite, key: str) -> None:
    """As the run with this key ends, mark each stored run that started after it."""
    for later in (other for other in run_keys(suite) if other > key and is_run_key(other)):
        OUTLASTED.write(suite, to_json(_Outlasted(1, (*_outlasting(suite, later), key))), later)


def outlasted_by(suite: StoredSuite, key: str) -> str | None:
    """A run that was deleted since no longer counts."""
    return next((other for other in _outlasting(suite, key) if RUNS.file(suite, other).exists()), None)


def _outlasting(suite: StoredSuite, key: str) -> tuple[str, ...]:
    found = OUTLASTED.read(suite, _Outlasted, key)
    return found.by if found else ()
