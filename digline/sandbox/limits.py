"""How much a command may take, and a watch on its processes."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

import psutil

from digline.core.ceilings import MEGABYTE

Limit = Literal["time", "memory", "disk", "log", "processes"]


@dataclass(frozen=True, slots=True)
class Limits:
    """What a command may use. Sizes are in bytes, and `processes` counts threads too."""

    memory: int = 4096 * MEGABYTE
    disk: int = 4096 * MEGABYTE
    log: int = 10 * MEGABYTE
    processes: int = 512

    @property
    def rlimits(self) -> dict[str, int]:
        """Resource limits, for the time between two looks. They are wider, so that the watch can say why."""
        return {
            "RLIMIT_CORE": 0,  # a core dump may be piped to a program outside, and would hold the cases
            "RLIMIT_DATA": 4 * self.memory + 4096 * MEGABYTE,
            "RLIMIT_NPROC": 2 * self.processes,
        }


def exceeded(limits: Limits, pid: int, disks: Sequence[int]) -> Limit | None:
    """The limit that is exceeded by the processes below `pid`, or on the file systems open as `disks`."""
    if any(os.fstatvfs(disk).f_bavail == 0 for disk in disks):
        return "disk"
    threads = resident = 0
    for process in (below := descendants(pid)):
        with suppress(psutil.Error):
            threads += process.num_threads()
            resident += process.memory_info().rss
    if threads > limits.processes:
        return "processes"
    # Resident sizes count a shared page in each process. The exact share is slow to find.
    return (
        "memory"
        if resident > limits.memory and sum(map(_proportional_memory, below)) > limits.memory
        else None
    )


def descendants(pid: int) -> list[psutil.Process]:
    with suppress(psutil.Error):
        return psutil.Process(pid).children(recursive=True)
    return []


def _proportional_memory(process: psutil.Process) -> int:
    with suppress(psutil.Error):
        try:
            return process.memory_full_info().pss
        except psutil.AccessDenied:  # a process can forbid that look, and must gain nothing by it
            return process.memory_info().rss
    return 0
