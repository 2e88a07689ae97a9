"""Each guard is tried twice: in place, and taken away, to show that its test can fail."""

import os
import socket
import sys
import threading
import time
from contextlib import ExitStack, suppress

import pytest

from digline.core import Refusal
from digline.core.ceilings import MEGABYTE
from digline.sandbox import bubblewrap, seccomp
from digline.sandbox.bubblewrap import Confinement
from digline.sandbox.limits import Limits
from digline.sandbox.processes import Command, require_sandbox, run_command
from digline.sandbox.relays import Service, service_named
from tests.support.builders import eventually, processes_with

pytestmark = [pytest.mark.usefixtures("sandbox"), pytest.mark.slow]
PATH = {"PATH": "/usr/bin:/bin"}
CONFINED = Confinement()


def python(code, confinement=CONFINED, **options):
    options.setdefault("deadline", time.monotonic() + 60)
    return run_command(Command([sys.executable, "-I", "-c", code], PATH, confinement, **options))


@pytest.fixture
def listener():
    """Gives the port of a new listener on loopback, which answers in capitals."""

    def answer(server):
        with suppress(OSError):
            while True:
                with server.accept()[0] as client:
                    while data := client.recv(65536):
                        client.sendall(data.upper())

    with ExitStack() as stack:

        def listen():
            server = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
            stack.callback(server.shutdown, socket.SHUT_RDWR)
            threading.Thread(target=answer, args=[server], daemon=True).start()
            return server.getsockname()[1]

        yield listen


def ask(host, port):
    connect = f"import socket; s = socket.create_connection(({host!r}, {port}), 50)"
    return f"{connect}; s.send(b'hello'); print(s.recv(9))"


def test_only_pipes_lead_in_and_out():
    output, data = bytearray(), os.urandom(3 * MEGABYTE)
    code = "import sys; sys.stdout.buffer.write(sys.stdin.buffer.read()); sys.exit('done')"
    ended = python(code, feed=[data[:5], b"", data[5:]], on_output=output.extend)
    assert (ended.code, ended.log, output == data) == (1, "done\n", True)


@pytest.mark.parametrize("guarded", [True, False])
def test_it_reads_no_file_that_it_was_not_shown(tmp_path, guarded):
    (secret := tmp_path / "secret").write_text("the secret")
    assert (
        "the secret" in python(f"print(open({str(secret)!r}).read())", CONFINED if guarded else None).log
    ) != guarded


@pytest.mark.parametrize("guarded", [True, False])
@pytest.mark.parametrize("what", ["store", "worker.toml", "home"])
def test_what_is_hidden_stays_so_among_the_programs(tmp_path, monkeypatch, what, guarded):
    shown = bubblewrap._shown
    monkeypatch.setattr(bubblewrap, "_shown", lambda: [*shown(), tmp_path])
    (secret := tmp_path / what / "file" if what != "worker.toml" else tmp_path / what).parent.mkdir(
        exist_ok=True
    )
    secret.write_text("the secret")
    if what == "home" and guarded:
        monkeypatch.setenv("HOME", str(secret.parent))
    confinement = Confinement(hidden=[tmp_path / what] if guarded and what != "home" else [])
    assert ("the secret" in python(f"print(open({str(secret)!r}).read())", confinement).log) != guarded


@pytest.mark.parametrize("guarded", [True, False])
def test_it_writes_nothing_that_it_was_shown(tmp_path, monkeypatch, guarded):
    shown = bubblewrap._shown
    monkeypatch.setattr(bubblewrap, "_shown", lambda: [*shown(), tmp_path])
    python(f"open({str(tmp_path / 'left')!r}, 'w')", CONFINED if guarded else None)
    assert (tmp_path / "left").exists() != guarded


@pytest.mark.parametrize("guarded", [True, False])
def test_it_sees_no_other_process(guarded):
    code = f"open('/proc/{os.getpid()}/cmdline').close()"
    assert python(code, CONFINED if guarded else None).succeeded != guarded


@pytest.mark.parametrize("guarded", [True, False])
def test_it_reaches_the_listed_services_and_no_other(listener, monkeypatch, guarded):
    listed, other = listener(), listener()
    confinement = Confinement([Service("127.0.0.1", listed)])
    if guarded:
        ended = python(ask("127.0.0.1", listed), confinement)
        assert (ended.log, ended.reached) == ("b'HELLO'\n", (f"127.0.0.1:{listed}",))
    else:
        monkeypatch.setattr(bubblewrap, "_ISOLATION", (*bubblewrap._ISOLATION, "--share-net"))
    assert ("HELLO" in python(ask("127.0.0.1", other), confinement if guarded else CONFINED).log) != guarded


