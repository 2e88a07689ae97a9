"""Amazon Bedrock's Converse API. Its replies do not say which model answered."""

import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from digline.core.document.parts import ConfigValue
from digline.core.outputs import Message
from digline.core.phrases import say
from digline.core.refusals import Refusal
from digline.core.usage import Usage
from digline.core.validation import invalid
from digline.targets.chat import Completion, fingerprint_of
from digline.targets.judges import ClaimJudge, ScoreJudge
from digline.targets.provider_target import NamedTarget
from digline.targets.providers.sdk import SdkChat, name_or_none, read_usage, reading_reply, stop_fault
from digline.targets.retries import Denied, Rejected
from digline.targets.urls import host_of, is_local_url, resolved_headers

_MOST_CONNECTIONS = 1024


@dataclass(eq=False, kw_only=True)
class BedrockChat(SdkChat):
    PROVIDER = "bedrock"
    PACKAGE = "boto3"
    ENDPOINT_VARIABLES = ("AWS_ENDPOINT_URL_BEDROCK_RUNTIME", "AWS_ENDPOINT_URL")

    region: str | None = None
    additional_request_fields: Mapping[str, Any] | None = None

    def preflight(self) -> None:
        from digline.targets.connections import Untrusted

        if (self.temperature or 0) > 1:
            raise invalid("temperature", self.temperature, say("Use a number from 0 to 1."))
        with suppress(Untrusted):  # the server is there, and boto3 has authorities of its own
            super().preflight()

    def settings(self) -> dict[str, ConfigValue]:
        if not self.region:
            self.open()  # it may come from the environment or from a profile
        return {
            "region": self.region or self._client.meta.region_name,
            "additional_request_fields": fingerprint_of(self.additional_request_fields),
        }

    def complete_after(self, history: Sequence[Message], prompt: str, system: str | None) -> Completion:
        turns = [*history, Message("user", prompt)]
        sampling = {} if self.temperature is None else {"temperature": self.temperature}
        request = {
            "modelId": self.model,
            "messages": [{"role": turn.role, "content": [{"text": turn.content}]} for turn in turns],
            "system": system and [{"text": system}],
            "inferenceConfig": {"maxTokens": self.max_tokens, **sampling},
            "toolConfig": self.tools and {"tools": [_tool(**tool) for tool in self.tools]},
            "additionalModelRequestFields": self.additional_request_fields,
        }
        reply = self._converse({key: value for key, value in request.items() if value})
        with reading_reply():
            return _completion(reply)

    def _converse(self, request: Mapping[str, Any]) -> Any:
        from botocore import exceptions

        from digline.targets.connections import refuse_if_untrusted

        try:
            return self._client.converse(**request)
        except exceptions.ClientError as error:
            reply = error.response["ResponseMetadata"]
            said = ": ".join(
                filter(None, (error.response["Error"].get("Code"), error.response["Error"].get("Message")))
            )
            # A denial names the caller's role and account.
            detail = re.sub(r"arn:aws\S+", "an ARN", self._without_secrets(said))
            if said.startswith("ExpiredToken"):  # a 403, and not a 401
                raise Denied("the credentials have expired", detail) from None
            raise Rejected(reply["HTTPStatusCode"], reply["HTTPHeaders"], detail) from None
        except (exceptions.ReadTimeoutError, exceptions.ConnectTimeoutError):
            raise TimeoutError(f"no reply within {self.timeout:g} seconds") from None
        except (exceptions.ConnectionError, exceptions.HTTPClientError) as error:
            refuse_if_untrusted(error, host_of(self._client.meta.endpoint_url), "AWS_CA_BUNDLE")
            raise ConnectionError(f"the request failed with {type(error).__name__}") from None

    def _connect(self, sdk: Any) -> Any:
        from botocore.config import Config
        from botocore.utils import get_environ_proxies

        headers, direct = resolved_headers(self.headers), self.endpoint and is_local_url(self.endpoint)
        config = Config(
            retries={"total_max_attempts": 1},
            connect_timeout=self.timeout,
            read_timeout=self.timeout,
            max_pool_connections=_MOST_CONNECTIONS,
            proxies={} if direct else None,
        )
        session = sdk.Session(region_name=self.region or os.environ.get("AWS_REGION"))
        if not session.region_name:
            raise Refusal(say("Bedrock needs a region."), say("Set region, or the variable AWS_REGION."))
        if not os.environ.get("AWS_BEARER_TOKEN_BEDROCK") and session.get_credentials() is None:
            raise Refusal(say("No AWS credentials were found."), say("Set them as for the aws command."))
        client = session.client("bedrock-runtime", endpoint_url=self.endpoint, config=config)
        url = client.meta.endpoint_url
        if not direct and get_environ_proxies(url).get(url.partition(":")[0], "").startswith("socks"):
            raise Refusal(say("Bedrock cannot be reached through a SOCKS proxy."))
        client.meta.events.register("before-send", lambda request, **others: request.headers.update(headers))
        client.meta.events.register("before-parse", _require_reply_size)
        return client


