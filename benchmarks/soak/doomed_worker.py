"""Runs digline, and kills it as it puts a file into an area. Arguments: the area, and the command."""

import os
import signal
import sys
from pathlib import Path

from digline.cli.entry import invoke


def die_at_the_area(event: str, arguments: tuple) -> None:
    if event == "os.rename" and sys.argv[1] in Path(arguments[1]).parts[-3:]:
        os.kill(os.getpid(), signal.SIGKILL)


sys.addaudithook(die_at_the_area)
sys.exit(invoke(sys.argv[2:]))
