"""The API of the owner's server, as the house calls it."""

import os
from contextlib import suppress
from functools import cached_property
from itertools import count
from typing import TypeVar
from urllib.parse import quote

import httpx2
import msgspec

from digline.cases.stored_form import case_from_text
from digline.core.cases import Case
from digline.core.ceilings import DOCUMENT
from digline.core.document.run import Run
from digline.core.gate.request_status import RequestStatus
from digline.core.gate.run_facts import OwnersPolicy, ServedFacts
from digline.core.phrases import say
from digline.core.policy import Policy
from digline.core.refusals import Refusal
from digline.core.threads import SharedThread
from digline.host.house.projection_files import parse_projection, require_approved, require_of
from digline.host.network import require_private_channel
from digline.targets.connections import direct_transport, reading_network_settings

T = TypeVar("T")

_Query = dict[str, str] | None
TOKEN_VARIABLE = "DIGLINE_TOKEN"
_TIMEOUT = httpx2.Timeout(300, connect=15)  # a large run is projected before its first byte is sent


class Unreachable(Refusal):
    """The server did not answer, and may in a moment."""


class _Error(msgspec.Struct):
    error: str
    fix: str | None = None


class _Threads(msgspec.Struct):
    total: int
    page_size: int
    threads: list[SharedThread]


class _StandIns(msgspec.Struct):
    stand_ins: list[msgspec.Raw]


class _CheckNames(msgspec.Struct):
    check_names: dict[str, str]


class OwnersServer:
    """The API of one suite. The token never follows a redirect."""

    def __init__(self, server: str, tenant: str, name: str, locale: str) -> None:
        self._server, self._tenant, self._name = require_private_channel("--from", server), tenant, name
        token = os.environ.get(TOKEN_VARIABLE, "").strip()
        if not (token and token.isascii() and token.isprintable()):
            raise Refusal(
                say("{variable} does not hold an API token.", variable=TOKEN_VARIABLE),
                say("The owner of the data makes one with: digline token create"),
            )
        self._headers = {"Authorization": f"Bearer {token}", "Accept-Language": locale}

    def baseline(self) -> Run:
        return require_approved(self._projection("baseline"))

    def run(self, reference: str) -> Run:
        return self._projection("runs", reference)

    def policy(self) -> Policy:
        return self._record(OwnersPolicy, "policy").policy

    def facts(self, key: str) -> ServedFacts:
        if (facts := self._record(ServedFacts, "runs", key, "facts")).run_key != key:
            raise Refusal(say("The server's reply cannot be read."))
        return facts

    def ask(self, commit: str, label: str, *, again: bool, change: str) -> RequestStatus:
        asked = {"commit": commit, "label": label, "again": again, "change": change}
        absent = Refusal(
            say("The server knows no such suite."),
            say("Check --from, --tenant and --name, and that the owner has started a worker for it."),
        )
        return self._record(RequestStatus, "requests", post=asked, absent=absent)

    def request(self, request_id: str) -> RequestStatus:
        absent = Refusal(say("There is no request {id}.", id=request_id))
        return self._record(RequestStatus, "requests", request_id, absent=absent)

    def write(self, reference: str, token: str | None, text: str, finding: str | None = None) -> SharedThread:
        sent = {"run": reference, "case": token, "text": text, **({"finding": finding} if finding else {})}
        return self._record(SharedThread, "threads", post=sent)

    def threads(self, reference: str | None = None) -> list[SharedThread]:
        found: dict[tuple[str | None, ...], SharedThread] = {}  # one may move to another page meanwhile
        for number in count(1):
            query = {"page": str(number), **({"run": reference} if reference else {})}
            page = self._record(_Threads, "threads", query=query)
            found |= {(each.run, each.case, each.finding): each for each in page.threads}
            if not page.threads or number * page.page_size >= page.total:
                break
        return list(found.values())

    def stand_ins(self) -> list[Case]:
        found = self._record(_StandIns, "stand-ins").stand_ins
        return [case_from_text(bytes(each).decode()) for each in found]

    def check_names(self) -> dict[str, str]:
        return self._record(_CheckNames, "check-names").check_names

    def _projection(self, *path: str) -> Run:
        status, body = self._call(*path)
        if status != httpx2.codes.OK:
            raise _refused(status, body)
        return require_of(parse_projection(body, self._server), self._tenant, self._name)

    def _record(
        self,
        shape: type[T],
        *path: str,
        post: object = None,
        query: _Query = None,
        absent: Refusal | None = None,
    ) -> T:
        """Call a route, and decode its reply. `absent` is raised for a 404."""
        status, body = self._call(*path, post=post, query=query)
        if status == httpx2.codes.NOT_FOUND:
            raise absent or _no_such_subject()
        if status != httpx2.codes.OK:
            raise _refused(status, body)
        try:
            return msgspec.json.decode(body, type=shape)
        except msgspec.DecodeError as error:
            message = say("The server's reply cannot be read.")
            raise Refusal(message, say("Upgrade digline."), cause=str(error)) from None

    @cached_property
    def _client(self) -> httpx2.Client:
        """One HTTP client for all calls, as loading certificates is slow. It keeps no connection open."""
        headers = self._headers | {"Connection": "close"}
        with reading_network_settings():
            return httpx2.Client(headers=headers, timeout=_TIMEOUT, transport=direct_transport(self._server))

    def _call(self, *path: str, post: object = None, query: _Query = None) -> tuple[int, bytes]:
        parts = ("tenants", self._tenant, "suites", self._name, *path)
        url = f"{self._server.rstrip('/')}/api/v1/" + "/".join(
            quote(p, safe="", errors="replace") for p in parts
        )
        try:
            with self._client.stream("POST" if post else "GET", url, json=post, params=query) as reply:
                body = bytearray()
                for chunk in reply.iter_bytes():
                    body += chunk
                    DOCUMENT.require(len(body), self._server, os.environ)
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            fix = say("Check --from. For a private certificate authority, set SSL_CERT_FILE.")
            raise Unreachable(
                say("{url} cannot be reached.", url=self._server), fix, cause=str(error)
            ) from None
        return reply.status_code, bytes(body)


def _no_such_subject() -> Refusal:
    return Refusal(
        say("The server knows no such suite, run, case or finding."),
        say("Check --from, --tenant, --name, --run, and --case or --finding."),
    )


def _refused(status: int, body: bytes) -> Refusal:
    message = say("The server answered with status {status}.", status=str(status))
    if status == httpx2.codes.NOT_FOUND:
        fix = say("Check --from, --tenant, --name and --run, and that the owner has approved a baseline.")
        return Refusal(message, fix)
    if status in (502, 503, 504):  # from a proxy, while the server restarts
        return Unreachable(message, say("Try again."))
    with suppress(ValueError):
        told = msgspec.json.decode(body, type=_Error)
        kind = Unreachable if status == httpx2.codes.CONFLICT else Refusal  # as during an erasure
        return kind(message, cause=f"{told.error} {told.fix or ''}".strip())
    return Refusal(message, say("Give --from the address of the dashboard, with its sub-path if it has one."))
