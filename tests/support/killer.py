"""Runs a command on copies of a store, killed each time one step later, until it is left to finish.

Arguments: the folder that holds `.digline`, and the command. Prints how many copies were made.
"""

import os
import shutil
import signal
import sys
from itertools import count
from pathlib import Path

import digline.cli.commands.erase  # noqa: F401 - once, and not in every child
from digline.cli.entry import invoke

STEPS = {"os.rename", "os.remove", "sqlite3.connect"}


def die_at(step):
    steps = count(1)
    sys.addaudithook(
        lambda event, _: event in STEPS and next(steps) == step and os.kill(os.getpid(), signal.SIGKILL)
    )


source, *command = sys.argv[1:]
for step in count(1):
    copy = Path(source) / f"copy-{step}"
    shutil.copytree(Path(source) / ".digline", copy / ".digline")
    if (child := os.fork()) == 0:
        die_at(step)
        os._exit(invoke([*command, "--store", str(copy)]))
    if not os.WIFSIGNALED(os.waitpid(child, 0)[1]):
        print(step)
        break
