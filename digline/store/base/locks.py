"""Taking turns: many may write runs at once, and one who removes from them needs the suite alone."""

import secrets
import time
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

from digline.core.phrases import say
from digline.core.refusals import Conflict, Refusal
from digline.store.base.files import LOCK_SECONDS, locked, make_private, names_in, remove_file
from digline.store.base.layout import PlainArea, StoredSuite
from digline.store.base.watching import asked

LOCKS = PlainArea(
    "{tenant}/locks/{suite}.lock",
    version=None,
    also=(
        "{tenant}/locks/{suite}.writers/{name}.lock",
        "{tenant}/locks/{suite}.erasers/{name}.lock",
        "{tenant}/locks/run-{name}.lock",
        "{tenant}/locks/asking",
    ),
    watched=False,
)

_PAUSE_SECONDS = 0.2


def suite_lock(suite: StoredSuite, seconds: float = LOCK_SECONDS) -> AbstractContextManager[None]:
    """Held by whatever changes or removes stored documents."""
    return locked(LOCKS.file(suite), seconds)


@contextmanager
def suite_locks(suites: Iterable[StoredSuite], seconds: float = LOCK_SECONDS) -> Iterator[None]:
    """Always in one order, so that two who take several never wait for each other."""
    with ExitStack() as stack:
        for suite in sorted(suites, key=lambda each: each.name):
            stack.enter_context(suite_lock(suite, seconds))
        yield


def run_lock_file(suite: StoredSuite, key: str) -> Path:
    return LOCKS.top(suite) / f"run-{key}.lock"


def is_running(suite: StoredSuite, key: str) -> bool:
    return asked(partial(_is_running, suite, key))


def _is_running(suite: StoredSuite, key: str) -> bool:
    if not run_lock_file(suite, key).exists():
        return False
    # One asks by trying the run's lock, so those who ask take turns: each would take the other for the run.
    with suppress(Refusal), locked(LOCKS.top(suite) / "asking"):
        return is_held(run_lock_file(suite, key))
    return False


@contextmanager
def writer_lock(suite: StoredSuite) -> Iterator[None]:
    """To be entered while holding the suite's lock, which may then be let go."""
    with _one_of_many(suite, _writers(suite)):
        yield


@contextmanager
def wanting_a_turn(suites: Iterable[StoredSuite]) -> Iterator[None]:
    """Around an erasure and its wait. The worker then puts its work down, and takes up no more."""
    with ExitStack() as stack:
        for suite in suites:
            stack.enter_context(_one_of_many(suite, _erasers(suite)))
        yield


def erasure_waits(suite: StoredSuite) -> bool:
    return any(is_held(_erasers(suite) / name) for name in names_in(_erasers(suite)))


@contextmanager
def _one_of_many(suite: StoredSuite, folder: Path) -> Iterator[None]:
    path = folder / f"{secrets.token_hex(8)}.lock"
    make_private(LOCKS.top(suite))
    try:
        with locked(path):
            yield
    finally:
        remove_lock_file(path)


def remove_lock_file(path: Path) -> None:
    """Once it is let go. Windows removes no file that anyone has open, and one that stays does no harm."""
    with suppress(Refusal):
        remove_file(path)


@contextmanager
def exclusive_lock(
    suites: Collection[StoredSuite],
    on_wait: Callable[[], None],
    seconds: float = LOCK_SECONDS,
    *,
    patience: float = 0,
) -> Iterator[None]:
    """Holds the suites' locks at a moment when no run is being written.

    `on_wait` is called once it has waited for `patience` seconds, and may refuse to wait longer.
    """
    waiting, began = False, time.monotonic()
    while True:
        with suite_locks(suites, seconds):
            if not any(map(_has_writers, suites)):
                yield
                return
        if not waiting and time.monotonic() - began >= patience:
            on_wait()
            waiting = True
        time.sleep(_PAUSE_SECONDS)


def refuse_to_wait() -> None:
    raise Conflict(
        say("A run or a backup is in progress. Nothing was changed."),
        say("Try again when it has finished."),
    )


def _has_writers(suite: StoredSuite) -> bool:
    for name in names_in(_writers(suite)):
        if is_held(_writers(suite) / name):
            return True
        remove_lock_file(_writers(suite) / name)  # its writer was killed
    return False


def is_held(path: Path) -> bool:
    try:
        with locked(path, seconds=0):
            return False
    except Conflict:
        return True


def _erasers(suite: StoredSuite) -> Path:
    return LOCKS.top(suite) / f"{suite.name}.erasers"


def _writers(suite: StoredSuite) -> Path:
    return LOCKS.top(suite) / f"{suite.name}.writers"
