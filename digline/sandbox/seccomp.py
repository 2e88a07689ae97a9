"""The filter on system calls, as the small program that the kernel takes."""

import errno
import platform
import struct
from typing import NamedTuple

from digline.core.phrases import say
from digline.core.refusals import Refusal


class _Machine(NamedTuple):
    arch: int  # as the kernel's audit.h has it
    with_flags: tuple[int, ...]  # clone and unshare, whose first argument may ask for a user namespace
    denied: tuple[int, ...]  # add_key, request_key, keyctl, perf_event_open, setns, bpf and userfaultfd


_MACHINES = {
    "x86_64": _Machine(0xC000003E, (56, 272), (248, 249, 250, 298, 308, 321, 323)),
    "aarch64": _Machine(0xC00000B7, (220, 97), (217, 218, 219, 241, 268, 280, 282)),
}
# No filter can read the arguments of io_uring_setup and clone3. Programs manage if they seem absent.
_ABSENT = (425, 435)
_NEW_USER_NAMESPACE, _X32 = 0x10000000, 0x40000000

_LOAD, _IF_EQUAL, _IF_ANY_BIT, _RETURN = 0x20, 0x15, 0x45, 0x06
_NUMBER, _ARCH, _FIRST_ARGUMENT = 0, 4, 16  # offsets into what the kernel hands the filter
_ALLOW, _FAIL = 0x7FFF0000, 0x00050000


def system_call_filter() -> bytes:
    """It denies new user namespaces, and the parts of the kernel that no application needs."""
    if (machine := _MACHINES.get(platform.machine())) is None:
        raise Refusal(say("The sandbox needs an x86-64 or a 64-bit ARM processor."))
    absent, denied = _step(_RETURN, _FAIL | errno.ENOSYS), _step(_RETURN, _FAIL | errno.EPERM)
    allowed = _step(_RETURN, _ALLOW)
    # Another architecture has other numbers for the same calls.
    steps = [_step(_LOAD, _ARCH), _step(_IF_EQUAL, machine.arch, then_skip=1), absent]
    steps += [_step(_LOAD, _NUMBER), _step(_IF_ANY_BIT, _X32, else_skip=1), absent]
    for numbers, outcome in ((_ABSENT, absent), (machine.denied, denied)):
        steps += [step for n in numbers for step in (_step(_IF_EQUAL, n, else_skip=1), outcome)]
    for n in machine.with_flags:
        steps += [_step(_IF_EQUAL, n, else_skip=4), _step(_LOAD, _FIRST_ARGUMENT)]
        steps += [_step(_IF_ANY_BIT, _NEW_USER_NAMESPACE, else_skip=1), denied, allowed]
    return b"".join([*steps, allowed])


def _step(code: int, value: int, then_skip: int = 0, else_skip: int = 0) -> bytes:
    return struct.pack("=HBBI", code, then_skip, else_skip, value)
