"""What can be wrong with a store and its services, each with its fix."""

import os
import shlex
import shutil
import sqlite3
import stat
from collections.abc import Callable, Iterator
from contextlib import closing
from datetime import UTC, datetime, timedelta
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import msgspec

from digline.clock import parse_moment
from digline.core.ceilings import MEGABYTE
from digline.core.phrases import Phrase, say, say_n
from digline.core.refusals import NotFound, Refusal
from digline.report.wording import request_wording
from digline.report.wording.verdict_wording import BASELINE_LOST
from digline.sandbox.bubblewrap import Confinement
from digline.sandbox.processes import require_sandbox
from digline.sandbox.relays import service_named
from digline.store.activity_log import ActivityLog
from digline.store.areas import all_suites, area_of
from digline.store.base.files import LOCK_SECONDS, STORE_FOLDER, unreadable
from digline.store.base.layout import CacheArea, StoredSuite, tenants_in
from digline.store.baselines.baseline import baseline_lost
from digline.store.name_table.table import erased_cases, has_table
from digline.store.people.outbox import Outbox
from digline.store.receipts.intent import ERASURE_INTENT
from digline.store.requests.worker_state import is_worker_alive, read_served
from digline.store.runs.documents import DocumentArea, read_document
from digline.store.snapshot import files_below
from digline.store.upkeep import last_backup

_LEAST_FREE = 200 * MEGABYTE
_OLDEST_BACKUP = timedelta(days=7)
_MOST_NAMED = 20


class Problem(NamedTuple):
    """Something that is wrong, and its fix. `command` is for a shell, where one mends it."""

    words: Phrase
    fix: Phrase | None = None
    command: str = ""


def _permissions(store: Path) -> Iterator[Problem]:
    if os.name != "posix":
        return
    top = store / STORE_FOLDER
    own, quoted = top.stat(), shlex.quote(str(top))
    files = list(files_below(top))
    found = [path.lstat() for path in {top, *files, *(path.parent for path in files)} if path.exists()]
    if n := sum(bool(each.st_mode & stat.S_IRWXO) for each in found):
        words = say_n(
            "{n} file or folder is open to every user.", "{n} files or folders are open to every user.", n
        )
        yield Problem(words, command=f"chmod -R o-rwx {quoted}")
    shared = own.st_mode & stat.S_IWGRP
    if n := sum(each.st_uid != own.st_uid and not (shared and each.st_gid == own.st_gid) for each in found):
        words = say_n("{n} file or folder is another user's.", "{n} files or folders are another user's.", n)
        yield Problem(words, command=f"chown -R {own.st_uid}:{own.st_gid} {quoted}")
    if n := sum(each.st_mode & 0o600 != 0o600 for each in found):
        words = say_n(
            "{n} file or folder is closed to its owner.", "{n} files or folders are closed to their owner.", n
        )
        yield Problem(words, command=f"chmod -R u+rwX {quoted}")


def _space(store: Path) -> Iterator[Problem]:
    """Check the free space: an erasure needs twice the largest file."""
    sizes = (path.stat().st_size for path in files_below(store / STORE_FOLDER) if path.exists())
    needed, free = max(_LEAST_FREE, 3 * max(sizes, default=0)), shutil.disk_usage(store / STORE_FOLDER).free
    if free < needed:
        words = say(
            "{free} MB are free, and {needed} are needed.", free=free // MEGABYTE, needed=needed // MEGABYTE
        )
        yield Problem(words, say("Give the disk more room, or remove old runs with: digline prune"))


def _files(store: Path) -> Iterator[Problem]:
    found = (_file(store, path) for path in files_below(store / STORE_FOLDER))
    yield from islice(filter(None, found), _MOST_NAMED)
    for stored in all_suites(store):
        if ERASURE_INTENT.file(stored).exists():
            words = say("An erasure in {name} is not finished.", name=stored.name)
            yield Problem(words, say("Mend what else is listed here. The next command then finishes it."))
        if baseline_lost(stored):
            words = say("{where}: {message}", where=stored.name, message=BASELINE_LOST)
            yield Problem(words, say("Restore it from a backup, or approve a run again."))


def _file(store: Path, path: Path) -> Problem | None:
    area, name = area_of(store, path), path.relative_to(store / STORE_FOLDER).as_posix()
    if area is None:
        words = say("digline did not write {path}, so no erasure or backup reaches it.", path=name)
        return Problem(words, say("Move it out of the store."))
    if area.version is None or path.name.startswith(".") or isinstance(area, CacheArea) or not path.exists():
        return None
    try:
        if (_version_of(path) or 0) > area.version:
            return Problem(say("{path} was written by a newer digline.", path=name), say("Upgrade digline."))
        if isinstance(area, DocumentArea):
            tenant, _, suite, *_ = name.split("/")
            read_document(StoredSuite(store, tenant, suite if area.keyed else path.stem), path)
    except Refusal as refusal:
        return Problem(refusal.message, refusal.fix)
    except (ValueError, sqlite3.DatabaseError, OSError) as error:
        damage = unreadable(path, str(error))
        return Problem(damage.message, damage.fix)
    return None


