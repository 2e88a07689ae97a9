"""The parts of an Inspect log that are read."""

from typing import Annotated, Any

from msgspec import Meta, Struct, field

from digline.core.document.classification import MOST_SAMPLES
from digline.imports.results import Count

Epoch = Annotated[int, Meta(ge=1, le=MOST_SAMPLES)]


class _Part(Struct):
    text: str = ""


class _Message(Struct):
    role: str = ""
    content: str | list[_Part] = ""


class _Choice(Struct):
    message: _Message


class ModelUsage(Struct):
    input_tokens: Count = 0
    output_tokens: Count = 0
    input_tokens_cache_read: Count | None = None
    input_tokens_cache_write: Count | None = None
    reasoning_tokens: Count | None = None
    total_cost: float | None = None


class _Output(Struct):
    model: str = ""
    completion: str | None = None
    choices: list[_Choice] = field(default_factory=list)


class _Score(Struct):
    value: Any = None
    explanation: str | None = None


class _SampleError(Struct):
    message: str = ""


class _Invalidation(Struct):
    reason: str | None = None


class Sample(Struct):
    id: str | int
    epoch: Epoch = 1
    input: str | list[_Message] = ""
    target: str | list[str] = ""
    output: _Output | None = None
    scores: dict[str, _Score] | None = None
    error: _SampleError | None = None
    invalidation: _Invalidation | None = None
    model_usage: dict[str, ModelUsage] = field(default_factory=dict)
    working_time: float | None = None
    attachments: dict[str, str] = field(default_factory=dict)

    def text_of(self, content: str | list[_Part]) -> str:
        texts = [content] if isinstance(content, str) else [part.text for part in content if part.text]
        return "\n".join(
            self.attachments.get(text.removeprefix("attachment://"), text)
            if text.startswith("attachment://")
            else text
            for text in texts
        )


class _Dataset(Struct):
    sample_ids: list[str | int] | None = None


class _Settings(Struct):
    epochs: Epoch | None = None
    epochs_reducer: list[str] | None = None


class _Scorer(Struct):
    name: str = ""


class Eval(Struct):
    model: str
    eval_id: str = ""
    created: str = ""
    dataset: _Dataset = field(default_factory=_Dataset)
    config: _Settings = field(default_factory=_Settings)
    scorers: list[_Scorer] | None = None
    model_generate_config: dict[str, Any] = field(default_factory=dict)


class EvalLog(Struct):
    eval: Eval
    status: str = "started"
    invalidated: bool = False
    samples: list[Sample] | None = None
