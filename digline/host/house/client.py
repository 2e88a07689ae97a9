"""Fetching a projection from the owner's server."""

import os
from contextlib import suppress
from urllib.parse import quote

import httpx2
import msgspec

from digline.core.ceilings import DOCUMENT
from digline.core.document.run import Run
from digline.core.phrases import say
from digline.core.refusals import Refusal
from digline.host.house.projection_files import parse_projection, require_approved, require_of
from digline.host.network import require_private_channel

TOKEN_VARIABLE = "DIGLINE_TOKEN"
_TIMEOUT = httpx2.Timeout(300, connect=15)  # a large run is projected before its first byte is sent


class _Error(msgspec.Struct):
    error: str
    fix: str | None = None


def pull(server: str, tenant: str, name: str, reference: str | None, locale: str) -> Run:
    """The run, or without a `reference` the baseline. The token never follows a redirect."""
    require_private_channel("--from", server)
    token = os.environ.get(TOKEN_VARIABLE, "").strip()
    if not (token and token.isascii() and token.isprintable()):
        raise Refusal(
            say("{variable} does not hold an API token.", variable=TOKEN_VARIABLE),
            say("The owner of the data makes one with: digline token create"),
        )
    parts = ("tenants", tenant, "suites", name, *(["baseline"] if reference is None else ["runs", reference]))
    url = f"{server.rstrip('/')}/api/v1/" + "/".join(quote(part, safe="", errors="replace") for part in parts)
    headers = {"Authorization": f"Bearer {token}", "Accept-Language": locale}
    try:
        with httpx2.stream("GET", url, headers=headers, timeout=_TIMEOUT) as reply:
            body = bytearray()
            for chunk in reply.iter_bytes():
                body += chunk
                DOCUMENT.require(len(body), server, os.environ)
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        fix = say("Check --from. For a private certificate authority, set SSL_CERT_FILE.")
        raise Refusal(say("{url} cannot be reached.", url=server), fix, cause=str(error)) from None
    if reply.status_code != httpx2.codes.OK:
        raise _refused(reply.status_code, bytes(body))
    projection = require_of(parse_projection(bytes(body), server), tenant, name)
    return require_approved(projection) if reference is None else projection


def _refused(status: int, body: bytes) -> Refusal:
    message = say("The server answered with status {status}.", status=str(status))
    if status == httpx2.codes.NOT_FOUND:
        fix = say("Check --from, --tenant, --name and --run, and that the owner has approved a baseline.")
        return Refusal(message, fix)
    with suppress(ValueError):
        told = msgspec.json.decode(body, type=_Error)
        return Refusal(message, cause=f"{told.error} {told.fix or ''}".strip())
    return Refusal(message, say("Give --from the address of the dashboard, with its sub-path if it has one."))
