"""Where a call goes, and the secrets that go with it."""

import ipaddress
import os
import re
from collections.abc import Iterable, Mapping
from urllib.parse import urlsplit

from digline.core.phrases import say
from digline.core.refusals import Refusal
from digline.core.validation import invalid

VARIABLE = re.compile(r"\$\{(\w+)\}")


def require_url(field: str, url: str) -> None:
    """Validate a URL. One that names a variable is checked when it is used, so the suite loads without it."""
    if not VARIABLE.search(url):
        resolved_url(field, url)


def resolved_url(field: str, written: str) -> str:
    """Fill in a URL's variables. A refusal quotes it as written, since they may be secrets."""
    url = from_environment(written)
    try:
        parts = urlsplit(url)
    except ValueError:
        parts = None
    if not (parts and parts.scheme in ("http", "https") and parts.netloc):
        raise invalid(field, written, say("Start it with http:// or https://."))
    return url


def is_local_url(url: str) -> bool:
    """Whether a URL is on this machine. That includes 0.0.0.0, which servers print and people copy."""
    host = (urlsplit(url).hostname or "").removesuffix(".")
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
    address = getattr(address, "ipv4_mapped", None) or address
    return address.is_loopback or address.is_unspecified


def host_of(url: str) -> str:
    """A URL's host and port, without a user or a password."""
    return (urlsplit(url).netloc or url).rpartition("@")[2]


def from_environment(value: str) -> str:
    """Replace each `${NAME}` with that environment variable."""

    def look_up(found: re.Match[str]) -> str:
        if not (secret := os.environ.get(found[1], "").strip()):
            raise Refusal(say("The environment variable {name} is not set.", name=found[1]))
        if not (secret.isascii() and secret.isprintable()):  # the client's own complaint would quote it
            raise Refusal(
                say("The environment variable {name} holds a character that cannot be sent.", name=found[1])
            )
        return secret

    return VARIABLE.sub(look_up, value)


def resolved_headers(headers: Mapping[str, str] | None) -> dict[str, str]:
    return {name.lower(): from_environment(value) for name, value in (headers or {}).items()}


def secrets_in(written: Iterable[str]) -> list[str]:
    """The values of the variables that these texts name."""
    return [os.environ.get(name, "").strip() for text in written for name in VARIABLE.findall(text)]
