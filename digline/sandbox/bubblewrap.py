"""What a confined command is shown of this machine, as arguments of bubblewrap."""

import os
import shutil
import site
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import digline
from digline.core.phrases import Phrase, say
from digline.core.refusals import Refusal
from digline.sandbox.relays import Service, inner_addresses
from digline.sandbox.seccomp import system_call_filter

# All that it can write to. They are in memory, and go with it.
DISKS = ("/tmp", "/dev/shm")
TO_INSTALL = say(
    "Install bubblewrap 0.8 or later, as with: apt install bubblewrap. "
    "This account must be allowed to make user namespaces."
)

_APPARMOR = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
_PROGRAMS = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64")
# The rest of /etc may hold keys and passwords.
_SHARED_ETC = (
    *("alternatives", "ld.so.cache", "localtime", "mime.types", "os-release", "protocols", "services"),
    *("ca-certificates", "pki/ca-trust", "pki/tls/cert.pem", "pki/tls/certs"),
    *("ssl/cert.pem", "ssl/certs", "ssl/openssl.cnf"),
    *("crypto-policies", "java", "java-*", "pki/java", "maven/m2.conf", "maven/logging"),
)
_ISOLATION = ("--unshare-all", "--unshare-user", "--die-with-parent", "--new-session")


@dataclass(frozen=True, slots=True)
class Confinement:
    """What a sandbox may reach. `hidden` paths stay unseen even among programs. `cgroup` is its parent."""

    services: Sequence[Service] = ()
    hidden: Sequence[Path] = ()
    cgroup: Path | None = None


def bubblewrap(confinement: Confinement, disk: int, stack: ExitStack) -> tuple[list[str], list[int]]:
    """The command up to the confined one, and the descriptors that it needs, which `stack` closes."""
    if (program := shutil.which("bwrap")) is None:
        raise Refusal(say("bubblewrap is not installed."), TO_INSTALL)
    arguments = [program, *_ISOLATION, "--hostname", "sandbox", "--cap-drop", "ALL"]
    user = os.getuid()
    if any(service.port < 1024 for service in confinement.services):
        user = 0
        arguments += ["--uid", "0", "--cap-add", "CAP_NET_BIND_SERVICE"]
    else:  # this takes a second user namespace, whose rights do not reach the network's low ports
        arguments.append("--disable-userns")
    arguments += ["--proc", "/proc", "--dev", "/dev"]
    arguments += [word for path in DISKS for word in ("--size", str(disk), "--tmpfs", path)]
    arguments += _mounts(confinement.hidden)
    descriptors = []

    def as_file(data: bytes) -> str:
        descriptors.append(descriptor := os.memfd_create("sandbox"))
        stack.callback(os.close, descriptor)
        os.pwrite(descriptor, data, 0)
        return str(descriptor)

    arguments += ["--seccomp", as_file(system_call_filter())]
    for name, text in _etc_files(confinement.services, user).items():
        arguments += ["--ro-bind-data", as_file(text.encode()), f"/etc/{name}"]
    return [*arguments, "--remount-ro", "/dev", "--remount-ro", "/", "--chdir", "/tmp", "--"], descriptors


def python_libraries() -> list[str]:
    """The folders that this Python's packages are installed in."""
    user = [site.getusersitepackages()] if site.ENABLE_USER_SITE else []
    return [folder for folder in (*user, *site.getsitepackages()) if Path(folder).is_dir()]


def trusted_certificates() -> str | None:
    """The file of the certificate authorities that the worker trusts."""
    import ssl

    found = ssl.get_default_verify_paths().cafile
    return found and str(Path(found).resolve())


def how_to_mend() -> Phrase:
    """For a sandbox that does not start."""
    if shutil.which("bwrap") and _APPARMOR.exists() and _APPARMOR.read_text().strip() == "1":
        return say(
            "AppArmor denies user namespaces on this system. Give bubblewrap the profile that allows them: "
            "see “On Ubuntu” in the operator's guide."
        )
    return TO_INSTALL


def _mounts(hidden: Sequence[Path]) -> list[str]:
    """The mount arguments, outermost first, so that the nearest of them decides about a file."""
    shown = {each for path in _shown() if path.exists() for each in (path, path.resolve())}
    links = {path for path in map(Path, _PROGRAMS) if path.is_symlink()}
    secret = {path.resolve() for path in (*hidden, Path.home(), Path("/usr/local/etc")) if path.exists()}
    covers = {path for path in secret if any(map(path.is_relative_to, shown))}
    arguments, sealing = list[str](), list[str]()
    for path in sorted(shown | covers, key=lambda path: (len(path.parts), path)):
        outer = next((each for each in path.parents if each in shown | covers), None)
        if path in covers and path.is_dir():
            arguments += ["--tmpfs", str(path)]
            sealing += ["--remount-ro", str(path)]
        elif path in covers:
            arguments += ["--ro-bind", os.devnull, str(path)]
        elif path in links:
            arguments += ["--symlink", str(path.readlink()), str(path)]
        elif outer is None or outer in covers:
            arguments += ["--ro-bind", str(path), str(path)]
    return arguments + sealing


def _shown() -> Iterator[Path]:
    yield from map(Path, (*_PROGRAMS, *python_libraries()))
    yield from (path for pattern in _SHARED_ETC for path in Path("/etc").glob(pattern))
    yield from map(Path, filter(None, [trusted_certificates()]))
    # Never a whole prefix: people keep their configuration there.
    for prefix in (sys.prefix, sys.base_prefix):
        yield from (Path(prefix, part) for part in ("bin", "include", "lib", "lib64", "pyvenv.cfg"))
    yield (package := Path(digline.__file__).parent)
    yield from (each.resolve() for each in package.iterdir() if each.is_symlink())  # in a checkout


def _etc_files(services: Sequence[Service], user: int) -> dict[str, str]:
    named = "".join(f"{address} {host}\n" for host, address in inner_addresses(services).items())
    return {
        "hosts": f"127.0.0.1 localhost sandbox\n{named}",
        "nsswitch.conf": "hosts: files\n",
        "passwd": f"sandbox:x:{user}:{os.getgid()}::/tmp:/bin/sh\n",
        "group": f"sandbox:x:{os.getgid()}:\n",
    }
