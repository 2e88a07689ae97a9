"""OpenAI's chat completions, which vLLM, Ollama, llama.cpp and most gateways also speak."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal, Self
from urllib.parse import urlsplit

from digline.core.document.parts import ConfigValue
from digline.core.identity import canonical
from digline.core.outputs import Message, parse_json
from digline.core.usage import Usage
from digline.core.validation import require_choice
from digline.targets.chat import REFUSED, Completion, fingerprint_of
from digline.targets.judges import ClaimJudge, ScoreJudge
from digline.targets.provider_target import NamedTarget
from digline.targets.providers.sdk import ApiKeyChat, name_or_none, read_usage, reading_reply, stop_fault
from digline.targets.retries import Rejected

_EFFORT = "reasoning_effort"
_TOKEN_LIMITS = ("max_tokens", "max_completion_tokens")
# It may keep what it is asked, unless told not to. Other servers may refuse the field.
_KEEPING = ".openai.com"
_OPENAI_DOMAINS = (
    ".openai.com",
    ".openai.azure.com",
    ".services.ai.azure.com",
    ".cognitiveservices.azure.com",
)


@dataclass(eq=False, kw_only=True)
class OpenAIChat(ApiKeyChat):
    PROVIDER = PACKAGE = "openai"
    ENDPOINT_VARIABLES = ("OPENAI_BASE_URL",)
    KEY_VARIABLES = ("OPENAI_API_KEY",)

    response_format: Mapping[str, Any] | None = None
    json_mode: bool | None = None
    token_param: Literal["auto", "max_tokens", "max_completion_tokens"] = "auto"

    def __post_init__(self) -> None:
        super().__post_init__()
        self._effort: str | None = None
        require_choice("token_param", self.token_param, ("auto", *_TOKEN_LIMITS))

    def for_judging(self) -> Self:
        return replace(self, json_mode=True) if self.json_mode is None else self

    def settings(self) -> dict[str, ConfigValue]:
        kind = (self.response_format or {}).get("type")
        schema = fingerprint_of((self.response_format or {}).get("json_schema"))
        return super().settings() | {
            "response_format": kind,
            "response_schema": schema,
            "json_mode": self.json_mode,
        }

    def complete_after(self, history: Sequence[Message], prompt: str, system: str | None) -> Completion:
        turns = [*([Message("system", system)] if system else []), *history, Message("user", prompt)]
        post = partial(
            self._post,
            self._client.chat.completions.with_raw_response.create,
            model=self.model,
            messages=canonical(turns),
            temperature=self.temperature,
            tools=[{"type": "function", "function": tool} for tool in self.tools] or None,
            response_format=self.response_format or ({"type": "json_object"} if self.json_mode else None),
            store=False if self._host.endswith(_KEEPING) else None,
            extra_body=self.extra_body,
            **{self._token_limit_name(): self.max_tokens},
        )
        try:
            content = post(reasoning_effort=self._effort)
        except Rejected as error:
            # Newer models take tools here only without reasoning. Older ones refuse that value.
            unchosen = self.tools and _EFFORT not in (self.extra_body or {})
            if not (unchosen and error.status_code == 400 and _EFFORT in str(error)):
                raise
            content = post(reasoning_effort="none")
            self._effort = "none"
        with reading_reply():
            return _completion(parse_json(content))

    def _connect(self, sdk: Any) -> Any:
        client = sdk.OpenAI(**self._client_options())
        _ = client.chat.completions.with_raw_response  # imported on first use, which would count as latency
        return client

    @property
    def _host(self) -> str:
        return urlsplit(self.endpoint or "https://api.openai.com").hostname or ""

    def _token_limit_name(self) -> str:
        """Choose the token limit's name: OpenAI's newer models refuse the old one, some servers the new."""
        if self.token_param != "auto":
            return self.token_param
        for name in _TOKEN_LIMITS:
            if (self.extra_body or {}).get(name):  # a request with both is refused
                return name
        return "max_completion_tokens" if self._host.endswith(_OPENAI_DOMAINS) else "max_tokens"


class OpenAITarget(NamedTarget):
    """A target that sends a prompt to OpenAI, or to a compatible server such as vLLM or Ollama.

    It needs the `openai` extra, and `OPENAI_API_KEY` unless your own server takes no key. Without `base_url`
    or `OPENAI_BASE_URL`, the cases go to OpenAI. Prompts work as in `ProviderTarget`. The settings are those
    of `ChatModel`, and these:

    - `api_key`: another key, best written as "${VARIABLE}".
    - `response_format`, `json_mode`: the API's response format, or simply a request for a JSON object.
    - `token_param`: "max_tokens" or "max_completion_tokens". By default it is chosen from the host.
    - `extra_body`: more fields for the request, such as `seed`.
    - `headers`: more HTTP headers, as for a gateway. A value may hold `${VARIABLE}`.
    - `client`: an SDK client of your own, which keeps its own endpoint, retries and time-out.

    >>> from pathlib import Path
    >>> _ = Path("prompt.md").write_text("Answer briefly: {question}")
    >>> target = OpenAITarget("prompt.md", "qwen3-8b", max_tokens=300, base_url="http://127.0.0.1:8000/v1")
    >>> target.config
    {'provider': 'openai', 'model': 'qwen3-8b', 'max_tokens': 300, 'base_url': '127.0.0.1:8000'}
    """

    CHAT = OpenAIChat


class OpenAIJudge(ScoreJudge):
    """A judge for `LlmRubric` that asks a model at OpenAI, or on a compatible server.

    It takes a model's name and the settings of `OpenAITarget`. By default `max_tokens` is 400, reasoning
    included, and `json_mode` is on. It reads the reply as `ScoreJudge` does.

    >>> judge = OpenAIJudge("qwen3-32b", base_url="http://127.0.0.1:8000/v1")
    >>> polite = LlmRubric("Is the answer polite?", judge, threshold=0.7, tolerance=0.05)
    """

    CHAT = OpenAIChat


class OpenAIClaimJudge(ClaimJudge):
    """A judge for `Faithfulness` that asks a model at OpenAI, or on a compatible server.

    It is set up as `OpenAIJudge` is, and reads the reply as `ClaimJudge` does.

    >>> judge = OpenAIClaimJudge("qwen3-32b", base_url="http://127.0.0.1:8000/v1")
    >>> faithful = Faithfulness(judge, threshold=0.9, tolerance=0.05)
    """

    CHAT = OpenAIChat


def _completion(reply: Any) -> Completion:
    choice = reply["choices"][0]
    message, stop = choice["message"], name_or_none(choice.get("finish_reason"))
    parts = message.get("content") or ""
    if isinstance(parts, str):
        parts = [{"type": "text", "text": parts}]
    calls = [call.get("function") or call.get("custom") or {} for call in message.get("tool_calls") or ()]
    if not calls and message.get("function_call"):
        calls = [message["function_call"]]
    refused = message.get("refusal") or any(part.get("type") == "refusal" for part in parts)
    return Completion(
        "".join(part["text"] for part in parts if part.get("type") == "text"),
        read_usage(reply, _usage),
        [
            (name_or_none(call.get("name")), _arguments(call.get("arguments", call.get("input"))))
            for call in calls
        ],
        name_or_none(reply.get("model")),
        name_or_none(reply.get("system_fingerprint")),
        stop,
        REFUSED if refused else stop_fault(choice, "finish_reason"),
    )


def _arguments(sent: object) -> object:
    """Parse a tool call's arguments. Text that is not JSON stays text, for the checks to find unreadable."""
    if isinstance(sent, str):
        with suppress(ValueError, RecursionError):
            return parse_json(sent or "{}")
    return sent


def _usage(counts: Mapping[str, Any]) -> Usage:
    prompt, output = counts["prompt_tokens"], counts["completion_tokens"]
    cache = counts.get("prompt_tokens_details") or {}
    read, written = cache.get("cached_tokens") or 0, cache.get("cache_write_tokens") or 0
    thinking = (counts.get("completion_tokens_details") or {}).get("reasoning_tokens")
    # Some servers count reasoning beside the completion, or only in the total.
    output = max(output, (counts.get("total_tokens") or 0) - prompt)
    return Usage(prompt - read - written, output, read, written, thinking)
