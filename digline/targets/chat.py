"""One model at one endpoint. A provider says how to ask it; prices, retries and faults are handled here."""

import os
import threading
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, asdict, dataclass
from functools import partial
from typing import Any, ClassVar, Self

from digline.core.cases import Response
from digline.core.document.parts import ConfigValue
from digline.core.identity import canonical, digest
from digline.core.outputs import Message
from digline.core.phrases import say
from digline.core.usage import Call, Usage, note_call
from digline.core.validation import invalid, require_amount, require_count, require_positive, require_text
from digline.targets.prices import ModelPrice
from digline.targets.retries import CallFailed, Denials, may_clear, with_retries
from digline.targets.urls import host_of, require_url, resolved_url

CUT_OFF = "was cut off at the token limit"
REFUSED = "was refused by the model"
FILTERED = "was stopped by a content filter"
UNFINISHED = "was left unfinished or malformed"


@dataclass(frozen=True, slots=True)
class Completion:
    """One reply from a model, as `ChatModel.complete` returns it.

    `tool_calls` holds pairs of a tool's name and its arguments. `model` is the model that answered, and
    `fingerprint` the provider's mark for the system behind it. Without `usage` the cost is unknown.

    Set `fault` if the reply cannot be trusted, in words that follow "the reply". The call is then an error,
    as it is when there is neither text nor a tool call.

    >>> whole = Completion("Refunds take 14 days.", Usage(24, 6), model="small-2026-01", stop_reason="stop")
    >>> cut = Completion("Refunds take", Usage(24, 2), fault="was cut off at the token limit")
    """

    text: str
    usage: Usage | None = None
    tool_calls: Sequence[tuple[str | None, object]] = ()
    model: str | None = None
    fingerprint: str | None = None
    stop_reason: str | None = None
    fault: str | None = None