def test_a_service_has_its_usual_name_and_port(listener, monkeypatch):
    port, connect, asked = listener(), socket.create_connection, []
    # No name is looked up: the test's own listener stands for the service.
    monkeypatch.setattr(
        socket, "create_connection", lambda to, timeout: asked.append(to) or connect(("127.0.0.1", port))
    )
    confinement = Confinement([Service("llm.test", 443), Service("db.test", 443)])
    ended = python(ask("db.test", 443), confinement)
    assert (ended.log, ended.reached, asked) == ("b'HELLO'\n", ("db.test:443",), [("db.test", 443)])


@pytest.mark.parametrize(
    "text", ["llm.internal", "https://llm.internal:443", "a:0", "a:70000", "192.0.2.1:80", "a\nb:1"]
)
def test_a_service_is_a_name_and_a_port(text):
    with pytest.raises(Refusal, match="services cannot be"):
        service_named("services", text)


SMALL = Limits(memory=100 * MEGABYTE, disk=5 * MEGABYTE, log=MEGABYTE, processes=20)
GREEDY = {
    "memory": "import time; kept = b'x' * 300_000_000; time.sleep(60)",
    "disk": "open('/tmp/big', 'wb').write(b'x' * 9_000_000)",
    "log": "while True: print('x' * 1000)",
    "processes": "import subprocess; [subprocess.Popen(['sleep', '60']) for _ in range(30)][0].wait()",
    "time": "import time; time.sleep(60)",
}


@pytest.mark.parametrize("limit", GREEDY)
def test_too_much_of_anything_ends_it_and_is_named(limit):
    ended = python(GREEDY[limit], limits=SMALL, deadline=time.monotonic() + (1 if limit == "time" else 50))
    assert ended.limit == limit and not ended.succeeded and len(ended.log) <= MEGABYTE


def test_it_can_fill_no_disk_but_its_own():
    places = ("/", "/dev", "/etc", "/usr", "/tmp", "/dev/shm")
    code = f"import os; print([p for p in {places} if not os.statvfs(p).f_flag & os.ST_RDONLY])"
    assert python(code).log == "['/tmp', '/dev/shm']\n"
    assert python("print('x' * 9000)", on_output=len, most_output=1000).limit == "disk"


@pytest.mark.parametrize("confinement", [CONFINED, None], ids=["confined", "not"])
def test_what_it_started_ends_with_it(confinement):
    mark = f"600.{os.getpid()}"
    assert python(f"import subprocess; subprocess.Popen(['sleep', '{mark}'])", confinement).succeeded
    eventually(lambda: not processes_with(mark))


def test_without_bubblewrap_it_says_what_to_install(tmp_path, monkeypatch):
    require_sandbox(CONFINED)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(Refusal, match=r"not installed.*apt install bubblewrap"):
        require_sandbox(CONFINED)
    (tmp_path / "bwrap").write_text("#!/bin/sh\necho 'No permissions to create new namespace' >&2; exit 1")
    (tmp_path / "bwrap").chmod(0o755)
    with pytest.raises(Refusal, match=r"cannot start. No permissions.*user namespaces"):
        require_sandbox(CONFINED)


@pytest.mark.parametrize("filtered", [True, False])
def test_no_user_namespace_can_be_made_even_beside_a_low_port(monkeypatch, filtered):
    if not filtered:
        monkeypatch.setattr(bubblewrap, "system_call_filter", lambda: seccomp.system_call_filter()[-8:])
    code = "import ctypes; print(ctypes.CDLL(None).unshare(0x10000000))"
    assert python(code, Confinement([Service("model.test", 443)])).log.strip() == ("-1" if filtered else "0")


def test_a_sandbox_that_apparmor_denies_names_the_fix(monkeypatch, tmp_path):
    (rule := tmp_path / "rule").write_text("1\n")
    monkeypatch.setattr(bubblewrap, "_APPARMOR", rule)
    monkeypatch.setattr(bubblewrap, "_ISOLATION", ("--no-such-namespace",))
    with pytest.raises(Refusal, match="AppArmor"):
        require_sandbox(CONFINED)


def test_what_it_printed_just_before_it_was_stopped_is_in_the_log(tmp_path):
    def should_stop():
        (tmp_path / "go").touch()
        eventually((tmp_path / "printed").exists)
        return True

    script = "until [ -e go ]; do sleep 0.02; done; echo last words; touch printed; exec sleep 30"
    command = Command(["sh", "-c", script], os.environ, None, should_stop=should_stop, folder=tmp_path)
    assert run_command(command).log == "last words\n"
