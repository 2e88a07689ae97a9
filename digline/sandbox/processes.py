"""Running one command to its end, or to a limit. Only pipes and its channel lead in and out."""

import json
import os
import selectors
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, field
from math import inf
from pathlib import Path
from typing import IO

import psutil

from digline.core.phrases import say
from digline.core.refusals import Refusal
from digline.sandbox import launcher
from digline.sandbox.bubblewrap import DISKS, Confinement, bubblewrap, how_to_mend
from digline.sandbox.cgroups import Cgroup, limited_cgroup
from digline.sandbox.limits import Limit, Limits, descendants, exceeded
from digline.sandbox.relays import Relays, inner_addresses

_POLL_SECONDS, _WATCH_SECONDS = 0.1, 0.4
_CHUNK = 2**16


@dataclass(frozen=True, slots=True)
class Command:
    """A command to run, with its limits. Output goes to the log, or to `on_output` up to `most_output`.

    `deadline` is by `time.monotonic`. `folder` and `leave_running` are for a command that is not confined.
    """

    words: Sequence[str]
    env: Mapping[str, str]
    confinement: Confinement | None
    limits: Limits = field(default_factory=Limits)
    deadline: float = inf
    feed: Iterable[bytes] = ()
    on_output: Callable[[bytes], object] | None = None
    most_output: float = inf
    should_stop: Callable[[], bool] = lambda: False
    folder: Path | None = None
    leave_running: bool = False  # what it started in the background, if it succeeds
    channel: socket.socket | None = None  # which it inherits, and which is then closed here


@dataclass(frozen=True, slots=True)
class Ended:
    code: int
    limit: Limit | None
    log: str
    reached: tuple[str, ...]  # the services that it connected to

    @property
    def succeeded(self) -> bool:
        return self.code == 0 and self.limit is None


def run_command(command: Command) -> Ended:
    """Run a command within its limits. None of its processes outlives this call, or a kill of this one."""
    with ExitStack() as stack:
        confinement = command.confinement
        cgroup = stack.enter_context(
            limited_cgroup(confinement.cgroup if confinement else None, command.limits)
        )
        running = _RunningCommand(command, cgroup, stack)
        try:
            limit = running.watch()
        finally:
            running.end()
        return running.ended(limit)


def require_sandbox(confinement: Confinement) -> None:
    ended = run_command(Command([sys.executable, "-I", "-c", "import digline.version"], {}, confinement))
    if not ended.succeeded:
        raise Refusal(say("The sandbox cannot start."), how_to_mend(), cause=ended.log.strip()[-500:])


