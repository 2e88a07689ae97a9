"""What the built-in providers share: a vendor's client, made once and when it is needed."""

import importlib
import os
import re
import threading
from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, ClassVar
from urllib.parse import parse_qsl

from digline.core.document.parts import ConfigValue
from digline.core.outputs import parse_json
from digline.core.phrases import say
from digline.core.refusals import Refusal, describe
from digline.core.usage import Usage
from digline.targets.chat import CUT_OFF, FILTERED, REFUSED, UNFINISHED, ChatModel, Completion, fingerprint_of
from digline.targets.retries import CallFailed, Denied, Rejected
from digline.targets.urls import from_environment, resolved_headers, secrets_in

_LONGEST_DETAIL = 300
# These arrive as a 429, and no wait clears them.
_SPENT_QUOTA = ("insufficient_quota", "enforced_spend_limit_reached")
# One table for all, because a gateway may pass on the word of whichever model is behind it.
_BAD_STOPS = {
    CUT_OFF: ("length", "max_tokens", "model_length", "model_context_window_exceeded"),
    REFUSED: ("refusal",),
    FILTERED: ("content_filter", "content_filtered", "guardrail_intervened", "safety", "recitation"),
    UNFINISHED: (
        "abort",
        "error",
        "repetition",
        "pause_turn",
        "schema_enforcement_failed",
        "malformed_model_output",
        "malformed_tool_use",
    ),
}


@dataclass(eq=False, kw_only=True)
class SdkChat(ChatModel):
    """A model called through a vendor's SDK. A `client` that is given is used as it is, and left open."""

    PACKAGE: ClassVar[str]

    headers: Mapping[str, str] | None = field(default=None, repr=False)
    client: Any = field(default=None, repr=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        self._client = self.client
        self._open_lock = threading.Lock()

    @abstractmethod
    def _connect(self, sdk: Any) -> Any:
        """Make the vendor's client, with its own retries off: they would multiply, and count as latency."""

    def complete(self, prompt: str, system: str | None) -> Completion:
        return self.complete_after((), prompt, system)

    def open(self) -> None:
        with self._open_lock:
            if self._client is not None:
                return
            try:
                self._client = self._connect(self._sdk())
            except Refusal:
                raise
            except Exception as error:
                message = say("The client for {provider} cannot be set up.", provider=self.PROVIDER)
                raise Refusal(message, cause=describe(error)) from error

    def preflight(self) -> None:
        from digline.targets.transport import BoundedClient

        self.open()
        if self.endpoint and self.client is None:
            with BoundedClient(self.endpoint, self.timeout) as probe:
                probe.require_service(self.endpoint)

    def close(self) -> None:
        if self._client is not self.client:
            self._client.close()
            self._client = None

    def _without_secrets(self, said: str) -> str:
        """Redact keys from a server's message, which is stored as a reason and may quote what was sent."""
        written = list((self.headers or {}).values())
        keys = [getattr(self._client, name, None) for name in ("api_key", "auth_token")]
        for secret in filter(None, [*keys, *written, *secrets_in([*written, self.base_url or ""])]):
            said = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", "…", said)
        return said

    def _sdk(self) -> Any:
        try:
            return importlib.import_module(self.PACKAGE)
        except ImportError as error:
            raise Refusal(
                say(
                    "The provider {provider} needs the package {package}.",
                    provider=self.PROVIDER,
                    package=self.PACKAGE,
                ),
                say(
                    "Install it with: {command}", command=f"pip install 'digline-dashboard[{self.PROVIDER}]'"
                ),
                cause=str(error),
            ) from None


@dataclass(eq=False, kw_only=True)
class ApiKeyChat(SdkChat):
    """The base for the SDKs of OpenAI and Anthropic, which are built alike."""

    KEY_VARIABLES: ClassVar[tuple[str, ...]]

    api_key: str | None = field(default=None, repr=False)
    extra_body: Mapping[str, Any] | None = None

    def settings(self) -> dict[str, ConfigValue]:
        return {"extra_body": fingerprint_of(self.extra_body)}

    def _client_options(self) -> dict[str, Any]:
        from digline.targets.transport import BoundedClient

        usual = self.KEY_VARIABLES[0]
        named_key = self.api_key or (f"${{{usual}}}" if os.environ.get(usual, "").strip() else None)
        key = named_key and from_environment(named_key)  # None leaves it to the SDK
        if not key and not any(map(os.environ.get, self.KEY_VARIABLES)):
            if not self.endpoint:
                raise Refusal(say("The environment variable {name} is not set.", name=usual))
            key = "no-key-needed"  # the SDK insists, and a server of one's own seldom does
        # The SDKs would append their path after the query.
        base_url, _, query = (self.endpoint or "").partition("?")
        return {
            "api_key": key,
            "base_url": base_url or None,
            "default_query": dict(parse_qsl(query, keep_blank_values=True)),
            "timeout": self.timeout,
            "max_retries": 0,
            "http_client": BoundedClient(self.endpoint, self.timeout, resolved_headers(self.headers)),
        }

    def _post(self, create: Callable[..., Any], **request: Any) -> bytes:
        """Send a request, and return the raw reply: compatible servers stray from the SDK's types."""
        sdk = self._sdk()
        try:
            reply = create(**{key: value for key, value in request.items() if value is not None})
        except sdk.APIStatusError as error:
            detail = self._detail(error.response.text)
            if any(code in error.response.text for code in _SPENT_QUOTA):
                raise Denied("the account's quota is exhausted", detail) from None
            raise Rejected(error.status_code, error.response.headers, detail) from None
        except sdk.APIConnectionError as error:
            if isinstance(cause := error.__cause__, TimeoutError | ConnectionError | Refusal):
                raise cause from None
            # The client's own words may quote a header, and so the key.
            raise ConnectionError(f"the request failed with {type(cause or error).__name__}") from None
        return bytes(reply.http_response.content)

    def _detail(self, text: str) -> str:
        with suppress(LookupError, TypeError, ValueError, RecursionError):
            text = str(parse_json(text)["error"]["message"])
        return self._without_secrets(text)[:_LONGEST_DETAIL]


@contextmanager
def reading_reply() -> Iterator[None]:
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError, RecursionError) as error:
        raise CallFailed(f"the reply is not in the provider's format: {describe(error)}") from None


def name_or_none(value: object) -> str | None:
    """The value, if it is text that is not empty."""
    return value if isinstance(value, str) and value else None


def stop_fault(reply: Mapping[str, Any], key: str) -> str | None:
    """The fault that a stop reason shows. Null means unfinished, and an unknown or absent one is no fault."""
    if key in reply and not reply[key]:
        return UNFINISHED
    stop = str(reply.get(key)).lower()
    return next((fault for fault, stops in _BAD_STOPS.items() if stop in stops), None)


def read_usage(reply: Mapping[str, Any], read: Callable[[Any], Usage]) -> Usage | None:
    """The reply's token counts, or None if they are absent or impossible, as a prompt of no tokens is."""
    with suppress(LookupError, TypeError, ValueError):
        usage = read(reply.get("usage") or {})
        return usage if usage.input_tokens or usage.cache_read_tokens or usage.cache_write_tokens else None
    return None
