"""Keeping what a set-up left, and choosing one that a commit may use again."""

import os
import sys
import threading
from contextlib import suppress
from enum import IntEnum
from pathlib import Path
from typing import IO, NamedTuple

from digline.core.ceilings import MEGABYTE
from digline.core.identity import digest
from digline.host.worker.context import JobContext
from digline.store.requests.folders import SETUPS
from digline.version import VERSION

_FILE = "files.tar"
_changing = threading.Lock()


class Trust(IntEnum):
    """Whose commit it is. A set-up is its commit's code, so it serves no commit that is trusted more."""

    APPROVED = 0
    BRANCH = 1
    TRIAL = 2


class _Kept(NamedTuple):
    """The parts of a kept set-up's name."""

    recipe: str  # a digest of the command, and of the files of `setup_key`
    trust: str
    sharing: str
    commit: str

    def serves(self, commit: str, trust: Trust) -> bool:
        if self.commit == commit:
            return trust is Trust.TRIAL or int(self.trust) < Trust.TRIAL
        return self.sharing == "shared" and int(self.trust) <= min(trust, Trust.BRANCH)


class Setups:
    """The kept set-ups, as one commit may use them."""

    def __init__(self, context: JobContext, commit: str, trust: Trust) -> None:
        self._stored, self._job, self._commit, self._trust = context.stored, context.job, commit, trust
        job = context.job
        key = context.repository.files(commit, job.setup_key) if job.setup_key else {}
        # A name that matches no file may be a slip, and then nothing says that two commits need the same.
        self._is_keyed = bool(key) and all(
            any(Path(path).is_relative_to(name) for path in key) for name in job.setup_key
        )
        self._recipe = digest([job.setup, job.setup_services, sys.executable, sys.version, VERSION, key])

    def find(self) -> tuple[IO[bytes], bool] | None:
        """Its archive, and whether it is of this very commit."""
        with _changing:
            kept = (_Kept(*name.split("-")) for name in SETUPS.keys(self._stored) if name.count("-") == 3)
            usable = [k for k in kept if k.recipe == self._recipe and k.serves(self._commit, self._trust)]
            for found in sorted(usable, key=lambda each: each.commit != self._commit):
                with suppress(FileNotFoundError):
                    os.utime(path := SETUPS.file(self._stored, "-".join(found)) / _FILE)
                    return path.open("rb"), found.commit == self._commit
        return None

    def keep(self, archive: Path, *, shareable: bool) -> None:
        """Then let go of those that were used longest ago, beyond `setups_mb`."""
        sharing = "shared" if shareable and self._is_keyed else "own"
        name = "-".join(_Kept(self._recipe, str(self._trust.value), sharing, self._commit))
        with _changing:
            archive.replace(SETUPS.make(self._stored, name) / _FILE)
            files = {key: SETUPS.file(self._stored, key) / _FILE for key in SETUPS.keys(self._stored)}
            sizes = {key: path.stat() for key, path in files.items() if path.exists()}
            kept, room = [], self._job.setups_mb * MEGABYTE
            for key in sorted(sizes, key=lambda key: -sizes[key].st_mtime_ns):
                if sizes[key].st_size <= room:
                    room -= sizes[key].st_size
                    kept.append(key)
            SETUPS.empty(self._stored, but=kept)
