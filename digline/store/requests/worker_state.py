"""What the worker makes known: that it is alive, and which suites it serves."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Literal

from digline.core.document.json_text import to_json
from digline.core.document.parts import Record
from digline.core.phrases import say
from digline.core.refusals import Conflict, Refusal
from digline.store.base.files import locked, remove_file
from digline.store.base.layout import PlainArea, StoredSuite, tenants_in
from digline.store.base.locks import is_held
from digline.store.base.watching import asked

WORKER_LOCK = PlainArea(".worker/worker.lock", version=None, also=(".worker/asking",))
SERVED = PlainArea("{tenant}/served/{suite}.json", version=1)


class Served(Record, frozen=True):
    """The part of the worker's configuration that the pages need. Without a file, the cases are stored."""

    served_version: Literal[1]
    branch: str
    confined: bool
    cases_file: str = ""
    sheet: str | None = None
    services: tuple[str, ...] = ()
    every_hours: float | None = None


def read_served(suite: StoredSuite) -> Served | None:
    return SERVED.read(suite, Served)


def serve_only(root: Path, suites: Mapping[StoredSuite, Served]) -> None:
    for suite, served in suites.items():
        SERVED.write(suite, to_json(served))
    for tenant in tenants_in(root):
        for name in SERVED.suite_names(root, tenant):
            if (suite := StoredSuite(root, tenant, name)) not in suites:
                remove_file(SERVED.file(suite))


@contextmanager
def worker_lock(root: Path) -> Iterator[None]:
    with ExitStack() as stack:
        try:
            with locked(_turn(root)):
                stack.enter_context(locked(WORKER_LOCK.at(root), seconds=0))
        except Conflict:
            raise Conflict(
                say("Another worker serves this store already."),
                say("Stop that one first. To run several requests at once, give it --parallel."),
            ) from None
        yield


def is_worker_alive(root: Path) -> bool:
    return asked(partial(_is_worker_alive, root))


def _is_worker_alive(root: Path) -> bool:
    if WORKER_LOCK.at(root).exists():
        with suppress(Refusal), locked(_turn(root)):
            return is_held(WORKER_LOCK.at(root))
    return False


def _turn(root: Path) -> Path:
    """One asks by trying the worker's lock, and would be taken for the worker meanwhile."""
    return WORKER_LOCK.at(root).with_name("asking")
