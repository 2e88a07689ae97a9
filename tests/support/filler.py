"""Runs commands on copies of a folder, with the disk full during one step after another.

Arguments: the folder, and the commands. Prints those that exited with 0 although a write had failed, and then
how many writes were made to fail.
"""

import os
import resource
import shlex
import shutil
import signal
import sys
import tempfile
from itertools import count

from digline.cli.entry import COMMANDS, digline, invoke
from digline.store.cache.disk import CacheEntry

FINISHED, HIDDEN, TOLD, NOTHING_WRITTEN = range(4)


def attempt(arguments, step):
    steps, reached, failed = count(1), [], []
    unlimited = resource.getrlimit(resource.RLIMIT_FSIZE)

    def on(event, details):
        opens_to_write = event == "open" and details[2] & (os.O_WRONLY | os.O_RDWR)
        if event == "sqlite3.connect" or opens_to_write:
            reached.append(is_now := next(steps) == step)
            resource.setrlimit(resource.RLIMIT_FSIZE, (0, unlimited[1]) if is_now else unlimited)

    signal.signal(signal.SIGXFSZ, lambda *_: failed.append(True))
    sys.addaudithook(on)
    code = invoke(arguments)
    if not any(reached):
        assert code == 0
        return FINISHED
    return NOTHING_WRITTEN if not failed else TOLD if code not in (0, 70) else HIDDEN


# A cache that cannot be written is kept in memory, and that is no failure.
CacheEntry._fill = lambda entry: setattr(entry, "_held", entry._in_memory())
source, *commands = sys.argv[1:]
for name in COMMANDS:  # once, and not in every child
    digline.get_command(None, name)
sys.dont_write_bytecode, told = True, 0
for command in commands:
    for step in count(1):
        with tempfile.TemporaryDirectory() as folder:
            shutil.copytree(source, folder, dirs_exist_ok=True)
            if (child := os.fork()) == 0:
                os.chdir(folder)
                for stream in (1, 2):
                    os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
                try:
                    os._exit(attempt(shlex.split(command), step))
                finally:
                    os._exit(HIDDEN)
            outcome = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        told += outcome == TOLD
        if outcome == HIDDEN:
            print(command, step, flush=True)
        if outcome in (FINISHED, HIDDEN):
            break
print(told)
