"""Limits that the kernel holds, where this process was given a cgroup of its own to divide."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from digline.sandbox.limits import Limit, Limits

_CONTROLLERS = {"memory", "pids"}


@dataclass(frozen=True, slots=True)
class Cgroup:
    folder: Path

    def add(self, processes: list[psutil.Process]) -> None:
        for process in processes:
            (self.folder / "cgroup.procs").write_text(str(process.pid))

    def exceeded(self) -> Limit | None:
        if self._count("memory.events", "oom_kill"):
            return "memory"
        return "processes" if self._count("pids.events", "max") else None

    def _count(self, file: str, event: str) -> int:
        counts = dict(line.split() for line in (self.folder / file).read_text().splitlines())
        return int(counts.get(event, 0))


def own_cgroup(
    mount: Path = Path("/sys/fs/cgroup"), listing: Path = Path("/proc/self/cgroup")
) -> Path | None:
    """This process's cgroup v2, if it has the controllers and is writable, as with `Delegate=yes`."""
    with suppress(OSError, StopIteration):
        path = next(line[4:] for line in listing.read_text().splitlines() if line.startswith("0::/"))
        offered = (mount / path / "cgroup.controllers").read_text().split()
        if set(offered) >= _CONTROLLERS and os.access(mount / path, os.W_OK):
            return mount / path
    return None


def divide(folder: Path | None) -> Path | None:
    """Move this process, if it is alone, to a child cgroup: one with limited children may hold none."""
    with suppress(OSError):
        if folder and (folder / "cgroup.procs").read_text().split() == [str(os.getpid())]:
            (folder / "worker").mkdir(exist_ok=True)
            Cgroup(folder / "worker").add([psutil.Process()])
            (folder / "cgroup.subtree_control").write_text("+memory +pids")
            return folder
    return None


@contextmanager
def limited_cgroup(parent: Path | None, limits: Limits) -> Iterator[Cgroup | None]:
    if parent is None:
        yield None
        return
    (folder := parent / f"sandbox-{secrets.token_hex(6)}").mkdir()
    try:
        # The kernel charges a tmpfs to memory.
        (folder / "memory.max").write_text(str(limits.memory + limits.disk))
        with suppress(OSError):  # a kernel without swap has no such file
            (folder / "memory.swap.max").write_text("0")
        (folder / "pids.max").write_text(str(limits.processes))
        yield Cgroup(folder)
    finally:
        with suppress(OSError):
            folder.rmdir()
