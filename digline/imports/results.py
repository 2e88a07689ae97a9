"""What another tool measured, in terms that are the same for every tool."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, TypeVar

import msgspec

from digline.core.cases import Response
from digline.core.ceilings import require_shallow, too_deep
from digline.core.document.parts import CaseNote, ConfigValue
from digline.core.phrases import say
from digline.core.refusals import Refusal
from digline.core.validation import is_number

T = TypeVar("T")
Count = Annotated[int, msgspec.Meta(ge=0, le=2**53)]


@dataclass(frozen=True, slots=True)
class CheckResult:
    """One check on one answer. With no `value`, it could not judge.

    `threshold` and `passed` are the tool's own, where it has them.
    """

    check: str
    value: float | None
    reason: str
    threshold: float | None = None
    passed: bool | None = None
    judged: bool = False


@dataclass(frozen=True, slots=True)
class ImportedSample:
    """One repeat or epoch of a case. With no `response`, the target failed or its answer was not kept."""

    marks: Sequence[CheckResult]
    response: Response | None = None
    failed: bool = False


@dataclass(frozen=True, slots=True)
class Results:
    """Everything read from one result file. `cached` counts the answers from the tool's cache."""

    tool: str
    cases: Mapping[str, Sequence[ImportedSample]]
    notes: Mapping[str, CaseNote]
    config: dict[str, ConfigValue]
    about: Mapping[str, str]
    prompts: Mapping[str, str] = field(default_factory=dict)
    cached: int = 0

    @property
    def marks(self) -> list[CheckResult]:
        return [mark for attempts in self.cases.values() for attempt in attempts for mark in attempt.marks]


def parse(data: bytes, shape: type[T], tool: str) -> T:
    return convert(load_json(data, tool), shape, tool)


def load_json(data: bytes, tool: str) -> object:
    """Parse with Python's own decoder, since these files hold bare NaN."""
    try:
        document = json.loads(data)
    except RecursionError:
        raise too_deep() from None
    except ValueError as error:
        raise not_a_result_file(tool, str(error)) from None
    require_shallow(document)
    return document


def convert(document: object, shape: type[T], tool: str) -> T:
    """Validate a document as `shape`, passing over the fields that it lacks."""
    try:
        return msgspec.convert(document, shape)
    except (ValueError, OverflowError) as error:
        raise not_a_result_file(tool, str(error)) from None


def not_a_result_file(tool: str, cause: str) -> Refusal:
    return Refusal(
        say("This is not a result file that {tool} wrote, or it is damaged.", tool=tool),
        say("Give the JSON of promptfoo eval -o, or an Inspect log as .eval or .json."),
        cause=cause,
    )


def amount(value: Any) -> float | None:
    return value if is_number(value) and 0 <= value < 2**53 else None


def without_stack_trace(message: str) -> str:
    """Cut off a stack trace, which tells of the machine that ran the tool and nothing of the case."""
    for start in ("\nStack Trace:", "\n    at ", "\nTraceback (most recent call last)"):
        message = message.partition(start)[0]
    return message
