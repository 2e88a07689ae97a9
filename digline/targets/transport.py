"""The HTTP client under every call: it follows no redirect, and bounds a reply in size and in time."""

import os
import time
from collections.abc import Mapping
from contextlib import closing
from http.cookiejar import CookieJar, DefaultCookiePolicy
from typing import Any

import httpx2

from digline.core.ceilings import REPLY
from digline.core.phrases import say
from digline.core.refusals import Refusal
from digline.targets.connections import (
    LIMITS,
    direct_transport,
    reading_network_settings,
    refuse_if_untrusted,
)
from digline.targets.urls import host_of

_ENCODING_HEADERS = ("content-encoding", "content-length", "transfer-encoding")


class BoundedClient(httpx2.Client):
    """A client that raises the built-in `TimeoutError` and `ConnectionError`. No `url` means a vendor's."""

    def __init__(self, url: str | None, seconds: float, headers: Mapping[str, str] | None = None) -> None:
        REPLY.most(os.environ)  # a limit that makes no sense is refused before any call
        # A session that one case opened would let the service remember it in the next.
        no_cookies = CookieJar(DefaultCookiePolicy(allowed_domains=()))
        with reading_network_settings():
            super().__init__(
                timeout=seconds, limits=LIMITS, cookies=no_cookies, transport=direct_transport(url)
            )
        self._seconds, self._declared = seconds, httpx2.Headers(headers)

    def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        deadline = time.monotonic() + self._seconds
        of_session = request.headers.get("cookie")
        request.headers.update(self._declared)  # here, so that they replace those of an SDK
        if of_session and "cookie" in self._declared:
            request.headers["cookie"] += f"; {of_session}"
        # The cases go where the suite says, and nowhere else.
        options |= {"stream": True, "follow_redirects": False}
        try:
            with closing(super().send(request, **options)) as reply:
                content = _read(reply, deadline)
        except (httpx2.TimeoutException, TimeoutError):
            raise TimeoutError(f"no whole reply within {self._seconds:g} seconds") from None
        except httpx2.ConnectError as error:
            refuse_if_untrusted(error, host_of(str(request.url)))
            raise ConnectionRefusedError(str(error)) from None
        except httpx2.LocalProtocolError:  # its own words quote the header, which may be a key
            raise ValueError("a header of the request is not valid") from None
        except httpx2.TransportError as error:
            raise ConnectionError(str(error)) from None
        headers = [pair for pair in reply.headers.raw if pair[0].decode().lower() not in _ENCODING_HEADERS]
        return httpx2.Response(reply.status_code, headers=headers, content=content, request=request)

    @staticmethod
    def new_cookies() -> httpx2.Cookies:
        """A cookie jar for one conversation. It sends secure cookies over plain HTTP too, as tests need."""
        return httpx2.Cookies(CookieJar(DefaultCookiePolicy(secure_protocols=("https", "http"))))

    def post_in_session(self, url: str, content: bytes, cookies: httpx2.Cookies | None) -> httpx2.Response:
        request = self.build_request("POST", url, content=content)
        if cookies is None:
            return self.send(request)
        cookies.set_cookie_header(request)
        cookies.extract_cookies(reply := self.send(request))
        return reply

    def require_service(self, url: str) -> None:
        try:
            self.head(url)  # any reply at all shows that the service is there
        except (OSError, httpx2.InvalidURL) as error:
            raise Refusal(
                say("The service at {host} does not answer.", host=host_of(url)),
                say("Start it, or correct the target's url."),
                cause=str(error),
            ) from None


def require_reply_size(size: int) -> None:
    REPLY.require(size, say("The reply"), os.environ)


def _read(reply: httpx2.Response, deadline: float) -> bytes:
    content = bytearray()
    for chunk in reply.iter_bytes():
        content += chunk
        require_reply_size(len(content))
        if time.monotonic() > deadline:  # the client's own time-out starts again with each byte
            raise TimeoutError
    return bytes(content)
