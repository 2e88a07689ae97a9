"""How a run came about: its label, who started it and with what, and when it ended."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Literal

from msgspec.structs import replace

from digline.core.document.json_text import to_json
from digline.core.document.parts import Record
from digline.core.refusals import Unreadable
from digline.store.holdings import Erasure, HeldText, Holding
from digline.store.layout import PersonalArea, StoredSuite

StartedWith = Literal["run", "rejudge", "import", "mcp", "worker"]


class RunInfo(Record, frozen=True):
    run_info_version: Literal[1]
    started_by: str
    started_with: StartedWith
    started_at: str  # of its last sitting, if it was resumed
    label: str = ""
    finished_at: str = ""
    source: str = ""  # the suite's file, from the root
    commit_tied: bool = False  # whether the application that answered was loaded from the recorded commit
    cases_version: int = 0  # of the stored cases, if it ran those
    # Of a run that the worker made.
    request: str = ""
    unconfined: bool = False
    services: tuple[str, ...] = ()  # those that it reached
    reused: str = ""  # the run of which it is a copy


class _RunInfos(PersonalArea):
    """A label is typed, and may name a person."""

    def holdings(self, suite: StoredSuite) -> Iterator[Holding]:
        infos = (self.read(suite, RunInfo, key) for key in self.keys(suite))
        return (HeldText("reason", info.label) for info in infos if info and info.label)

    def erase(self, suite: StoredSuite, erasure: Erasure) -> None:
        for key in self.keys(suite):
            if (info := self.read(suite, RunInfo, key)) and erasure.mentions(info.label):
                write_run_info(suite, key, replace(info, label=erasure.mentions.strike(info.label)))


RUN_INFO = _RunInfos("{tenant}/run-info/{suite}/{run}.json", version=1)


def write_run_info(suite: StoredSuite, key: str, info: RunInfo) -> None:
    RUN_INFO.write(suite, to_json(info), key)


def intact_run_info(suite: StoredSuite, key: str) -> RunInfo | None:
    """No verdict depends on it, so a damaged record counts as none."""
    with suppress(Unreadable):
        return RUN_INFO.read(suite, RunInfo, key)
    return None
