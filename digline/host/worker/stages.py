"""The stages that bring a commit into a sandbox: write it out, set it up, deploy it and start it."""

import json
import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from types import TracebackType
from typing import IO, Any, Self

from digline.core.ceilings import DOCUMENT, MEGABYTE
from digline.core.requests import Failed, FailureCause, FailureDetail
from digline.host.worker.checkouts import write_out
from digline.host.worker.context import JobContext
from digline.host.worker.inside import messages, unpack
from digline.host.worker.inside.messages import Declared, Order, Role
from digline.host.worker.sessions import Session
from digline.host.worker.setups import Setups, Trust
from digline.sandbox.bubblewrap import python_libraries, trusted_certificates
from digline.sandbox.processes import Command, Ended, run_command
from digline.store.requests.folders import SCRATCH, remove_tree

_INSIDE = Path("/tmp/work")
_PATH = "/usr/local/bin:/usr/bin:/bin"
# pip, uv, Node and others each carry authorities of their own, unless they are told of the system's.
_CERTIFICATES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "PIP_CERT", "NODE_EXTRA_CA_CERTS", "GIT_SSL_CAINFO")
_BY_EXIT_CODE: dict[int, tuple[FailureCause, FailureDetail | None]] = {
    messages.NOT_STARTED: ("start_failed", None),
    messages.UNPROVEN: ("application_unproven", None),
    messages.OTHER_COMMIT: ("application_unproven", "commit"),
    messages.WITHHELD: ("run_failed", "withheld"),
}


