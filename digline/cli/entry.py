"""The `digline` command, and the one place where an error becomes an exit code."""

import gc
import importlib
import io
import os
import sys
from typing import NoReturn

import click

from digline.version import VERSION

# 1 and 2 are verdicts on a run, so nothing else may ever end with them.
EXIT_REFUSED, EXIT_BUG, EXIT_INTERRUPTED, EXIT_PIPE_CLOSED = 64, 70, 130, 141

# Each command, by the module that defines it. A module is imported only when its command is wanted.
COMMANDS = {
    "init": "init",
    "cases": "cases",
    "run": "run",
    "rejudge": "run",
    "compare": "compare",
    "explain": "compare",
    "report": "compare",
    "diff": "compare",
    "noise": "noise",
    "promote": "promote",
    "measure": "promote",
    "register": "promote",
    "policy": "policy",
    "project": "project",
    "worker": "worker",
    "queue": "queue",
    "request": "request",
    "ask": "ask",
    "threads": "ask",
    "pull": "house",
    "adopt": "house",
    "gate": "house",
    "verify": "house",
    "list": "list_runs",
    "log": "stored_runs",
    "migrate": "stored_runs",
    "delete": "stored_runs",
    "resolve": "project",
    "erase": "erase",
    "prune": "erase",
    "import": "import_results",
    "schema": "init",
    "mcp": "mcp",
    "demo": "demo",
    "serve": "serve",
    "view": "serve",
    "user": "user",
    "token": "token",
    "activity": "activity",
    "audit": "audit",
    "backup": "upkeep",
    "restore": "upkeep",
    "doctor": "upkeep",
}
# These read a few runs and end, so looking for cycles would only cost time.
_SOON_OVER = {"compare", "explain", "report", "diff", "promote", "project", "gate", "erase"}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = importlib.import_module(f"digline.cli.commands.{COMMANDS[cmd_name]}")
        return next(c for c in vars(module).values() if isinstance(c, click.Command) and c.name == cmd_name)


@click.group("digline", cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(VERSION, message="digline %(version)s")
def digline() -> None:
    """Regression testing for LLM applications whose test data may not leave its owner.

    Exit codes: 0 not worse, 1 worse, 2 could not be judged, 64 refused, 70 a bug, 75 not finished yet.
    """


def main() -> NoReturn:
    gc.set_threshold(100_000)  # a large run is many small objects and no cycles, and each pass walks them all
    if not _SOON_OVER.isdisjoint(sys.argv[1:2]):
        gc.disable()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    code = invoke(sys.argv[1:])
    gc.freeze()  # or Python walks every object once more on its way out
    sys.exit(code)


def invoke(arguments: list[str]) -> int:
    choices = {"locale": "en"}
    try:
        # Not click's own main(), which ends with 1 on a closed pipe and 2 on a mistyped flag.
        with digline.make_context("digline", arguments, obj=choices) as context:
            return int(digline.invoke(context) or 0)
    except click.exceptions.Exit as finished:
        return finished.exit_code
    except click.ClickException as error:
        error.show()
        return EXIT_REFUSED
    except (KeyboardInterrupt, click.Abort):
        return EXIT_INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python complains on its way out
        return EXIT_PIPE_CLOSED
    except BaseException as error:
        from digline.cli.terminal import Terminal

        return EXIT_REFUSED if Terminal(choices["locale"]).report_error(error) else EXIT_BUG
