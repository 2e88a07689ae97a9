"""A cache of each run's headline, so that lists do not parse run files. It holds no names.

A row is used only while its run and the baseline are the very files that it was made from, so the
index can be deleted, damaged or left behind by another writer at any time.
"""

import sqlite3
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import ClassVar

import msgspec

from digline.core.comparison.headline import Headline
from digline.core.comparison.judgement import Judgement
from digline.core.document.run import Run
from digline.core.refusals import NotFound, Refusal, Unreadable
from digline.store.baselines import read_baseline
from digline.store.database import database
from digline.store.files import remove_file
from digline.store.layout import StoredSuite
from digline.store.runs import read_run
from digline.version import VERSION

_MIGRATIONS = [["CREATE TABLE summaries (name TEXT PRIMARY KEY, stamp TEXT NOT NULL, summary BLOB NOT NULL)"]]
_BASELINE = ".baseline"  # no run's name starts with a dot

_Row = tuple[str, bytes]


@dataclass(frozen=True, slots=True)
class RunSummary:
    damaged: ClassVar[bool] = False

    key: str
    created_at: str
    promoted_at: str
    environment: str
    git_commit: str | None
    config_hash: str
    headline: Headline


@dataclass(frozen=True, slots=True)
class Damaged:
    damaged: ClassVar[bool] = True

    key: str
    refusal: Refusal


def summarise(
    suite: StoredSuite, keys: Sequence[str]
) -> tuple[RunSummary | Damaged | None, list[RunSummary | Damaged]]:
    """The baseline, and these runs as held against it. Without a readable baseline they are read alone."""
    rows = _load(suite, [_BASELINE, *keys])
    fresh: dict[str, _Row] = {}
    baseline_stamp = f"{VERSION} {_stamp(suite.baseline)}"  # taken before reading, so a race is only a miss
    present = cache(lambda: read_baseline(suite))

    def summary(name: str, stamp: str, judge: Callable[[], Judgement | None]) -> RunSummary | Damaged | None:
        if name in rows and rows[name][0] == stamp:
            with suppress(msgspec.DecodeError):
                return msgspec.json.decode(rows[name][1], type=RunSummary)
        try:
            judgement = judge()
        except NotFound:
            return None
        except Unreadable as refusal:
            return Damaged(name, refusal)
        if judgement is None:
            return None
        made = _summary(judgement.run, judgement.headline)
        fresh[name] = (stamp, msgspec.json.encode(made))
        return made

    baseline = summary(
        _BASELINE, baseline_stamp, lambda: Judgement.of(run, None) if (run := present()) else None
    )
    usable = isinstance(baseline, RunSummary)

    def of_run(key: str) -> RunSummary | Damaged | None:
        stamp = f"{baseline_stamp} {usable} {_stamp(suite.run(key))}"
        return summary(key, stamp, lambda: Judgement.of(read_run(suite, key), present() if usable else None))

    runs = [found for found in map(of_run, keys) if found]
    _save(suite, fresh)
    return baseline, runs


def drop_index(suite: StoredSuite) -> None:
    remove_file(_file(suite))


def _summary(run: Run, headline: Headline) -> RunSummary:
    return RunSummary(
        run.key, run.created_at, run.promoted_at, run.environment, run.git_commit, run.config_hash, headline
    )


def _stamp(path: Path) -> str:
    try:
        found = path.stat()
    except OSError:
        return "absent"
    return f"{found.st_ino}:{found.st_size}:{found.st_mtime_ns}:{found.st_ctime_ns}"


def _load(suite: StoredSuite, names: Sequence[str]) -> dict[str, _Row]:
    if not _file(suite).exists():
        return {}
    try:
        with database(_file(suite), _MIGRATIONS) as db:
            query = "SELECT stamp, summary FROM summaries WHERE name = ?"
            return {name: row for name in filter(str.isascii, names) for row in db.execute(query, (name,))}
    except Refusal:
        with suppress(Refusal):
            drop_index(suite)
        return {}


def _save(suite: StoredSuite, rows: Mapping[str, _Row]) -> None:
    if not rows:
        return
    # A read-only store is only slower.
    with suppress(Refusal, sqlite3.Error), database(_file(suite), _MIGRATIONS) as db:
        db.execute("BEGIN IMMEDIATE")
        db.executemany("REPLACE INTO summaries VALUES (?, ?, ?)", [(n, *row) for n, row in rows.items()])


def _file(suite: StoredSuite) -> Path:
    return suite.file("index", ".sqlite")
