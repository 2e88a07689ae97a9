"""Starting the application, and making sure that it is the one that will answer."""

import socket
import subprocess
import time
import urllib.request
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from http.client import HTTPException
from urllib.parse import urlsplit

from digline.core.phrases import say
from digline.core.refusals import Refusal
from digline.host.network import is_loopback
from digline.host.worker.inside.messages import Order
from digline.targets.http import HttpTarget
from digline.targets.urls import host_of

_PAUSE = 0.05


class NotStarted(Refusal):
    """The application did not come up."""


class Unproven(Refusal):
    """The service that would answer may be of another commit."""


class Application:
    def __init__(self, order: Order) -> None:
        self._order = order
        self._process: subprocess.Popen[bytes] | None = None
        self._why_not = ""

    def start(self) -> None:
        order = self._order
        if order.start:
            if order.ready and self._is_ready():
                raise NotStarted(
                    say("{url} answers before the application has been started.", url=order.ready),
                    say("Stop what is listening there, or take it out of services."),
                )
            self._process = subprocess.Popen(["sh", "-c", order.start], stdin=subprocess.DEVNULL)
        if order.ready:
            self._wait(self._is_ready, order.ready)

    def wait_for(self, target: object) -> None:
        """Without `ready`, the port that the suite calls has to do."""
        if self._order.start and not self._order.ready and isinstance(target, HttpTarget):
            self._wait(partial(_accepts, _address(target)), host_of(target.endpoint))

    def require_proof(self, target: object) -> None:
        if not self._proves(target):
            raise Unproven(
                say("Nothing shows that the service which the suite calls is this commit."),
                say("Have the worker start it, with start, or give the target a commit_path."),
            )

    def _proves(self, target: object) -> bool:
        """Whether an HTTP target's answers will be this commit's. A listed service was not started here."""
        if not isinstance(target, HttpTarget) or target.commit_path is not None:
            return True
        host, port = _address(target)
        listed = [each.replace("localhost:", "127.0.0.1:") for each in self._order.services]
        host = "127.0.0.1" if host in ("localhost", "0.0.0.0") else host
        return bool(self._order.start) and is_loopback(host) and f"{host}:{port}" not in listed

    def _wait(self, is_up: Callable[[], bool], where: str) -> None:
        until = time.monotonic() + self._order.ready_seconds
        while not is_up():
            if self._process and (code := self._process.poll()):  # with 0, it may have gone to the background
                raise NotStarted(say("The application ended with exit code {code}.", code=str(code)))
            if time.monotonic() > until:
                raise NotStarted(
                    say("{url} was not ready in time.", url=where),
                    say("Check ready in the worker's configuration, or raise ready_seconds."),
                    cause=self._why_not and f"{self._why_not}.",
                )
            time.sleep(_PAUSE)

    def _is_ready(self) -> bool:
        try:
            with urllib.request.urlopen(self._order.ready or "", timeout=5):
                return True
        except (OSError, HTTPException) as error:
            self._why_not = str(error)
            return False


def _accepts(address: tuple[str, int]) -> bool:
    with suppress(OSError), socket.create_connection(address, timeout=5):
        return True
    return False


def _address(target: HttpTarget) -> tuple[str, int]:
    parts = urlsplit(target.endpoint)
    return parts.hostname or "", parts.port or (443 if parts.scheme == "https" else 80)
