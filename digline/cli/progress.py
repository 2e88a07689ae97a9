"""The bar that shows how far a run has come."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from digline.cli.terminal import Terminal
from digline.core.phrases import say


@contextmanager
def progress_bar(terminal: Terminal, total: int) -> Iterator[Callable[[int, int], None]]:
    """Gives a function to tell how many are done, and how many answers were asked for again."""
    if not sys.stderr.isatty():
        yield lambda finished, again: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    columns = BarColumn(), MofNCompleteColumn(), TimeRemainingColumn(), "{task.description}"
    bar = Progress(*columns, console=Console(stderr=True), transient=True)
    task = bar.add_task("", total=total)

    def advance(finished: int, again: int) -> None:
        bar.start()  # only now, so that it is drawn below the plan
        words = terminal.words(say("Asked again: {n}", n=again)) if again else ""
        bar.update(task, completed=finished, description=words)

    try:
        yield advance
    finally:
        bar.stop()
