"""An application reached over HTTP: one JSON request for each sample."""

import json
import os
import re
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar
from urllib.parse import urlsplit

from digline.core.cases import Case, Response
from digline.core.document.parts import ConfigValue
from digline.core.outputs import parse_json
from digline.core.refusals import Refusal
from digline.core.usage import Usage
from digline.core.validation import invalid, require_positive, require_text
from digline.core.wording import say
from digline.targets.bodies import fill, follow

if TYPE_CHECKING:
    import httpx2

LARGEST_REPLY = 32 * 2**20


@dataclass(eq=False)
class HttpTarget:
    """Give `body`, a template that reads the case, or `request`, a function that builds the body."""

    DEFAULT_JOBS: ClassVar[int] = 8

    url: str
    _: KW_ONLY
    request: Callable[[Case], Mapping[str, Any]] | None = None
    body: Mapping[str, Any] | None = None
    output_path: str
    cost_path: str | None = None
    latency_from_response: str | None = None
    config_path: str | None = None
    expect_config: Mapping[str, ConfigValue] | None = None
    tools_path: str | None = None
    tool_calls_path: str | None = None
    usage_path: str | None = None
    headers: Mapping[str, str] | None = field(default=None, repr=False)
    timeout: float = 30.0

    def __post_init__(self) -> None:
        if not re.match(r"https?://[^/]", self.url, re.IGNORECASE):
            raise invalid("HttpTarget.url", self.url, say("Start it with http:// or https://."))
        if (self.request is None) == (self.body is None):
            raise Refusal(say("An HTTP target needs a body or a request, and not both."))
        if self.expect_config is not None and self.config_path is None:
            raise Refusal(say("expect_config needs config_path, to know where the reply states it."))
        require_text("HttpTarget.output_path", self.output_path)
        require_positive("HttpTarget.timeout", self.timeout)
        self.config: Mapping[str, ConfigValue] = {}
        self._noting = threading.Lock()

    def preflight(self, cases: Sequence[Case]) -> None:
        """Refuse once, before any case, what would otherwise fail on every one of them."""
        import httpx2

        for case in cases:
            fill(self.body, case)
        try:
            self._client.head(self.url)  # any reply at all shows that the service is there
        except (httpx2.TransportError, httpx2.InvalidURL) as error:
            raise Refusal(
                say("The service at {host} does not answer.", host=_host_of(self.url)),
                say("Start it, or correct the target's url."),
                cause=str(error),
            ) from None

    def __call__(self, case: Case) -> Response:
        body = self.request(case) if self.request else fill(self.body, case)
        sent = json.dumps(body, sort_keys=True, ensure_ascii=False)
        started = time.perf_counter()
        reply = self._post(json.dumps(body).encode())
        elapsed_ms = (time.perf_counter() - started) * 1000

        def at(path: str | None) -> Any:
            return follow(reply, path) if path else None

        if self.config_path:
            self._note_config(at(self.config_path))
        calls, tools = at(self.tool_calls_path), at(self.tools_path)
        if tools is None and isinstance(calls, list):
            tools = [call.get("tool") if isinstance(call, dict) else None for call in calls]
        reported = {"tools": tools, "tool_calls": calls}
        return Response(
            output=at(self.output_path),
            input=sent,
            cost_usd=at(self.cost_path),
            latency_ms=at(self.latency_from_response) if self.latency_from_response else elapsed_ms,
            usage=Usage(**usage) if (usage := at(self.usage_path)) else None,
            metadata={key: value for key, value in reported.items() if value is not None},
        )

    def close(self) -> None:
        if client := self.__dict__.pop("_client", None):
            client.close()

    @cached_property
    def _client(self) -> "httpx2.Client":
        import httpx2

        headers = httpx2.Headers({"Content-Type": "application/json"})
        headers.update({name: _from_environment(value) for name, value in (self.headers or {}).items()})
        # A redirect is not followed: the cases go where the suite says, and nowhere else.
        return httpx2.Client(headers=headers, timeout=self.timeout, follow_redirects=False)

    def _post(self, content: bytes) -> Any:
        with self._client.stream("POST", self.url, content=content) as reply:
            if not reply.is_success:
                raise ConnectionError(f"the service answered {reply.status_code} {reply.reason_phrase}")
            data = bytearray()
            for chunk in reply.iter_bytes():
                data += chunk
                if len(data) > LARGEST_REPLY:
                    raise ValueError(f"the reply is over {LARGEST_REPLY // 2**20} MB")
        return parse_json(bytes(data))

    def _note_config(self, reported: Mapping[str, ConfigValue]) -> None:
        """A run measures one system, so an answer from another one is an error."""
        if wrong := [key for key, value in (self.expect_config or {}).items() if reported.get(key) != value]:
            raise ValueError(f"the service reports another {', '.join(wrong)} than expect_config")
        config = {key: value for key, value in reported.items() if value is not None}
        if isinstance(endpoint := config.get("base_url"), str):
            config["base_url"] = _host_of(endpoint)
        with self._noting:
            self.config = self.config or config
        if config != self.config:
            raise ValueError("the service's configuration changed during the run")


def _host_of(url: str) -> str:
    """Without a user or a password."""
    return (urlsplit(url).netloc or url).rpartition("@")[2]


def _from_environment(value: str) -> str:
    def look_up(found: re.Match[str]) -> str:
        if not (secret := os.environ.get(found[1], "").strip()):
            raise Refusal(say("The environment variable {name} is not set.", name=found[1]))
        return secret

    return re.sub(r"\$\{(\w+)\}", look_up, value)