class _RunningCommand:
    def __init__(self, command: Command, cgroup: Cgroup | None, stack: ExitStack) -> None:
        self._command, self._cgroup, self._stack = command, cgroup, stack
        self._relays = stack.enter_context(closing(Relays()))
        self._services = iter(command.confinement.services if command.confinement else ())
        self._log, self._output = bytearray(), 0
        self._disks: list[int] = []
        self._first: list[psutil.Process] = []
        self._feed, self._unsent = iter(command.feed), memoryview(b"")

        self._control, theirs = map(stack.enter_context, socket.socketpair(type=socket.SOCK_SEQPACKET))
        self._process = stack.enter_context(_launch(command, theirs, stack))
        for each in filter(None, (theirs, command.channel)):
            each.close()
        self._selector = stack.enter_context(selectors.DefaultSelector())
        self._selector.register(self._control, selectors.EVENT_READ, self._handshake)
        for pipe, event, handle in (
            (self._process.stdin, selectors.EVENT_WRITE, self._write),
            (self._process.stdout, selectors.EVENT_READ, self._read),
            (self._process.stderr, selectors.EVENT_READ, self._read),
        ):
            assert pipe is not None
            os.set_blocking(pipe.fileno(), False)
            self._selector.register(pipe, event, handle)

    def watch(self) -> Limit | None:
        polled = time.monotonic()
        while self._process.poll() is None:
            if not self._selector.get_map():
                with suppress(subprocess.TimeoutExpired):
                    self._process.wait(_POLL_SECONDS)
            else:
                self._handle(_POLL_SECONDS)
            if limit := self._output_limit():
                return limit
            if (now := time.monotonic()) - polled >= _WATCH_SECONDS:
                polled = now
                if (
                    limit := "time" if now > self._command.deadline else self._resource_limit()
                ) or self._command.should_stop():
                    self._drain()
                    return limit
        self._drain()
        return self._output_limit() or self._resource_limit()

    def _drain(self) -> None:
        """Read what it left in the pipes. A process that it left running may never close them."""
        until = time.monotonic() + 1
        while self._handle(0) and not self._output_limit() and time.monotonic() < until:
            pass

    def end(self) -> None:
        self._control.close()
        if self._command.confinement:
            self._process.kill()
        self._process.wait()
        # A sandbox's first process ends last: the kernel kills and awaits the others for it.
        for first in self._first[:1] if self._command.confinement else ():
            with suppress(psutil.Error):
                first.kill()
                while first.status() != psutil.STATUS_ZOMBIE and first.is_running():
                    time.sleep(0.005)

    def ended(self, limit: Limit | None) -> Ended:
        log = self._log[: self._command.limits.log].decode(errors="replace")
        return Ended(self._process.returncode, limit, log, tuple(sorted(map(str, set(self._relays.reached)))))

    def _handle(self, seconds: float) -> bool:
        for key, _ in (ready := self._selector.select(seconds)):
            key.data(key.fileobj)
        return bool(ready)

    def _handshake(self, control: socket.socket) -> None:
        """Take a message from the launcher, which speaks before any other code runs and never after."""
        message, descriptors, _, _ = socket.recv_fds(control, 16, 1, socket.MSG_CMSG_CLOEXEC)
        if message == b"listener":
            self._relays.serve(socket.socket(fileno=descriptors[0]), next(self._services))
        elif message == b"disk":
            self._disks += descriptors
            self._stack.callback(os.close, descriptors[0])
        else:
            self._selector.unregister(control)
        if message == launcher.READY:
            self._first = descendants(self._process.pid)
            if self._cgroup:
                self._cgroup.add(self._first)
            control.send(launcher.GO)

    def _write(self, pipe: IO[bytes]) -> None:
        with suppress(BrokenPipeError, StopIteration):
            self._unsent = self._unsent or memoryview(next(self._feed))
            self._unsent = self._unsent[os.write(pipe.fileno(), self._unsent[:_CHUNK]) :]
            return
        self._selector.unregister(pipe)
        pipe.close()

    def _read(self, pipe: IO[bytes]) -> None:
        if not (data := os.read(pipe.fileno(), _CHUNK)):
            self._selector.unregister(pipe)
        elif pipe is self._process.stdout and self._command.on_output:
            self._output += len(data)
            self._command.on_output(data)
        else:
            self._log += data

    def _output_limit(self) -> Limit | None:
        if len(self._log) > self._command.limits.log:
            return "log"
        return "disk" if self._output > self._command.most_output else None

    def _resource_limit(self) -> Limit | None:
        seen = self._cgroup.exceeded() if self._cgroup else None
        return seen or exceeded(self._command.limits, self._process.pid, self._disks)


def _launch(command: Command, control: socket.socket, stack: ExitStack) -> subprocess.Popen[bytes]:
    inherited = [command.channel.fileno()] if command.channel else []
    settings: dict[str, object] = {"leave_running": command.leave_running, "inherited": inherited}
    before, descriptors = list[str](), list[int]()
    if confinement := command.confinement:
        before, descriptors = bubblewrap(confinement, command.limits.disk, stack)
        addresses = inner_addresses(confinement.services)
        listen = [(addresses[host], port) for host, port in confinement.services]
        settings = {"listen": listen, "disks": DISKS, "limits": command.limits.rlimits}
    python = [sys.executable, "-I", "-S", launcher.__file__, str(control.fileno()), json.dumps(settings)]
    return subprocess.Popen(
        [*before, *python, *command.words],
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=command.env,  # bubblewrap's own too, which can be read from inside
        cwd=command.folder,
        pass_fds=[control.fileno(), *descriptors, *inherited],
        start_new_session=True,
    )
