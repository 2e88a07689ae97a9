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
from typing import TypeVar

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
        self._replies, self._numbers = self._channel.makefile("rb"), count()
        self._sending, self._turn = threading.Lock(), threading.Condition()
        self._arrived: dict[int, object] = {}
        self._is_reading, self._pending = False, set[int]()
        self._fault: BaseException | None = None
        self._stop, self._ended = threading.Event(), Future[Ended]()
        command = launch(theirs.fileno())
        stop = partial(self._should_stop, command.should_stop)
        self._thread = threading.Thread(
            target=self._run, args=[replace(command, channel=theirs, should_stop=stop)]
        )
        self._thread.start()

    def call(self, shape: type[T], method: str, *arguments: object) -> T:
        """Raises `Failed` if the sandbox has ended, or replies with anything else than a `shape`."""
        return self.send(shape, method, *arguments)()

    def send(self, shape: type[T], method: str, *arguments: object) -> Callable[[], T]:
        """As `call`, but it returns at once, with a function that waits for the reply."""
        with self._sending, suppress(OSError):  # reading the reply then says why
            self._pending.add(number := next(self._numbers))
            self._channel.sendall(to_line(number, method, arguments))

        def result() -> T:
            try:
                return msgspec.convert(self._reply_to(number), shape)
            except (ValueError, RecursionError) as error:
                raise refused(error) from None

        return result

    def close(self, *, at_once: bool = False) -> Ended:
        """Let it close what the suite has opened, and end it."""
        if not self._ended.done():
            with suppress(OSError):
                self._channel.shutdown(socket.SHUT_WR)
            self._thread.join(0 if at_once else _SECONDS_TO_CLOSE)
        self._stop.set()
        self._thread.join()
        self._replies.close()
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

    def _reply_to(self, number: int) -> object:
        """Whichever caller comes first reads for all, which spares a lone one the wait for another thread."""
        with self._turn:
            while number not in self._arrived:
                if self._fault:
                    raise self._fault
                if self._is_reading:
                    self._turn.wait()
                    continue
                self._is_reading = True
                self._turn.release()
                try:
                    self._read()
                finally:
                    self._turn.acquire()
                    self._is_reading = False
                    self._turn.notify_all()
            return self._arrived.pop(number)

    def _read(self) -> None:
        line = b""
        with suppress(OSError, ValueError):  # it has ended, or has been closed
            line = self._replies.readline(_LONGEST_REPLY)
        self._left -= len(line)
        if not line:
            self._fault = self._ended.exception() or self._failure(self._ended.result())
            return
        try:
            if self._left < 0 or len(line) == _LONGEST_REPLY:
                raise ValueError("it is too large")
            number, result = json.loads(line)
            self._pending.remove(number)
            self._arrived[number] = result
        except (ValueError, TypeError, KeyError, RecursionError) as error:
            self._stop.set()
            self._fault = refused(error)


def refused(cause: object) -> Failed:
    return Failed("run_failed", "result", f"{say('The suite gave no result that can be read.')} {cause}")
