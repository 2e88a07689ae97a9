"""Where a secret may be sent."""

import ipaddress
from urllib.parse import urlsplit

from digline.core.phrases import say
from digline.core.validation import invalid


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def require_private_channel(flag: str, url: str) -> str:
    try:
        parts = urlsplit(url)
        host, _ = parts.hostname, parts.port
    except ValueError:
        host = None
    if not (host and (parts.scheme == "https" or (parts.scheme == "http" and is_loopback(host)))):
        raise invalid(flag, url, say("Use an https:// address. Plain http:// is for this machine only."))
    return url
