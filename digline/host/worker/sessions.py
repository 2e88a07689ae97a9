"""Calling the program in a sandbox. It runs beside the house's code, so nothing that it says is believed."""

import json
import socket
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import count
from typing import Any, TypeVar

import msgspec

from digline.core.ceilings import MEGABYTE
from digline.core.phrases import say
from digline.core.requests import Failed
from digline.host.worker.inside.messages import to_line
from digline.sandbox.processes import Command, Ended, run_command

T = TypeVar("T")

_LONGEST_REPLY = 64 * MEGABYTE
_SECONDS_TO_CLOSE = 10


class Session:
    """A sandbox that runs in a thread of its own, and may be called from many.

    `launch` makes its command, given the descriptor of its channel. `failure` says what an early end means.
    `most` bounds the bytes of all its replies.
    """

    def __init__(
        self, launch: Callable[[int], Command], failure: Callable[[Ended], Failed], most: int
    ) -> None:
        self._channel, theirs = socket.socketpair()
        self._failure, self._left = failure, most
        self._numbers, self._lock = count(), threading.Lock()
        self._waiting: dict[int, Future[object]] = {}
        self._fault: Exception | None = None
        self._stop, self._ended = threading.Event(), Future[Ended]()
        command = launch(theirs.fileno())
        command = replace(
            command, channel=theirs, should_stop=partial(self._should_stop, command.should_stop)
        )
        self._threads = [
            threading.Thread(target=self._run, args=[command]),
            threading.Thread(target=self._read),
        ]
        for thread in self._threads:
            thread.start()

    def call(self, shape: type[T], method: str, *arguments: object) -> T:
        """Raises `Failed` if the sandbox has ended, or replies with anything else than a `shape`."""
        return self.send(shape, method, *arguments)()

    def send(self, shape: type[T], method: str, *arguments: object) -> Callable[[], T]:
        """As `call`, but it returns at once, with a function that waits for the reply."""
        reply = Future[object]()
        with self._lock:
            if self._fault:
                raise self._fault
            self._waiting[number := next(self._numbers)] = reply
            with suppress(OSError):  # the reader then says why
                self._channel.sendall(to_line(number, method, arguments))

        def result() -> T:
            try:
                return msgspec.convert(reply.result(), shape)
            except (ValueError, RecursionError) as error:
                raise refused(error) from None

        return result

    def close(self, *, at_once: bool = False) -> Ended:
        """Let it close what the suite has opened, and end it."""
        if not self._ended.done():
            with suppress(OSError):
                self._channel.shutdown(socket.SHUT_WR)
            self._threads[0].join(0 if at_once else _SECONDS_TO_CLOSE)
        self._stop.set()
        for thread in self._threads:
            thread.join()
        self._channel.close()
        return self._ended.result()

    def _should_stop(self, asked: Callable[[], bool]) -> bool:
        return self._stop.is_set() or asked()

    def _run(self, command: Command) -> None:
        try:
            self._ended.set_result(run_command(command))
        except Exception as error:
            self._ended.set_exception(error)
        finally:
            assert command.channel
            command.channel.close()
            with suppress(OSError):  # a process that it left behind may hold the other end
                self._channel.shutdown(socket.SHUT_RDWR)

    def _read(self) -> None:
        fault: Exception
        try:
            with self._channel.makefile("rb") as replies, suppress(ConnectionError):
                for line in iter(partial(replies.readline, _LONGEST_REPLY), b""):
                    self._take(line)
        except (ValueError, TypeError, KeyError, RecursionError) as error:
            self._stop.set()
            fault = refused(error)
        else:
            fault = self._ended.exception() or self._failure(self._ended.result())  # type: ignore[assignment]
        with self._lock:
            self._fault = fault
            for reply in self._waiting.values():
                reply.set_exception(fault)

    def _take(self, line: bytes) -> None:
        self._left -= len(line)
        if self._left < 0 or len(line) == _LONGEST_REPLY:
            raise ValueError("it is too large")
        reply: list[Any] = json.loads(line)
        number, result = reply
        self._waiting.pop(number).set_result(result)


def refused(cause: object) -> Failed:
    return Failed("run_failed", "result", f"{say('The suite gave no result that can be read.')} {cause}")
