"""The store's files as they were at one moment, while others go on writing."""

import os
import secrets
import sqlite3
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import IO, NamedTuple

from digline.store.activity_log import ACTIVITY
from digline.store.areas import AREAS, suites_in
from digline.store.base.database import refusing
from digline.store.base.files import (
    LOCK_SECONDS,
    STORE_FOLDER,
    UNFINISHED,
    create_file,
    remove_file,
    require_reachable,
    unreadable,
)
from digline.store.base.layout import Area, CacheArea, tenants_in
from digline.store.base.locks import LOCKS, suite_locks
from digline.store.baselines.baseline import BASELINES
from digline.store.erasure.guards import writing_run
from digline.store.name_table import NAME_TABLE
from digline.store.name_table.table import NAME_TABLE_ID, keyed_table
from digline.store.people.accounts import ACCOUNTS
from digline.store.people.outbox import OUTBOX
from digline.store.requests.folders import MIRRORS, SCRATCH, SETUPS
from digline.store.requests.queue import REQUESTS
from digline.store.requests.worker_state import SERVED, WORKER_LOCK
from digline.store.runs.documents import RUNS, TRIALS
from digline.store.runs.journal_area import JOURNALS, LATER_JOURNALS, PEER_JOURNALS
from digline.store.upkeep import LAST_BACKUP, PROBE

# Made again by whoever needs them. An old outbox would send its notifications twice.
_LEFT_OUT = (LAST_BACKUP, LOCKS, MIRRORS, OUTBOX, PROBE, SCRATCH, SERVED, SETUPS, WORKER_LOCK)
# Each is taken after all that can refer to it: a request to its run, a run to its side records, and so on.
_FIRST, _LAST = (REQUESTS, BASELINES, RUNS, TRIALS), (NAME_TABLE_ID, NAME_TABLE, ACTIVITY)


class Taken(NamedTuple):
    """Of a file that grows, only the first `size` bytes count."""

    name: str
    file: IO[bytes]
    size: int


def is_backed_up(area: Area | None) -> bool:
    return area is not None and area not in _LEFT_OUT and not isinstance(area, CacheArea)


def snapshot(root: Path) -> Generator[Taken, None, None]:
    """Each file is open until the next is asked for. Erasing and pruning wait for their tenant's turn."""
    for tenant in tenants_in(root):
        yield from _of_tenant(root, tenant)
    if ACCOUNTS.at(root).exists():
        with _copy(ACCOUNTS.at(root)) as file:
            yield _taken(root, ACCOUNTS.at(root), file)
        with (ignore := ACCOUNTS.at(root).with_name(".gitignore")).open("rb") as file:
            yield _taken(root, ignore, file)


def files_below(folder: Path) -> Iterator[Path]:
    """A folder that cannot be listed is refused, and not taken for empty."""

    def refuse(error: OSError) -> None:
        if not isinstance(error, FileNotFoundError):
            raise unreadable(Path(error.filename), error.strerror or "")

    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        if Path(parent).parent.name == STORE_FOLDER:  # other programs' folders, which can be large
            folders[:] = set(folders) - {"repositories", "scratch"}
        yield from (Path(parent, name) for name in sorted(names))


def _of_tenant(root: Path, tenant: str) -> Iterator[Taken]:
    suites = suites_in(root, tenant)
    with ExitStack() as stack:
        for suite in suites:
            stack.enter_context(writing_run(suite))
            keyed_table(suite)  # so that the receipt of any later erasure fits this backup
        with suite_locks(suites):
            files = _listed(root, tenant, stack)
        for path, taken in files.items():
            if taken:
                yield taken
                continue
            try:
                with path.open("rb") as file:
                    yield _taken(root, path, file)
            except FileNotFoundError:  # its run was deleted meanwhile
                continue


def _listed(root: Path, tenant: str, stack: ExitStack) -> dict[Path, Taken | None]:
    """What can change is copied or opened now. The rest is written once, and there may be thousands."""
    found: dict[Path, Taken | None] = {}
    top = root / STORE_FOLDER / tenant
    for area in (*_FIRST, *(each for each in AREAS if each not in (*_FIRST, *_LAST)), *_LAST):
        if not (area.path.startswith("{tenant}/") and is_backed_up(area)):
            continue
        require_reachable(folder := top / area.path.split("/")[1])
        for path in files_below(folder):
            require_reachable(path)
            name = path.relative_to(root / STORE_FOLDER).as_posix()
            if (
                path in found
                or not area.owns(name)
                or path.name.startswith(UNFINISHED)
                or name.endswith("-journal")
            ):
                continue
            with suppress(FileNotFoundError):
                if path.suffix == ".sqlite":
                    found[path] = _taken(root, path, stack.enter_context(_copy(path)))
                elif area in (JOURNALS, LATER_JOURNALS, PEER_JOURNALS) or not area.keyed:
                    found[path] = _taken(root, path, stack.enter_context(path.open("rb")))
                else:
                    found[path] = None
    return found


def _copy(database: Path) -> IO[bytes]:
    """It has no name by the time it is returned. What a kill leaves before that, an erasure sweeps away."""
    copy = create_file(database.parent / f"{UNFINISHED}{secrets.token_hex(8)}")
    try:
        with (
            refusing(database),
            closing(sqlite3.connect(database, timeout=LOCK_SECONDS)) as db,
            closing(sqlite3.connect(copy)) as to,
        ):
            to.execute("PRAGMA journal_mode = OFF")
            db.backup(to)
        return copy.open("rb")
    finally:
        remove_file(copy)


def _taken(root: Path, path: Path, file: IO[bytes]) -> Taken:
    return Taken(path.relative_to(root).as_posix(), file, os.fstat(file.fileno()).st_size)
