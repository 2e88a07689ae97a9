"""A dashboard in a process of its own, and people who read it."""

import os
import re
import signal
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import httpx2

from benchmarks.project import Cost, Project, wait_for

SUITE = "/tenants/bench/suites/bench"
PASSWORD = "only for this measurement"


class Person(httpx2.Client):
    def page(self, path: str) -> httpx2.Response:
        return self.get(path).raise_for_status()

    def hidden_fields(self, path: str) -> dict[str, str]:
        return dict(re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', self.page(path).text))


@dataclass
class Server:
    """Its `cost` is known once it has stopped."""

    url: str
    cost: Cost | None = None

    def person(self, role: str | None = None) -> Person:
        person = Person(base_url=self.url, trust_env=False, timeout=600, verify=False)
        if role:
            fields = person.hidden_fields("/login") | {"username": role, "password": PASSWORD}
            assert person.post("/login", data=fields).status_code == 303
        return person


@contextmanager
def serving(project: Project, *command: str) -> Iterator[Server]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    began, process = time.perf_counter(), project.start(*command, "--port", port)
    server = Server(f"http://127.0.0.1:{port}")
    try:
        while not _listening(port):
            assert process.poll() is None, f"{process.args} ended"
            time.sleep(0.05)
        yield server
    finally:
        if process.returncode is None:
            os.kill(process.pid, signal.SIGTERM)
            server.cost = wait_for(process, began)


def _listening(port: int) -> bool:
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True
    return False
