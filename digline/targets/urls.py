"""Where a call goes, and the secrets that go with it."""

import os
import re
from urllib.parse import urlsplit

from digline.core.phrases import say
from digline.core.refusals import Refusal
from digline.core.validation import invalid

VARIABLE = re.compile(r"\$\{(\w+)\}")


def require_url(field: str, url: str) -> None:
    try:
        parts = urlsplit(url)
    except ValueError:
        parts = None
    if not (parts and parts.scheme in ("http", "https") and parts.netloc):
        raise invalid(field, url, say("Start it with http:// or https://."))


def host_of(url: str) -> str:
    """Without a user or a password."""
    return (urlsplit(url).netloc or url).rpartition("@")[2]


def from_environment(value: str) -> str:
    """With each `${NAME}` replaced by that variable."""

    def look_up(found: re.Match[str]) -> str:
        if not (secret := os.environ.get(found[1], "").strip()):
            raise Refusal(say("The environment variable {name} is not set.", name=found[1]))
        if not (secret.isascii() and secret.isprintable()):  # the client's own complaint would quote it
            raise Refusal(say("The environment variable {name} cannot be sent in a header.", name=found[1]))
        return secret

    return VARIABLE.sub(look_up, value)
