"""Opening the port, and serving on it."""

import platform
import signal
import socket
import ssl
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Self

from digline.core.phrases import say
from digline.core.refusals import Refusal
from digline.host.network import is_loopback
from digline.server.settings import Settings

LOOPBACK = "127.0.0.1"
DEFAULT_PORT = 8765


class Listener(AbstractContextManager["Listener"]):
    """Binds at once, so that a taken port is a refusal and a printed address is already open."""

    def __init__(
        self,
        host: str,
        port: int,
        *,
        tls_cert: Path | None = None,
        tls_key: Path | None = None,
        behind_proxy: bool = False,
    ) -> None:
        self._tls_cert, self._tls_key = tls_cert, tls_key
        self.secure = _holds_tls(tls_cert, tls_key) or behind_proxy
        if not (self.secure or is_loopback(host)):
            raise Refusal(
                say("On {host}, names and passwords would cross the network in clear.", host=host),
                say("Use digline serve with --tls-cert and --tls-key, or with --behind-proxy."),
            )
        try:
            family = socket.AF_INET6 if ":" in host else socket.AF_INET
            bound = socket.create_server((host, port), family=family).detach()
            # Told that this is TCP, asyncio sends at once. Otherwise each page waits 40 ms for an ACK.
            self._socket = socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP, bound)
        except OSError as error:
            raise Refusal(
                say("{address} cannot be listened on.", address=f"{host}:{port}"),
                say("Choose another port with --port."),
                cause=error.strerror or "",
            ) from None
        name = f"[{host}]" if ":" in host else host
        self.url = f"{'https' if tls_cert else 'http'}://{name}:{self._socket.getsockname()[1]}"

    @classmethod
    def anywhere(cls) -> Self:
        try:
            return cls(LOOPBACK, DEFAULT_PORT)
        except Refusal:
            return cls(LOOPBACK, 0)

    def serve(self, settings: Settings, *, quiet: bool = False) -> None:
        import uvicorn

        from digline.server.app import create_app
        from digline.server.notice_links import notifying

        _share_heaps()
        config = uvicorn.Config(
            create_app(settings),
            lifespan="off",
            ws="none",
            server_header=False,
            log_level="warning" if quiet else "info",
            ssl_certfile=self._tls_cert,
            ssl_keyfile=self._tls_key,
        )
        # Being stopped is how a server ends well, and what it was given must be cleaned up after it.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with suppress(KeyboardInterrupt), notifying(settings):
            uvicorn.Server(config).run(sockets=[self._socket])

    def __exit__(self, *exception: object) -> None:
        self._socket.close()


def _share_heaps() -> None:
    """glibc gives threads heaps of their own, and each keeps the room of the largest run that it read."""
    if platform.libc_ver()[0] == "glibc":
        import ctypes

        most_arenas = -8  # M_ARENA_MAX
        ctypes.CDLL(None).mallopt(most_arenas, 2)


def _holds_tls(certificate: Path | None, key: Path | None) -> bool:
    if certificate is None and key is None:
        return False
    if certificate is None or key is None:
        raise Refusal(say("--tls-cert and --tls-key go together."), say("Give both."))
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate, key, password="")
    except OSError as error:
        raise Refusal(
            say("The certificate and its key cannot be used."),
            say("Give a matching pair in PEM form, with no passphrase."),
            cause=str(error),
        ) from None
    return True