def _is_format_version(field: str) -> bool:
    return field.endswith("_version") and field != "cases_version"  # which numbers the stored cases


def _version_of(path: Path) -> int | None:
    """The version of a file's format. It reads the whole file, and raises if that is not sound."""
    if path.suffix == ".sqlite":
        with closing(sqlite3.connect(path, timeout=LOCK_SECONDS)) as db:
            if (said := db.execute("PRAGMA quick_check").fetchone()[0]) != "ok":
                raise ValueError(said)
            return int(db.execute("PRAGMA user_version").fetchone()[0])
    if path.suffix not in (".json", ".jsonl"):
        return None
    data = path.read_bytes()
    documents = data.split(b"\n")[:-1] if path.suffix == ".jsonl" else [data]  # a kill may cut the last line
    fields = (
        msgspec.json.decode(each.decode("utf-8-sig"), type=dict[str, msgspec.Raw])
        for each in documents
        if each.strip() or each is data
    )
    stated = (bytes(value) for each in fields for name, value in each.items() if _is_format_version(name))
    return next((int(each) for each in list(stated) if each.isdigit()), None)


def _name_tables(store: Path) -> Iterator[Problem]:
    for stored in filter(has_table, all_suites(store)):
        try:
            erased_cases(stored)
        except Refusal as refusal:
            yield Problem(refusal.message, refusal.fix)


def _logs(store: Path) -> Iterator[Problem]:
    for tenant in tenants_in(store):
        if broken := ActivityLog(store, tenant).check_chain().broken_at:
            words = say(
                "{where}: {message}", where=tenant, message=say("The log was altered at entry {n}.", n=broken)
            )
            yield Problem(
                words, say("Keep a copy for whoever looks into it, and restore the log from a backup.")
            )


def _backup(store: Path) -> Iterator[Problem]:
    command = f"digline backup --store {shlex.quote(str(store))} --out FOLDER --recipient AGE_KEY"
    if (at := last_backup(store)) is None:
        yield Problem(say("No backup has been made."), command=command)
    elif (age := datetime.now(UTC) - parse_moment(at)) > _OLDEST_BACKUP:
        yield Problem(say("The last backup is {n} days old.", n=age.days), command=command)


def _worker(store: Path) -> Iterator[Problem]:
    served = {stored: found for stored in all_suites(store) if (found := read_served(stored))}
    if served and not is_worker_alive(store):
        command = f"digline worker --store {shlex.quote(str(store))} --config FILE"
        yield Problem(say("No worker is alive, so no request will run."), command=command)
    for stored in (stored for stored, each in served.items() if not each.confined):
        words = say("{where}: {message}", where=stored.name, message=request_wording.UNCONFINED)
        yield Problem(
            words, say("Take the key sandbox out of the worker's configuration, and start it again.")
        )
    # With each suite's own services: one on a port below 1024 makes it another kind of sandbox.
    for names in {each.services for each in served.values() if each.confined}:
        require_sandbox(Confinement([service_named("services", n) for n in names], [store / STORE_FOLDER]))


def _notifications(store: Path) -> Iterator[Problem]:
    for tenant in tenants_in(store):
        if n := Outbox(store).count_failing(tenant):
            words = say_n("{n} notification was not delivered", "{n} notifications were not delivered", n)
            fix = say("The server's log says why. Mend that, and send a test message from a Settings page.")
            yield Problem(say("{where}: {message}", where=tenant, message=words), fix)


CHECKS: dict[str, tuple[Phrase, Callable[[Path], Iterator[Problem]]]] = {
    "permissions": (say("Permissions and owners"), _permissions),
    "space": (say("Free space"), _space),
    "files": (say("Files"), _files),
    "name_tables": (say("Name tables"), _name_tables),
    "activity": (say("The activity log"), _logs),
    "backup": (say("The last backup"), _backup),
    "worker": (say("The worker and its sandbox"), _worker),
    "notifications": (say("Notifications"), _notifications),
}


def find_problems(store: Path) -> dict[str, list[Problem]]:
    """Run every check. One that cannot be made is a problem too."""
    if not (store / STORE_FOLDER).is_dir():
        raise NotFound(say("The store is empty."), say("Name another with --store."))
    found: dict[str, list[Problem]] = {name: [] for name in CHECKS}
    for name, (_, check) in CHECKS.items():
        try:
            found[name].extend(check(store))
        except Refusal as refusal:
            found[name].append(Problem(refusal.message, refusal.fix))
    return found