@dataclass(eq=False)
class ChatModel(ABC):
    """The base class for adding a model provider. It handles retries, prices and faulty replies.

    Derive a dataclass, set `PROVIDER` and write `complete`. Give an instance to `ProviderTarget`,
    `ScoreJudge` or `ClaimJudge`. Once it is registered under the entry point `digline.providers`, its fields
    are keys of `suite.toml`. Every provider has these settings:

    - `model`, `max_tokens`: the model's name, and the longest reply.
    - `temperature`: None leaves it to the provider.
    - `base_url`: where to send requests in place of the vendor. Only its host is recorded. It may hold
      `${VARIABLE}`.
    - `tools`: mappings of `name`, `description` and `parameters`. Calls are recorded, and not carried out.
    - `pricing`: a `ModelPrice`. Without one the cost is unknown.
    - `timeout`: the seconds for one attempt. Your `complete` must apply it.
    - `retries`: how many more attempts to make after a fault that may clear.
    - `keep_reasoning`: whether a target's answer keeps reasoning such as `<think>…</think>`.

    >>> from dataclasses import dataclass
    >>> @dataclass(eq=False, kw_only=True)
    ... class Echo(ChatModel):
    ...     PROVIDER = "echo"
    ...
    ...     def complete(self, prompt, system):  # call your model here
    ...         return Completion(prompt, Usage(input_tokens=1000, output_tokens=1000))
    >>> response = Echo("any", max_tokens=2000, pricing=ModelPrice(1, 2)).ask("Hello?", system=None)
    >>> response.output, response.cost_usd
    ('Hello?', 0.003)
    """

    PROVIDER: ClassVar[str]
    ENDPOINT_VARIABLES: ClassVar[tuple[str, ...]] = ()

    model: str
    max_tokens: int
    _: KW_ONLY
    temperature: float | None = None
    base_url: str | None = None
    tools: Sequence[Mapping[str, Any]] = ()
    pricing: ModelPrice | None = None
    timeout: float = 120.0
    retries: int = 2
    keep_reasoning: bool = False

    def __post_init__(self) -> None:
        require_text("model", self.model)
        require_count("max_tokens", self.max_tokens, least=1)
        require_count("retries", self.retries)
        require_positive("timeout", self.timeout)
        if self.temperature is not None:
            require_amount("temperature", self.temperature)
        if self.base_url is not None:
            require_url("base_url", self.base_url)
        if not isinstance(self.pricing, ModelPrice | None):
            raise invalid("pricing", self.pricing, say("Give a ModelPrice."))
        for tool in self.tools:
            if not {"name", "parameters"} <= set(tool) <= {"name", "description", "parameters"}:
                raise invalid("tools", tool, say("Give each tool a name, a description and parameters."))
        self.reported: Mapping[str, ConfigValue] | None = None
        self.denials = Denials()
        self._lock = threading.Lock()

    @abstractmethod
    def complete(self, prompt: str, system: str | None) -> Completion:
        """Send the prompt to the model once, and return its reply. Write this in your provider.

        It is called again after a `ConnectionError`, a `TimeoutError`, or an error that carries the HTTP
        status 408, 409, 429 or 5xx. It may be called from several threads at once.
        """

    def complete_after(self, history: Sequence[Message], prompt: str, system: str | None) -> Completion:
        """As `complete`, after these earlier messages. Override this for cases with several `turns`."""
        raise CallFailed(f"the provider {self.PROVIDER} takes no conversation: it has no complete_after")

    def open(self) -> None:  # noqa: B027
        """Get ready to call the model, or raise `Refusal`. Override this to set up a client.

        It runs before every call, so make it cheap to repeat. Its time does not count as latency.
        """

    def preflight(self) -> None:
        """Raise `Refusal` before a run for what would fail on every case. By default this calls `open`."""
        self.open()

    def close(self) -> None:  # noqa: B027
        """Release what `open` set up. A `ProviderTarget` calls this when it is closed."""

    def for_judging(self) -> Self:
        """Return the model for a judge to use. Override this to ask for JSON, if the provider has a way."""
        return self

    def settings(self) -> dict[str, ConfigValue]:
        """Return this provider's own settings that shape the answers. Runs record them, so omit secrets."""
        return {}

    @property
    def endpoint(self) -> str | None:
        """The address to call: `base_url`, or one from `ENDPOINT_VARIABLES`. None means the vendor's own."""
        if self.base_url:
            return resolved_url("base_url", self.base_url)
        return next(filter(None, map(os.environ.get, self.ENDPOINT_VARIABLES)), None)

    @property
    def config(self) -> dict[str, ConfigValue]:
        """The settings that a run records, with `resolved_model` once a reply has named its model."""
        config = {
            "provider": self.PROVIDER,
            "model": self.model,
            "max_tokens": self.max_tokens,
            "temperature": self.temperature,
            "base_url": self.endpoint and host_of(self.endpoint),
            "tools": fingerprint_of(self.tools),
            "keep_reasoning": self.keep_reasoning or None,
            **({"pricing": "declared", **asdict(self.pricing)} if self.pricing else {}),
            **self.settings(),
            **(self.reported or {}),
        }
        return {key: value for key, value in config.items() if value is not None}

    def ask(self, prompt: str, system: str | None, history: Sequence[Message] = ()) -> Response:
        """Call the model, with retries, and return a `Response` with tokens, cost, latency and tool calls.

        It raises if the reply has a `fault`, is empty, or comes from another model than the earlier replies.
        """
        self.open()
        complete = partial(self.complete_after, history) if history else self.complete
        with self.denials.counting():
            reply, latency_ms = with_retries(lambda: complete(prompt, system), self.retries, may_clear)
        cost = self.pricing.cost(reply.usage) if self.pricing and reply.usage else None
        note_call(Call(reply.usage, cost))
        # An answer that is not all there would pass every check on what it must not say.
        if fault := reply.fault or (None if reply.text.strip() or reply.tool_calls else "was empty"):
            raise CallFailed(f"the reply {fault} (stop reason: {reply.stop_reason})")
        self._require_same_model(reply)
        calls = [
            {"tool": tool, "arguments": arguments, "status": "not_reported", "result_absence": "not_reported"}
            for tool, arguments in reply.tool_calls
        ]
        metadata = {
            "tools": [tool for tool, _ in reply.tool_calls],
            "tool_calls": calls,
            "resolved_model": reply.model,
            "finish_raw": reply.stop_reason,
        }
        return Response(reply.text, prompt, cost, latency_ms, reply.usage, metadata)

    def _require_same_model(self, reply: Completion) -> None:
        """Fail if the model changed during the run. Its fingerprint is kept only while it is steady."""
        now = {"resolved_model": reply.model, "fingerprint": reply.fingerprint}
        with self._lock:
            first = self.reported = self.reported or now
            if first["resolved_model"] != reply.model:
                raise CallFailed("another model answered than earlier in the run")
            if first["fingerprint"] != reply.fingerprint:
                self.reported = now | {"fingerprint": None}


def fingerprint_of(setting: object) -> str | None:
    """A digest that shows that a setting changed, without storing what may be long or secret."""
    return digest(canonical(setting)) if setting else None
