"""How a connection leaves this machine: through which proxy, and trusting which certificates."""

import ssl
from collections.abc import Iterator
from contextlib import contextmanager

import httpx2

from digline.core.phrases import say
from digline.core.refusals import Refusal, describe
from digline.targets.urls import is_local_url

LIMITS = httpx2.Limits(max_connections=None)


class Untrusted(Refusal):
    """A server's certificate could not be verified."""


def direct_transport(url: str | None) -> httpx2.HTTPTransport | None:
    """A transport that bypasses proxies, for a local URL. None leaves it to the environment."""
    return httpx2.HTTPTransport(limits=LIMITS) if url and is_local_url(url) else None


@contextmanager
def reading_network_settings() -> Iterator[None]:
    """Refuse unusable proxy or certificate settings, which a client reads when it is made."""
    try:
        yield
    except ImportError:
        raise Refusal(
            say("The environment names a SOCKS proxy, which needs the package socksio."),
            say("Install it, or take the proxy out of ALL_PROXY, HTTPS_PROXY and HTTP_PROXY."),
        ) from None
    except OSError as error:
        message = say("The certificates that SSL_CERT_FILE names cannot be read.")
        raise Refusal(message, cause=describe(error)) from None
    except (ValueError, httpx2.InvalidURL):  # its own words may quote the proxy's password
        raise Refusal(
            say("The environment names a proxy that cannot be used."),
            say("In ALL_PROXY, HTTPS_PROXY and HTTP_PROXY, give an http://, https:// or socks5:// address."),
        ) from None


def refuse_if_untrusted(error: BaseException, host: str, variable: str = "SSL_CERT_FILE") -> None:
    """Raise `Untrusted` if a bad certificate is the cause beneath a failure to connect."""
    cause: BaseException | None = error
    while cause and not isinstance(cause, ssl.SSLCertVerificationError):
        cause = cause.__cause__ or cause.__context__
    if cause:
        raise Untrusted(
            say("The certificate of {host} is not trusted.", host=host),
            say("For a private certificate authority, set {variable} to its PEM file.", variable=variable),
            cause=str(cause),
        ) from None