class Stages:
    """The sandboxes of one task, which end with it. `should_stop` is asked often, and from several threads.

    Once it has ended, `shared_log` has what confined code printed while it had nothing of the owner's: no
    case, no secret and no service. `log` has all the rest.
    """

    def __init__(self, context: JobContext, name: str, should_stop: Callable[[], bool]) -> None:
        self.context, self._job, self._name, self.should_stop = context, context.job, name, should_stop
        self._deadline = time.monotonic() + self._job.minutes * 60
        self._sessions: list[Session] = []
        self._stack = ExitStack()
        self.shared_log = self.log = ""
        self.reached: set[str] = set()
        self.has_given_cases = False

    def __enter__(self) -> Self:
        self._scratch = SCRATCH.make(self.context.stored, self._name)
        self._stack.callback(SCRATCH.remove, self.context.stored, self._name)
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: TracebackType | None) -> None:
        with self._stack:
            for session in list(self._sessions):
                self._stack.callback(self.close, session, at_once=error is not None)
        if isinstance(error, Failed) and error.log:
            self.log += f"{error.log}\n"

    def open(self, role: Role, commit: str, trust: Trust) -> tuple[Session, Callable[[], Declared]]:
        """Start a sandbox, and have it load the suite. The function waits until it has."""
        job, is_application = self._job, role == "application"
        folder = _INSIDE if self.context.confinement else Path(tempfile.mkdtemp(dir=self._scratch))
        archives = self._set_up(commit, trust, folder)
        if is_application and job.deploy:
            self._deploy(job.deploy, commit)

        def launch(channel: int) -> Command:
            command = self._inside(commit, folder, archives, file=job.file, channel=channel)
            return replace(command, env={name: os.environ[name] for name in job.env} | dict(command.env))

        # Its answers are held in memory, and cut to size only when they are recorded.
        session = Session(launch, partial(self._failure, is_application), 2 * DOCUMENT.most(os.environ))
        self._sessions.append(session)
        services = list(map(str, job.reachable(in_setup=False)))
        order = Order(role, commit, job.file, job.start, job.ready, job.ready_seconds, services)
        return session, session.send(Declared, "load", order)

    def close(self, session: Session, *, at_once: bool = False) -> None:
        if session not in self._sessions:
            return
        self._sessions.remove(session)
        ended = session.close(at_once=at_once)
        self.reached.update(ended.reached)
        self._keep(ended.log, is_shared=not (self.has_given_cases or self._job.env or ended.reached))
        if ended.limit and not at_once:
            raise _failed(ended, "run_failed")

    def _set_up(self, commit: str, trust: Trust, folder: Path) -> list[IO[bytes]]:
        """The archives that make the sandbox's files."""
        if not self._job.setup:
            return [self._write_out(commit)]
        # Without a sandbox it could have read anything, and what it leaves is tied to its folder.
        setups = Setups(self.context, commit, trust) if self.context.confinement else None
        if setups and (found := setups.find()):
            kept = self._stack.enter_context(found[0])
            return [kept] if found[1] else [kept, self._write_out(commit)]
        descriptor, path = tempfile.mkstemp(dir=self._scratch)
        built = self._stack.enter_context(os.fdopen(descriptor, "w+b"))
        command = self._inside(commit, folder, [self._write_out(commit)], setup=self._job.setup)
        ended = run_command(replace(command, on_output=built.write, most_output=2 * self._job.limits.disk))
        self._keep(ended.log, is_shared=True)
        if ended.limit or ended.code not in (0, unpack.ONLY_FOR_THIS_COMMIT):
            raise _failed(ended, "setup_failed")
        built.flush()
        if setups:
            os.fsync(descriptor)
            setups.keep(Path(path), shareable=not ended.code)
        else:
            remove_tree(folder)
        return [built]

    def _write_out(self, commit: str) -> IO[bytes]:
        source = self._stack.enter_context(tempfile.TemporaryFile(dir=self._scratch))  # noqa: SIM115
        write_out(self.context.repository, commit, source, self._scratch, self._job.limits.disk)
        return source

    def _deploy(self, deploy: str, commit: str) -> None:
        command = Command(
            ["sh", "-c", deploy],
            os.environ | {"DIGLINE_COMMIT": commit},
            None,
            self._job.limits,
            self._deadline,
            should_stop=self.should_stop,
            folder=self.context.config_folder,
            leave_running=True,
        )
        self.log += (ended := run_command(command)).log
        if not ended.succeeded:
            self.log += f"deploy ended with exit code {ended.code}\n"
            raise _failed(ended, "start_failed", "deploy")

    def _inside(self, commit: str, folder: Path, archives: Sequence[IO[bytes]], **plan: Any) -> Command:
        confinement, certificates = self.context.confinement, trusted_certificates()
        return Command(
            [
                sys.executable,
                "-I",
                "-S",
                unpack.__file__,
                json.dumps([str(folder), python_libraries(), plan]),
            ],
            {
                "PATH": f"{folder}/venv/bin:{_PATH if confinement else os.environ.get('PATH', _PATH)}",
                "VIRTUAL_ENV": f"{folder}/venv",
                "HOME": f"{folder}/home",
                "TMPDIR": f"{folder}/tmp",
                "LANG": "C.UTF-8",
                "PYTHONUNBUFFERED": "1",
                "DIGLINE_COMMIT": commit,
                **(dict.fromkeys(_CERTIFICATES, certificates) if certificates else {}),
            },
            confinement and replace(confinement, services=self._job.reachable(in_setup="setup" in plan)),
            self._job.limits,
            self._deadline,
            _chunks(archives),
            should_stop=self.should_stop,
            folder=self._scratch,
        )

    def _keep(self, log: str, *, is_shared: bool) -> None:
        if is_shared and self.context.confinement:
            self.shared_log += log
        else:
            self.log += log

    def _failure(self, is_application: bool, ended: Ended) -> Failed:
        if not is_application:
            return _failed(ended, "run_failed", "checks")
        if ended.limit:
            return _failed(
                ended, "start_failed" if self._job.start and not self.has_given_cases else "run_failed"
            )
        return Failed(
            *_BY_EXIT_CODE.get(ended.code, ("run_failed", None if self.has_given_cases else "suite"))
        )


def _failed(ended: Ended, cause: FailureCause, detail: FailureDetail | None = None) -> Failed:
    return Failed("timed_out") if ended.limit == "time" else Failed(cause, ended.limit or detail)


def _chunks(archives: Sequence[IO[bytes]]) -> Iterator[bytes]:
    for archive in archives:
        archive.seek(0)
        yield from iter(partial(archive.read, MEGABYTE), b"")
