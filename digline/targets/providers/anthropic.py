"""Anthropic's Messages API."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from digline.core.document.parts import ConfigValue
from digline.core.identity import canonical
from digline.core.outputs import Message, parse_json
from digline.core.usage import Usage
from digline.targets.chat import Completion, fingerprint_of
from digline.targets.judges import ClaimJudge, ScoreJudge
from digline.targets.provider_target import NamedTarget
from digline.targets.providers.sdk import ApiKeyChat, name_or_none, read_usage, reading_reply, stop_fault

# The version that the SDK asks for refuses these, even at their defaults.
_SAMPLING = {"temperature", "top_p", "top_k"}
_VERSION_WITH_SAMPLING = {"anthropic-version": "2023-06-01"}


@dataclass(eq=False, kw_only=True)
class AnthropicChat(ApiKeyChat):
    """A model behind Anthropic's API. `prefill` is how the answer begins, which newer models refuse."""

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

    def complete_after(self, history: Sequence[Message], prompt: str, system: str | None) -> Completion:
        turns = [
            *history,
            Message("user", prompt),
            *([Message("assistant", self.prefill)] if self.prefill else []),
        ]
        sampling = {} if self.temperature is None else {"temperature": self.temperature}
        extra_body = {**sampling, **(self.extra_body or {})}
        content = self._post(
            self._client.messages.with_raw_response.create,
            model=self.model,
            max_tokens=self.max_tokens,
            system=system,
            messages=canonical(turns),
            tools=[_tool(**tool) for tool in self.tools] or None,
            extra_body=extra_body,
            extra_headers=_VERSION_WITH_SAMPLING if _SAMPLING & extra_body.keys() else None,
        )
        with reading_reply():
            return _completion(parse_json(content), self.prefill or "")

    def _connect(self, sdk: Any) -> Any:
        return sdk.Anthropic(**self._client_options())


class AnthropicTarget(NamedTarget):
    """A target that sends a prompt to a model through Anthropic's Messages API.

    It needs the `anthropic` extra, and a key such as `ANTHROPIC_API_KEY`. Without `base_url` or
    `ANTHROPIC_BASE_URL`, the cases go to Anthropic. Prompts work as in `ProviderTarget`. The settings are
    those of `ChatModel`, and these:

    - `api_key`: another key, best written as "${VARIABLE}".
    - `prefill`: the beginning of the answer, for models that take one.
    - `extra_body`: more fields for the request.
    - `headers`: more HTTP headers, as for a gateway. A value may hold `${VARIABLE}`.
    - `client`: an SDK client of your own, which keeps its own endpoint, retries and time-out.

    >>> from pathlib import Path
    >>> _ = Path("prompt.md").write_text("Answer briefly: {question}")
    >>> target = AnthropicTarget("prompt.md", "claude-haiku-4-5", 300, system="You work for a bank.")
    >>> target.config["provider"], target.config["max_tokens"]
    ('anthropic', 300)
    """

    CHAT = AnthropicChat


class AnthropicJudge(ScoreJudge):
    """A judge for `LlmRubric` that asks a model through Anthropic's Messages API.

    It takes a model's name and the settings of `AnthropicTarget`. By default `max_tokens` is 400, reasoning
    included. It reads the reply as `ScoreJudge` does.

    >>> judge = AnthropicJudge("claude-haiku-4-5")
    >>> polite = LlmRubric("Is the answer polite?", judge, threshold=0.7, tolerance=0.05)
    """

    CHAT = AnthropicChat


class AnthropicClaimJudge(ClaimJudge):
    """A judge for `Faithfulness` that asks a model through Anthropic's Messages API.

    It is set up as `AnthropicJudge` is, and reads the reply as `ClaimJudge` does.

    >>> judge = AnthropicClaimJudge("claude-haiku-4-5", max_tokens=800)
    >>> faithful = Faithfulness(judge, threshold=0.9, tolerance=0.05)
    """

    CHAT = AnthropicChat


def _tool(parameters: object, **naming: object) -> dict[str, object]:
    return {**naming, "input_schema": parameters}


def _completion(reply: Any, prefill: str) -> Completion:
    blocks, stop = reply["content"], name_or_none(reply.get("stop_reason"))
    text = "".join(block["text"] for block in blocks if block["type"] == "text")
    return Completion(
        text and prefill + text,
        read_usage(reply, _usage),
        [
            (name_or_none(block.get("name")), block.get("input"))
            for block in blocks
            if block["type"] == "tool_use"
        ],
        name_or_none(reply.get("model")),
        stop_reason=stop,
        fault=stop_fault(reply, "stop_reason"),
    )


def _usage(counts: Mapping[str, Any]) -> Usage:
    return Usage(
        counts["input_tokens"],
        counts["output_tokens"],
        counts.get("cache_read_input_tokens") or 0,
        counts.get("cache_creation_input_tokens") or 0,
        (counts.get("output_tokens_details") or {}).get("thinking_tokens"),
    )
