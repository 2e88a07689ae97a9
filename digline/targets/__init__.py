"""Ready-made targets and judges. What is listed here is the public API."""

from digline.targets.chat import ChatModel, Completion
from digline.targets.http import HttpTarget
from digline.targets.judges import ClaimJudge, ScoreJudge
from digline.targets.prices import ModelPrice
from digline.targets.prompts import PromptTemplate
from digline.targets.provider_target import ProviderTarget
from digline.targets.providers.anthropic import AnthropicClaimJudge, AnthropicJudge, AnthropicTarget
from digline.targets.providers.bedrock import BedrockClaimJudge, BedrockJudge, BedrockTarget
from digline.targets.providers.openai import OpenAIClaimJudge, OpenAIJudge, OpenAITarget

__all__ = [
    "AnthropicClaimJudge",
    "AnthropicJudge",
    "AnthropicTarget",
    "BedrockClaimJudge",
    "BedrockJudge",
    "BedrockTarget",
    "ChatModel",
    "ClaimJudge",
    "Completion",
    "HttpTarget",
    "ModelPrice",
    "OpenAIClaimJudge",
    "OpenAIJudge",
    "OpenAITarget",
    "PromptTemplate",
    "ProviderTarget",
    "ScoreJudge",
]
