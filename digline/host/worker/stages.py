"""The stages of one request: write the commit out, set it up, deploy it, and run the suite."""

import json
import os
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO

import msgspec

from digline.core.ceilings import DOCUMENT, MEGABYTE
from digline.core.requests import Failure, FailureCause, FailureDetail
from digline.host.worker.config import Job
from digline.host.worker.inside import messages, unpack
from digline.host.worker.inside.messages import Goal, Order
from digline.host.worker.repository import Repository
from digline.sandbox.bubblewrap import Confinement, python_libraries
from digline.sandbox.processes import Command, Ended, run_command
from digline.store.base.layout import StoredSuite
from digline.store.requests.folders import remove_tree

_INSIDE = Path("/tmp/work")
_PATH = "/usr/local/bin:/usr/bin:/bin"
_BY_EXIT_CODE = {
    messages.NOT_STARTED: Failure("start_failed"),
    messages.UNPROVEN: Failure("application_unproven"),
    messages.OTHER_COMMIT: Failure("application_unproven", "commit"),
}


@dataclass(frozen=True, slots=True)
class JobContext:
    """All that a suite's requests are run with. `confinement` has no services yet."""

    stored: StoredSuite
    job: Job
    repository: Repository
    confinement: Confinement | None
    config_folder: Path


class Stages:
    """`watch` is called often, with the cases done or else None, and says whether to stop.

    `setup_log` is from confined code that had no case and no secret. `log` has all the rest.
    """

    def __init__(
        self, context: JobContext, commit: str, scratch: Path, watch: Callable[[int | None], bool]
    ) -> None:
        self._setting, self._job, self._commit = context, context.job, commit
        self._scratch, self._watch = scratch, watch
        self._folder = _INSIDE if context.confinement else scratch / "work"
        self._deadline = time.monotonic() + self._job.minutes * 60
        self._printed = bytearray()
        self.setup_log = self.log = ""
        self.reached: tuple[str, ...] = ()

    def run(self, cases: list[str], goal: Goal) -> Failure | bytes:
        """What the suite's program printed after its progress, unless a stage failed."""
        with (
            tempfile.TemporaryFile(dir=self._scratch) as source,
            tempfile.TemporaryFile(dir=self._scratch) as built,
        ):
            failure = self._write_out(source) or self._set_up(source, built) or self._deploy()
            failure = failure or self._measure(built if self._job.setup else source, cases, goal)
        return failure or bytes(self._printed.partition(b"\n")[2])

    def _write_out(self, source: IO[bytes]) -> Failure | None:
        return self._outcome(
            self._setting.repository.write_out(self._commit, source), "setup_failed", "repository"
        )

    def _set_up(self, source: IO[bytes], built: IO[bytes]) -> Failure | None:
        if not self._job.setup:
            return None
        command = self._inside(source, b"", setup=self._job.setup)
        ended = run_command(replace(command, on_output=built.write, most_output=2 * self._job.limits.disk))
        if self._setting.confinement is None:  # it could have read anything, so its log is the owner's
            remove_tree(self._folder)
            return self._outcome(ended, "setup_failed")
        self.setup_log = ended.log
        return self._outcome(replace(ended, log=""), "setup_failed")

    def _deploy(self) -> Failure | None:
        if not self._job.deploy:
            return None
        command = Command(
            ["sh", "-c", self._job.deploy],
            os.environ | {"DIGLINE_COMMIT": self._commit},
            None,
            self._job.limits,
            self._deadline,
            should_stop=lambda: self._watch(None),
            folder=self._setting.config_folder,
            leave_running=True,
        )
        if (ended := run_command(command)).code:
            ended = replace(ended, log=f"{ended.log}deploy ended with exit code {ended.code}\n")
        return self._outcome(ended, "start_failed", "deploy")

    def _measure(self, archive: IO[bytes], cases: list[str], goal: Goal) -> Failure | None:
        job = self._job
        services = list(map(str, job.reachable(in_setup=False)))
        order = Order(
            self._commit, job.file, job.start, job.ready, job.ready_seconds, services, job.jobs, cases, goal
        )
        command = self._inside(archive, msgspec.json.encode(order), setup=None)
        self._watch(0)
        ended = run_command(
            replace(
                command,
                env={name: os.environ[name] for name in job.env} | dict(command.env),
                on_output=self._printed.extend,
                most_output=DOCUMENT.most(os.environ),
                should_stop=lambda: self._watch(self._done(len(cases))),
            )
        )
        self.reached = ended.reached
        starting = job.start and ended.limit and not self._printed
        failure = self._outcome(ended, "start_failed" if starting else "run_failed")
        return failure if ended.limit else _BY_EXIT_CODE.get(ended.code, failure)

    def _done(self, total: int) -> int:
        return self._printed[: total + 1].partition(b"\n")[0].count(messages.CASE_DONE, 1)

    def _inside(self, archive: IO[bytes], order: bytes, *, setup: str | None) -> Command:
        folder, confinement = self._folder, self._setting.confinement
        archive.seek(0)
        return Command(
            [
                sys.executable,
                "-I",
                "-S",
                unpack.__file__,
                json.dumps([str(folder), python_libraries(), setup]),
            ],
            {
                "PATH": f"{folder}/venv/bin:{_PATH if confinement else os.environ.get('PATH', _PATH)}",
                "VIRTUAL_ENV": f"{folder}/venv",
                "HOME": f"{folder}/home",
                "TMPDIR": f"{folder}/tmp",
                "LANG": "C.UTF-8",
                "PYTHONUNBUFFERED": "1",
                "DIGLINE_COMMIT": self._commit,
            },
            confinement and replace(confinement, services=self._job.reachable(in_setup=setup is not None)),
            self._job.limits,
            self._deadline,
            chain([b"%d\n" % len(order) + order], iter(partial(archive.read, MEGABYTE), b"")),
            should_stop=lambda: self._watch(None),
            folder=self._scratch,
        )

    def _outcome(
        self, ended: Ended, cause: FailureCause, detail: FailureDetail | None = None
    ) -> Failure | None:
        self.log += ended.log
        if ended.limit == "time":
            return Failure("timed_out")
        return None if ended.succeeded else Failure(cause, ended.limit or detail)
