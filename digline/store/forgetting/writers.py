"""Taking turns: many may write runs at once, and one who removes from them needs the suite alone."""

import secrets
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from digline.core.phrases import say
from digline.core.refusals import Conflict
from digline.store.files import locked, make_private, names_in, remove_file
from digline.store.layout import StoredSuite

_PAUSE_SECONDS = 0.2


def refuse_to_wait() -> None:
    raise Conflict(
        say("A run of this suite is in progress. Nothing was changed."),
        say("Try again when it has finished."),
    )


@contextmanager
def as_writer(suite: StoredSuite) -> Iterator[None]:
    """To be entered while holding the suite's lock, which may then be let go."""
    seat = _seats(suite) / f"{secrets.token_hex(8)}.lock"
    make_private(suite.area("locks"))
    try:
        with locked(seat):
            yield
    finally:
        remove_file(seat)


@contextmanager
def alone(suite: StoredSuite, on_wait: Callable[[], None]) -> Iterator[None]:
    """Holds the suite's lock at a moment when no run is being written. `on_wait` may refuse to wait."""
    waiting = False
    while True:
        with locked(suite.lock):
            if not any(_taken(_seats(suite) / name) for name in names_in(_seats(suite))):
                yield
                return
        if not waiting:
            on_wait()
        waiting = True
        time.sleep(_PAUSE_SECONDS)


def _taken(seat: Path) -> bool:
    try:
        with locked(seat, seconds=0):
            pass
    except Conflict:
        return True
    remove_file(seat)  # its writer was killed
    return False


def _seats(suite: StoredSuite) -> Path:
    return suite.file("locks", ".writers")