class BedrockTarget(NamedTarget):
    """A target that sends a prompt to a model through Amazon Bedrock's Converse API.

    It needs the `bedrock` extra, and credentials as for the `aws` command. Bedrock does not say which model
    answered, so runs have no `resolved_model`. Prompts work as in `ProviderTarget`. The settings are those
    of `ChatModel`, and these:

    - `region`: by default, `AWS_REGION` or the profile's.
    - `additional_request_fields`: more fields for the model.
    - `headers`: more HTTP headers, as for a gateway. A value may hold `${VARIABLE}`.
    - `client`: a boto3 client of your own, which keeps its own endpoint, retries and time-out.

    >>> from pathlib import Path
    >>> _ = Path("prompt.md").write_text("Answer briefly: {question}")
    >>> target = BedrockTarget("prompt.md", "eu.amazon.nova-lite-v1:0", max_tokens=300, region="eu-west-1")
    >>> target.config["provider"], target.config["region"]
    ('bedrock', 'eu-west-1')
    """

    CHAT = BedrockChat


class BedrockJudge(ScoreJudge):
    """A judge for `LlmRubric` that asks a model on Amazon Bedrock.

    It takes a model's id and the settings of `BedrockTarget`. By default `max_tokens` is 400, reasoning
    included. It reads the reply as `ScoreJudge` does.

    >>> judge = BedrockJudge("eu.amazon.nova-pro-v1:0", region="eu-west-1")
    >>> polite = LlmRubric("Is the answer polite?", judge, threshold=0.7, tolerance=0.05)
    """

    CHAT = BedrockChat


class BedrockClaimJudge(ClaimJudge):
    """A judge for `Faithfulness` that asks a model on Amazon Bedrock.

    It is set up as `BedrockJudge` is, and reads the reply as `ClaimJudge` does.

    >>> judge = BedrockClaimJudge("eu.amazon.nova-pro-v1:0", region="eu-west-1")
    >>> faithful = Faithfulness(judge, threshold=0.9, tolerance=0.05)
    """

    CHAT = BedrockChat


def _require_reply_size(response_dict: Mapping[str, Any], **others: object) -> None:
    from digline.targets.transport import require_reply_size

    require_reply_size(len(response_dict["body"]))


def _tool(parameters: object, **naming: object) -> dict[str, object]:
    return {"toolSpec": {**naming, "inputSchema": {"json": parameters}}}


def _completion(reply: Any) -> Completion:
    blocks, stop = reply["output"]["message"]["content"], name_or_none(reply.get("stopReason"))
    calls = [block["toolUse"] for block in blocks if "toolUse" in block]
    return Completion(
        "".join(block.get("text", "") for block in blocks),
        read_usage(reply, _usage),
        [(name_or_none(call.get("name")), call.get("input")) for call in calls],
        stop_reason=stop,
        fault=stop_fault(reply, "stopReason"),
    )


def _usage(counts: Mapping[str, Any]) -> Usage:
    cache = (counts.get(f"cache{way}InputTokens") or 0 for way in ("Read", "Write"))
    return Usage(counts["inputTokens"], counts["outputTokens"], *cache)
