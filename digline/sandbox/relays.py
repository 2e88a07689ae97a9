"""The services that a sandbox may reach, and the carrying of bytes to them."""

import ipaddress
import re
import socket
import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from digline.core.phrases import say
from digline.core.validation import invalid

_MOST_CONNECTIONS = 256
_CONNECT_SECONDS = 15


class Service(NamedTuple):
    host: str
    port: int

    def __str__(self) -> str:
        return f"{self.host}:{self.port}"


def service_named(field: str, text: str) -> Service:
    found = re.fullmatch(r"([a-z0-9_][a-z0-9_.-]{0,252}):([0-9]{1,5})", text.strip().lower())
    if not found or not 0 < int(found[2]) < 65536:
        raise invalid(field, text, say("Write a host and a port, as in llm.internal:443."))
    if (address := _address(found[1])) and not address.is_loopback:
        raise invalid(
            field, text, say("Give that address a name, in the DNS or in /etc/hosts, and list the name.")
        )
    return Service(found[1], int(found[2]))


def inner_addresses(services: Sequence[Service]) -> dict[str, str]:
    """Each host's address inside the sandbox. One on loopback keeps its own."""
    hosts = dict.fromkeys(service.host for service in services)
    first = ipaddress.ip_address("127.77.0.1")
    return {
        host: "127.0.0.1" if host == "localhost" else str(_address(host) or first + number)
        for number, host in enumerate(hosts)
    }


class Relays:
    """TCP proxies from listeners inside a sandbox to their services. They read nothing."""

    def __init__(self) -> None:
        self.reached: set[Service] = set()
        self._open: set[socket.socket] = set()
        self._slots = threading.Semaphore(_MOST_CONNECTIONS)
        self._lock = threading.Lock()
        self._closed = False

    def serve(self, listener: socket.socket, service: Service) -> None:
        self._keep(listener)
        threading.Thread(target=self._accept, args=(listener, service), daemon=True).start()

    def close(self) -> None:
        """Shut every socket down, so that each thread wakes and closes its own."""
        with self._lock:
            self._closed = True
            for each in self._open:
                _shut(each, socket.SHUT_RDWR)

    def _accept(self, listener: socket.socket, service: Service) -> None:
        with suppress(OSError):
            while self._slots.acquire():
                inner, _ = listener.accept()
                self.reached.add(service)
                threading.Thread(target=self._join, args=(self._keep(inner), service), daemon=True).start()
        self._drop(listener)

    def _join(self, inner: socket.socket, service: Service) -> None:
        with suppress(OSError):
            outer = self._keep(socket.create_connection(service, _CONNECT_SECONDS))
            outer.settimeout(None)
            (back := threading.Thread(target=_forward, args=(outer, inner), daemon=True)).start()
            _forward(inner, outer)
            back.join()
            self._drop(outer)
        self._drop(inner)
        self._slots.release()

    def _keep(self, opened: socket.socket) -> socket.socket:
        with self._lock:
            self._open.add(opened)
            if self._closed:
                _shut(opened, socket.SHUT_RDWR)
        return opened

    def _drop(self, opened: socket.socket) -> None:
        with self._lock:
            self._open.discard(opened)
            opened.close()


def _forward(source: socket.socket, sink: socket.socket) -> None:
    try:
        sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        while data := source.recv(65536):
            sink.sendall(data)
        _shut(sink, socket.SHUT_WR)
    except OSError:
        for each in (source, sink):
            _shut(each, socket.SHUT_RDWR)


def _shut(opened: socket.socket, how: int) -> None:
    with suppress(OSError):
        opened.shutdown(how)


def _address(host: str) -> ipaddress.IPv4Address | None:
    with suppress(ValueError):
        return ipaddress.IPv4Address(host)
    return None
