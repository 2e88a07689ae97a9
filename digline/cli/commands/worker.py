"""The owner's service that runs what is requested."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from digline.cli import options
from digline.cli.terminal import Terminal
from digline.core.phrases import say
from digline.core.refusals import Refusal
from digline.core.requests import Request
from digline.host.requests.board import full_status
from digline.report.wording import request_wording
from digline.store.base.files import Unwritable
from digline.store.base.layout import StoredSuite
from digline.store.requests.logs import RUN_LOGS, SETUP_LOGS


@click.command()
@click.option("--config", "config_file", type=options.FILE, required=True, help="The worker's configuration.")
@options.in_store
@options.locale_option()
@click.option("--once", is_flag=True, help="Empty the queue, and exit.")
@click.option(
    "--parallel", type=click.IntRange(1, 64), default=1, metavar="N", help="Run this many requests at once."
)
def worker(config_file: Path, root: Path, store: Path, terminal: Terminal, once: bool, parallel: int) -> None:
    """Run the requests in the store's queue, each in a sandbox, until it is stopped."""
    if sys.platform != "linux":
        raise Refusal(say("The worker runs only on Linux."))
    from digline.host.worker.config import read_config
    from digline.host.worker.scheduler import Scheduler
    from digline.host.worker.service import serving

    def tell(stored: StoredSuite, request: Request) -> None:
        """No word of the run's own, since a service's log is read by more people than its store."""
        failure = (request.failure.cause, request.failure.detail) if request.failure else ()
        columns = (f"{stored.tenant}/{stored.name}", request.id, request.commit[:12], request.state, *failure)
        result = full_status(stored, request).result
        verdict = terminal.words(request_wording.title(result)) if result else ""
        terminal.line("  ".join(filter(None, (*columns, verdict))))
        logged = any(area.file(stored, request.id).exists() for area in (SETUP_LOGS, RUN_LOGS))
        if logged and (failure or (result and result.unjudged)):
            terminal.line(
                say("Its log is printed by: digline queue log {id}", id=request.id), indent=2, stderr=True
            )

    unwritten: list[Exception] = []

    def report(error: Exception) -> None:
        terminal.report_error(error)
        if once and isinstance(error, Unwritable | OSError):
            unwritten.append(error)

    config, stopping = read_config(config_file), threading.Event()
    with _stopped_by_signals(stopping), serving(store, config, stopping) as settings:
        for each in settings:
            terminal.line(
                say(
                    "Serving {suite} from the store at {path}.",
                    suite=f"{each.job.tenant}/{each.job.name}",
                    path=str(store),
                ),
                stderr=True,
            )
        terminal.warn([request_wording.UNCONFINED] if not all(job.confined for job in config.jobs) else [])
        by_kernel = any(each.confinement and each.confinement.cgroup for each in settings)
        terminal.line(
            say("Limits are held by a cgroup.")
            if by_kernel
            else say("Limits are held by a watch on the processes."),
            stderr=True,
        )
        Scheduler(settings, parallel, stopping, tell, report).work(once=once)
    if unwritten:
        raise Refusal(say("Some of the worker's work could not be written."))


@contextmanager
def _stopped_by_signals(stopping: threading.Event) -> Iterator[None]:
    """What is running is then put back in the queue."""
    before = {
        each: signal.signal(each, lambda *_: stopping.set()) for each in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
