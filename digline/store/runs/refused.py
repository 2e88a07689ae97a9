"""Attempts to run a suite that were refused, and so left no run. `latest` must not pass in their place."""

from collections.abc import Iterator
from typing import Literal

from msgspec.structs import replace

from digline.core.document.json_text import to_json
from digline.core.document.parts import Record
from digline.core.identity import slug
from digline.store.base.files import remove_file
from digline.store.base.layout import PersonalArea, StoredSuite
from digline.store.base.personal_data import Erasure, PersonalData, TextData

RefusalCause = Literal["not_loaded", "not_started", "request_failed"]


class RefusedRun(Record, frozen=True):
    """`cause` is all that the house is told. `message` is by language, and may quote a case."""

    refused_run_version: Literal[1]
    at: str
    cause: RefusalCause
    by: str = ""
    message: dict[str, str] = {}  # noqa: RUF012 - msgspec copies it


class _RefusedRuns(PersonalArea):
    def personal_data(self, suite: StoredSuite) -> Iterator[PersonalData]:
        refused = refused_runs(suite)
        return (TextData("reason", "\n".join(each.message.values())) for each in refused if each.message)

    def erase(self, suite: StoredSuite, erasure: Erasure) -> None:
        """Every message goes, since one can quote a case's text without its name."""
        for refused in refused_runs(suite):
            _drop_message(suite, refused)

    def prune(self, suite: StoredSuite, before: str) -> None:
        """The last one stays, without its message, as it may still be what holds `latest` back."""
        for position, refused in enumerate(refused_runs(suite)):
            if refused.at < before and position:
                remove_file(self.file(suite, slug(refused.at)))
            elif refused.at < before:
                _drop_message(suite, refused)


REFUSED_RUNS = _RefusedRuns("{tenant}/refused-runs/{suite}/{name}.json", version=1)


def write_refused_run(suite: StoredSuite, refused: RefusedRun) -> None:
    REFUSED_RUNS.write(suite, to_json(refused), slug(refused.at))


def refused_runs(suite: StoredSuite, most: int | None = None) -> list[RefusedRun]:
    """Newest first."""
    found = (REFUSED_RUNS.read(suite, RefusedRun, name) for name in REFUSED_RUNS.keys(suite)[::-1][:most])
    return [refused for refused in found if refused]


def _drop_message(suite: StoredSuite, refused: RefusedRun) -> None:
    if refused.message:
        write_refused_run(suite, replace(refused, message={}))
