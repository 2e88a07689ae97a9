"""Anthropic's Messages API."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from digline.core.document.parts import ConfigValue
from digline.core.outputs import parse_json
from digline.core.usage import Usage
from digline.targets.chat import CUT_OFF, REFUSED, UNFINISHED, Completion, fingerprint_of
from digline.targets.judges import ClaimJudge, ScoreJudge
from digline.targets.prompted import NamedTarget
from digline.targets.providers.sdk import KeyedChat, if_counted, named, reading_reply

# The version that the SDK asks for refuses any temperature.
_VERSION_WITH_TEMPERATURE = {"anthropic-version": "2023-06-01"}
_FAULTS = {
    "max_tokens": CUT_OFF,
    "model_context_window_exceeded": CUT_OFF,
    "refusal": REFUSED,
    "pause_turn": UNFINISHED,
    "schema_enforcement_failed": UNFINISHED,
}


@dataclass(eq=False, kw_only=True)
class AnthropicChat(KeyedChat):
    """`prefill` is how the answer begins. Newer models refuse one."""

    PROVIDER = PACKAGE = "anthropic"
    ENDPOINT_VARIABLES = ("ANTHROPIC_BASE_URL",)
    KEY_VARIABLES = (
        "ANTHROPIC_API_KEY",
        "ANTHROPIC_AUTH_TOKEN",
        "ANTHROPIC_PROFILE",
        "ANTHROPIC_FEDERATION_RULE_ID",
    )

    prefill: str | None = None

    def settings(self) -> dict[str, ConfigValue]:
        return super().settings() | {"prefill": fingerprint_of(self.prefill)}

    def complete(self, prompt: str, system: str | None) -> Completion:
        turns = [("user", prompt), ("assistant", self.prefill)] if self.prefill else [("user", prompt)]
        sampling = {} if self.temperature is None else {"temperature": self.temperature}
        content = self._post(
            self._client.messages.with_raw_response.create,
            model=self.model,
            max_tokens=self.max_tokens,
            system=system,
            messages=[{"role": role, "content": text} for role, text in turns],
            tools=[_tool(**tool) for tool in self.tools] or None,
            extra_body={**sampling, **(self.extra_body or {})},
            extra_headers=_VERSION_WITH_TEMPERATURE if sampling else None,
        )
        with reading_reply():
            return _completion(parse_json(content), self.prefill or "")

    def _connect(self, sdk: Any) -> Any:
        return sdk.Anthropic(**self._client_options())


class AnthropicTarget(NamedTarget):
    CHAT = AnthropicChat


class AnthropicJudge(ScoreJudge):
    CHAT = AnthropicChat


class AnthropicClaimJudge(ClaimJudge):
    CHAT = AnthropicChat


def _tool(parameters: object, **naming: object) -> dict[str, object]:
    return {**naming, "input_schema": parameters}


def _completion(reply: Any, prefill: str) -> Completion:
    blocks, stop = reply["content"], named(reply.get("stop_reason"))
    text = "".join(block["text"] for block in blocks if block["type"] == "text")
    return Completion(
        text and prefill + text,
        _usage(reply.get("usage") or {}),
        [(named(block.get("name")), block.get("input")) for block in blocks if block["type"] == "tool_use"],
        named(reply.get("model")),
        stop_reason=stop,
        fault=_FAULTS.get(stop or ""),
    )


def _usage(counts: Mapping[str, Any]) -> Usage | None:
    with suppress(LookupError, ValueError):
        usage = Usage(
            counts["input_tokens"],
            counts["output_tokens"],
            counts.get("cache_read_input_tokens") or 0,
            counts.get("cache_creation_input_tokens") or 0,
            (counts.get("output_tokens_details") or {}).get("thinking_tokens"),
        )
        return if_counted(usage)
    return None
