"""Reading large runs in another process.

Decoding holds Python's lock, so in a thread it would stop every other page. And when the process ends,
all of its memory goes back.
"""

import gc
import os
import pickle
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar, cast

from digline.core.ceilings import MEGABYTE
from digline.core.phrases import say
from digline.core.refusals import Conflict, Refusal
from digline.store.base.files import size_of

T = TypeVar("T")

LARGE = 2 * MEGABYTE  # less is read sooner than a process starts
_turns = threading.Semaphore(2)
_is_wanted = False


def use_subprocesses() -> None:
    """For a process that has others to serve meanwhile."""
    global _is_wanted
    _is_wanted = True


def is_large(file: Path) -> bool:
    """Whether another process should read it."""
    return _is_wanted and size_of(file) >= LARGE


def in_a_subprocess(work: Callable[[], T]) -> T:
    """What `work` returns, or the refusal that it raises. Both, and `work`, must be fit for pickle."""
    command = [sys.executable, "-P", "-c", f"from {__name__} import main; main()"]
    with _turns:
        done = subprocess.run(command, input=pickle.dumps(work), stdout=subprocess.PIPE, check=False)
    if done.returncode < 0:
        raise Conflict(say("Reading this run was stopped, perhaps for lack of memory."), say("Try again."))
    done.check_returncode()
    if isinstance(result := pickle.loads(done.stdout), Refusal):
        raise result
    return cast(T, result)


def main() -> None:
    gc.disable()  # a run has no cycles
    if os.name == "posix":
        os.nice(5)  # those who read pages go first
    try:
        result = pickle.load(sys.stdin.buffer)()
    except Refusal as refusal:
        result = refusal
    except Exception as error:  # its place and not its message, which may quote a name
        sys.exit(f"{type(error).__name__} in\n{''.join(traceback.format_tb(error.__traceback__))}")
    pickle.dump(result, sys.stdout.buffer)
    sys.stdout.flush()
    os._exit(0)  # without freeing each object first
