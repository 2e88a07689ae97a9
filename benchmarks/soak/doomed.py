"""Runs a command and kills it: `python doomed.py STEP SECONDS COMMAND...`.

A step is any opening for writing, renaming or removal in the current folder. The process dies SECONDS
after that step begins. If it lives, it prints when each step began.
"""

import os
import signal
import sys
import time
from pathlib import Path

from digline.cli.entry import invoke

CHANGES = {"os.rename", "os.remove", "os.mkdir", "os.chmod", "os.truncate", "sqlite3.connect"}

fatal, seconds, here = int(sys.argv[1]), float(sys.argv[2]), f"{Path.cwd()}{os.sep}"
began: list[float] = []
steps: list[tuple[str, str]] = []


def on_event(event: str, details: tuple) -> None:
    writes = event in CHANGES or (event == "open" and details[2] & (os.O_WRONLY | os.O_RDWR))
    if not writes or (str(details[0]).startswith(os.sep) and not str(details[0]).startswith(here)):
        return
    if steps[-1:] == [step := (event, str(details[0]))]:
        return  # or nearly every kill of a run would fall on its journal
    steps.append(step)
    if len(began) == fatal:
        if seconds:  # unhandled, an alarm ends a process as abruptly as a kill, also inside SQLite
            signal.setitimer(signal.ITIMER_REAL, seconds)
        else:
            os.kill(os.getpid(), signal.SIGKILL)
    began.append(time.perf_counter())


sys.addaudithook(on_event)
code = invoke(sys.argv[3:])
signal.setitimer(signal.ITIMER_REAL, 0)
print("\n", *began, time.perf_counter())
sys.exit(code)
