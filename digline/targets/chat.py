"""One model at one endpoint. A provider says how to ask it; prices, retries and faults are handled here."""

import os
import threading
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, asdict, dataclass
from typing import Any, ClassVar, Self

from digline.core.cases import Response
from digline.core.document.parts import ConfigValue
from digline.core.identity import canonical, digest
from digline.core.phrases import say
from digline.core.usage import Call, Usage, note_call
from digline.core.validation import invalid, require_amount, require_count, require_positive, require_text
from digline.targets.prices import ModelPrice
from digline.targets.retries import CallFailed, may_clear, with_retries
from digline.targets.urls import host_of, require_url

CUT_OFF = "was cut off at the token limit"
REFUSED = "was refused by the model"
FILTERED = "was stopped by a content filter"
UNFINISHED = "was left unfinished or malformed"


@dataclass(frozen=True, slots=True)
class Completion:
    """`tool_calls` pairs names with arguments. A `fault` completes "the reply …", and makes it an error."""

    text: str
    usage: Usage | None = None
    tool_calls: Sequence[tuple[str | None, object]] = ()
    model: str | None = None
    fingerprint: str | None = None
    stop_reason: str | None = None
    fault: str | None = None


@dataclass(eq=False)
class ChatModel(ABC):
    """Derive a dataclass from this, and write `complete`. Its fields are the keys of `suite.toml`."""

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
        self._noting = threading.Lock()

    @abstractmethod
    def complete(self, prompt: str, system: str | None) -> Completion:
        """One attempt. It is repeated after a `ConnectionError` or a `TimeoutError`."""

    def open(self) -> None:  # noqa: B027
        """Get ready, or refuse. Called before each call, and timed with none."""

    def preflight(self) -> None:
        """Refuse once what would otherwise fail on every case."""
        self.open()

    def close(self) -> None:  # noqa: B027
        """Called after the last case."""

    def for_judging(self) -> Self:
        """This model, set to reply in JSON if it has a way."""
        return self

    def settings(self) -> dict[str, ConfigValue]:
        """What else shapes the answers, to be recorded with the run."""
        return {}

    @property
    def endpoint(self) -> str | None:
        """None at the vendor's own address."""
        return self.base_url or next(filter(None, map(os.environ.get, self.ENDPOINT_VARIABLES)), None)

    @property
    def config(self) -> dict[str, ConfigValue]:
        config = {
            "provider": self.PROVIDER,
            "model": self.model,
            "max_tokens": self.max_tokens,
            "temperature": self.temperature,
            "base_url": self.endpoint and host_of(self.endpoint),
            "tools": fingerprint_of(self.tools),
            **({"pricing": "declared", **asdict(self.pricing)} if self.pricing else {}),
            **self.settings(),
            **(self.reported or {}),
        }
        return {key: value for key, value in config.items() if value is not None}

    def ask(self, prompt: str, system: str | None) -> Response:
        self.open()
        reply, latency_ms = with_retries(lambda: self.complete(prompt, system), self.retries, may_clear)
        cost = self.pricing.cost(reply.usage) if self.pricing and reply.usage else None
        note_call(Call(reply.usage, cost))
        # An answer that is not all there would pass every check on what it must not say.
        if fault := reply.fault or (None if reply.text.strip() or reply.tool_calls else "was empty"):
            raise CallFailed(f"the reply {fault} (stop reason: {reply.stop_reason})")
        self._note_who_answered(reply)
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

    def _note_who_answered(self, reply: Completion) -> None:
        """A run measures one model. One model has many fingerprints, so only a steady one is kept."""
        now = {"resolved_model": reply.model, "fingerprint": reply.fingerprint}
        with self._noting:
            first = self.reported = self.reported or now
            if first["resolved_model"] != reply.model:
                raise CallFailed("another model answered than earlier in the run")
            if first["fingerprint"] != reply.fingerprint:
                self.reported = now | {"fingerprint": None}


def fingerprint_of(setting: object) -> str | None:
    """Shows that a free-form setting changed, without storing what may be long or secret."""
    return digest(canonical(setting)) if setting else None
