"""One event loop for all of an async target's calls, in a thread that is left behind if it is stuck."""

import asyncio
from collections.abc import Awaitable
from concurrent.futures import Future
from threading import Thread

from digline.run.concurrency import late

_STOP_TIMEOUT_S = 1.0


class EventLoop:
    def __init__(self) -> None:
        started: Future[tuple[asyncio.AbstractEventLoop, asyncio.Event]] = Future()

        async def serve() -> None:
            started.set_result((asyncio.get_running_loop(), closing := asyncio.Event()))
            await closing.wait()

        self._thread = Thread(target=asyncio.run, args=[serve()], daemon=True)
        self._thread.start()
        self._loop, self._closing = started.result()

    def wait_for(self, awaitable: Awaitable[object], seconds: float | None) -> object:
        pending = asyncio.run_coroutine_threadsafe(_contained(awaitable), self._loop)
        try:
            return pending.result(seconds)
        except TimeoutError:
            if pending.cancel():  # and not if the time-out was the target's own
                raise late(seconds or 0) from None
            raise

    def close(self) -> None:
        self._loop.call_soon_threadsafe(self._closing.set)
        self._thread.join(_STOP_TIMEOUT_S)


async def _contained(awaitable: Awaitable[object]) -> object:
    try:
        return await awaitable
    except SystemExit as leaving:  # it would end the loop, and with it every later case
        raise RuntimeError(f"it called exit({leaving.code!r})") from None
