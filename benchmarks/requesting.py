"""A repository, a store that is served, and the house's token for it: each party in a process of its own."""

import os
import socket
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from benchmarks.project import DIGLINE
from digline.core.requests import Request
from digline.store.base.layout import StoredSuite
from digline.store.requests.queue import reading_queue
from tools.forge import Forge

NAMED = ("--tenant", "acme", "--name", "support")


class Installation(Forge):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.stored = StoredSuite(folder / "store", "acme", "support")
        with socket.create_server(("127.0.0.1", 0)) as free:
            self._port = free.getsockname()[1]
        self._env = os.environ | {"DIGLINE_STORE": str(self.stored.root), "PYTHONDONTWRITEBYTECODE": ""}
        self._env["DIGLINE_TOKEN"] = self.call("token", "create", "--tenant", "acme", "--may-request")

    def start(
        self, *arguments: object, program: Sequence[object] = (DIGLINE,), **options
    ) -> subprocess.Popen:
        options = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL} | options
        return subprocess.Popen([*map(str, (*program, *arguments))], env=self._env, text=True, **options)

    def call(self, *arguments: object, **options) -> str:
        process = self.start(*arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options)
        printed, errors = process.communicate()
        assert process.returncode == 0, f"{arguments} exited with {process.returncode}: {errors}"
        return printed.strip()

    def start_server(self) -> subprocess.Popen:
        return self.start("serve", "--port", self._port)

    def start_worker(self, **options) -> subprocess.Popen:
        return self.start("worker", "--config", self.config, **options)

    def start_request(self, commit: str, *flags: str, **options) -> subprocess.Popen:
        url = f"http://127.0.0.1:{self._port}"
        return self.start(
            "request", "--from", url, *NAMED, "--commit", commit, "--wait", 120, *flags, **options
        )

    def approve_the_branch(self) -> None:
        self.call("queue", "add", *NAMED, "--commit", self.git("rev-parse", "main"))
        self.call("worker", "--config", self.config, "--once")
        self.call("promote", *NAMED, "--run", "latest", "--replacing", "none")
        self.call("policy", *NAMED, "--requests", "auto", "--daily-limit", 10_000)

    def requests(self) -> list[Request]:
        with reading_queue(self.stored) as queue:
            return list(queue.all())


@contextmanager
def stopping(process: subprocess.Popen) -> Iterator[subprocess.Popen]:
    with process:
        try:
            yield process
        finally:
            process.terminate()


def wait_until(holds: Callable[[], object], what: str, seconds: float = 30) -> None:
    deadline = time.monotonic() + seconds
    while not holds():
        assert time.monotonic() < deadline, what
        time.sleep(0.02)
