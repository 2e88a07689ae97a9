"""The first program of every command. It is run by its path, so it imports only the standard library.

Arguments: the descriptor of a socket to whoever started it, its settings as JSON, and the command.
"""

import json
import os
import resource
import signal
import socket
import subprocess
import sys
import threading
from contextlib import suppress
from typing import Any, NoReturn

READY, GO = b"ready", b"go"


def enter(control: socket.socket, settings: dict[str, Any], command: list[str]) -> NoReturn:
    """Start the command inside a sandbox. Its listeners are handed out, so that no relay runs in here."""
    for host, port in settings["listen"]:
        with socket.create_server((host, port), backlog=512) as listener:
            socket.send_fds(control, [b"listener"], [listener.fileno()])
    for disk in settings["disks"]:
        socket.send_fds(control, [b"disk"], [os.open(disk, os.O_RDONLY)])
    control.send(READY)
    if control.recv(16) != GO:  # it died before bubblewrap could arrange to die with it
        sys.exit(1)
    control.close()
    for name, most in settings["limits"].items():
        _, hard = resource.getrlimit(limit := getattr(resource, name))
        resource.setrlimit(limit, (most if hard == resource.RLIM_INFINITY else min(most, hard),) * 2)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and the command would inherit that
    os.execvp(command[0], command)


def supervise(control: socket.socket, settings: dict[str, Any], command: list[str]) -> NoReturn:
    """Run the command without a sandbox, and kill it when the socket closes, as it does at any kill."""
    control.send(READY)
    if control.recv(16) != GO:
        sys.exit(1)
    child = subprocess.Popen(command, process_group=0, pass_fds=settings["inherited"])
    for descriptor in settings["inherited"]:
        os.close(descriptor)

    def end_all() -> None:
        with suppress(ProcessLookupError):
            os.killpg(child.pid, signal.SIGKILL)

    def watch() -> None:
        with suppress(OSError):
            control.recv(1)
        end_all()

    threading.Thread(target=watch, daemon=True).start()
    if (code := child.wait()) or not settings["leave_running"]:
        end_all()
    os._exit(code if code >= 0 else 128 - code)


if __name__ == "__main__":
    given = json.loads(sys.argv[2])
    (enter if "listen" in given else supervise)(socket.socket(fileno=int(sys.argv[1])), given, sys.argv[3:])
