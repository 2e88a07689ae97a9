"""Runs digline, and kills it as it is about to put its Nth file in place. Arguments: N, and the command."""

import os
import signal
import sys
from itertools import count

from digline.cli.entry import invoke

last, renames = int(sys.argv[1]), count(1)
sys.addaudithook(
    lambda event, _: event == "os.rename" and next(renames) == last and os.kill(os.getpid(), signal.SIGKILL)
)
sys.exit(invoke(sys.argv[2:]))
