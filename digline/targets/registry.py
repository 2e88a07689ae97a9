"""Providers by name: those built in, and those that other packages add by entry point."""

from dataclasses import dataclass
from inspect import isabstract

from digline.core.phrases import say
from digline.core.refusals import Refusal, describe
from digline.targets.chat import ChatModel
from digline.targets.judges import ClaimJudge, ScoreJudge
from digline.targets.providers import anthropic, bedrock, openai

GROUP = "digline.providers"


@dataclass(frozen=True, slots=True)
class Provider:
    chat: type[ChatModel]
    judge: type[ScoreJudge] = ScoreJudge
    claim_judge: type[ClaimJudge] = ClaimJudge


BUILT_IN = {
    "openai": Provider(openai.OpenAIChat, openai.OpenAIJudge, openai.OpenAIClaimJudge),
    "anthropic": Provider(anthropic.AnthropicChat, anthropic.AnthropicJudge, anthropic.AnthropicClaimJudge),
    "bedrock": Provider(bedrock.BedrockChat, bedrock.BedrockJudge, bedrock.BedrockClaimJudge),
}


def provider_named(name: str) -> Provider:
    """Look a provider up. The built-in ones come first, so that no package can take their cases."""
    if name in BUILT_IN:
        return BUILT_IN[name]
    from importlib.metadata import entry_points

    added = entry_points(group=GROUP)
    if name not in added.names:
        raise Refusal(
            say("No provider named {name} is installed.", name=repr(name)),
            say("Choose from {choices}.", choices=", ".join(sorted({*BUILT_IN, *added.names}))),
        )
    try:
        chat = added[name].load()
        if not (isinstance(chat, type) and issubclass(chat, ChatModel)) or isabstract(chat):
            raise TypeError(f"{added[name].value} is not a complete subclass of ChatModel")
    except Exception as error:
        raise Refusal(say("{source} could not be loaded.", source=name), cause=describe(error)) from error
    return Provider(chat)
