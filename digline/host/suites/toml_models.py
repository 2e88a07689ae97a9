"""The models that a suite written as data names: as its target, and as its judges."""

from dataclasses import fields
from pathlib import Path
from typing import Any

from digline.core.phrases import say
from digline.core.refusals import Refusal
from digline.core.validation import invalid, require_text
from digline.inputs.declarations import as_table, build, located, require_known
from digline.targets.chat import ChatModel
from digline.targets.judges import JUDGE_TOKENS, ClaimJudge, ScoreJudge
from digline.targets.prices import ModelPrice
from digline.targets.provider_target import ProviderTarget
from digline.targets.registry import provider_named
from digline.targets.urls import VARIABLE

PROMPT_KEYS = ("prompt_file", "system", "system_file")


def provider_target(table: dict[str, Any], folder: Path) -> ProviderTarget:
    prompts = {key: table.pop(key) for key in PROMPT_KEYS if key in table}
    for key, value in prompts.items():
        require_text(key, value)
        prompts[key] = value if key == "system" else str(folder / value)
    return build(ProviderTarget, prompts, chat=_chat(table, *PROMPT_KEYS))


def judge(entry: object, *, of_claims: bool) -> ScoreJudge | ClaimJudge:
    table = {"provider": entry} if isinstance(entry, str) else as_table(entry)
    provider = provider_named(_provider_and_model(table)[0])
    chat = _chat({"max_tokens": JUDGE_TOKENS} | table)
    return provider.claim_judge(chat) if of_claims else provider.judge(chat)


def price_digest(table: dict[str, Any]) -> str:
    """The digest of the declared price, which needs neither the provider nor the prompt."""
    return price.digest(_provider_and_model(table)[1]) if (price := _price(table)) else ""


def _chat(table: dict[str, Any], *other_keys: str) -> ChatModel:
    name, model = _provider_and_model(table)
    kind = provider_named(name).chat
    settable = [field.name for field in fields(kind) if field.name not in ("model", "client")]
    for key in table:
        require_known(key, ["provider", *settable, *other_keys])
    if "api_key" in table and not VARIABLE.fullmatch(str(table["api_key"])):
        raise Refusal(
            say("No secret is written in a suite."),
            say('Name an environment variable, as in api_key = "${{MODEL_KEY}}".'),
        )
    settings = {key: value for key, value in table.items() if key != "provider"}
    return build(kind, settings, model=model, pricing=_price(table))


def _provider_and_model(table: dict[str, Any]) -> tuple[str, str]:
    if "provider" not in table:
        raise Refusal(say("The key {key} is missing.", key="provider"))
    name, _, model = str(table["provider"]).partition("/")
    if not (name and model):
        raise invalid("provider", table["provider"], say('Write it as "openai/MODEL".'))
    return name, model


def _price(table: dict[str, Any]) -> ModelPrice | None:
    with located("pricing"):
        return build(ModelPrice, table["pricing"]) if "pricing" in table else None
