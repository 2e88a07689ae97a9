"""The program in a sandbox. It loads the commit's suite, and then answers or judges as the worker calls."""

import json
import os
import socket
import sys
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from typing import Any, NoReturn

import msgspec

from digline.core.refusals import Refusal
from digline.core.withholding import Withheld
from digline.host.worker.inside import messages
from digline.host.worker.inside.application import NotStarted, Unproven
from digline.host.worker.inside.roles import Answering, Judging
from digline.targets.http import OtherCommit

_EXIT_CODES = {
    NotStarted: messages.NOT_STARTED,
    Unproven: messages.UNPROVEN,
    OtherCommit: messages.OTHER_COMMIT,
    Withheld: messages.WITHHELD,
}


def serve(descriptor: int) -> NoReturn:
    channel, sending = socket.socket(fileno=descriptor), threading.Lock()
    channel.set_inheritable(False)
    role: Any = None

    def reply(number: int, method: str, arguments: list[Any]) -> None:
        try:
            line = messages.to_line(number, getattr(role, method)(*arguments))
        except BaseException as error:
            _fail(error)
        with sending:
            channel.sendall(line)

    with ExitStack() as stack:
        pool = None
        for number, method, arguments in map(json.loads, channel.makefile("rb")):
            if method == "load":
                order = msgspec.convert(arguments.pop(), messages.Order)
                role = (Answering if order.role == "application" else Judging)(order, stack)
            if pool is None:  # a plain function need not be safe in any other thread
                reply(number, method, arguments)
            else:
                pool.submit(reply, number, method, arguments)
            if method == "begin" and role.jobs > 1:
                pool = ThreadPoolExecutor(role.jobs)
    _exit(0)


def _fail(error: BaseException) -> NoReturn:
    if isinstance(error, Refusal):
        print(error, file=sys.stderr)
    else:
        traceback.print_exception(error)
    _exit(_EXIT_CODES.get(type(error), 1))


def _exit(code: int) -> NoReturn:
    sys.stdout.flush()
    os._exit(code)  # whatever threads the suite has left
