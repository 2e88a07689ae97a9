"""What a target answers, and what a check is given to judge."""

import json
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NoReturn

OutputKind = Literal["text", "structured", "conversation"]

TEXT_ONLY: frozenset[OutputKind] = frozenset({"text"})
STRUCTURED_ONLY: frozenset[OutputKind] = frozenset({"structured"})
CONVERSATION_ONLY: frozenset[OutputKind] = frozenset({"conversation"})
TEXT_OR_STRUCTURED = TEXT_ONLY | STRUCTURED_ONLY
TEXT_OR_CONVERSATION = TEXT_ONLY | CONVERSATION_ONLY
ALL_KINDS = TEXT_ONLY | STRUCTURED_ONLY | CONVERSATION_ONLY


@dataclass(frozen=True, slots=True)
class Message:
    """One turn of a conversation. A target that answers with a conversation returns a list of these.

    `Equals` and `LlmRubric` read conversations. To a check on text, such as `Contains`, one is an error.

    >>> turns = [Message("user", "I lost my card."), Message("assistant", "I have blocked it.")]
    >>> Equals()(EvaluatorInputs(turns, expected=turns)).status
    'pass'
    """

    role: str
    content: str


Output = str | Mapping[str, Any] | Sequence[Message]


@dataclass(frozen=True, slots=True)
class EvaluatorInputs:
    """What a check is given: one answer, and what is known about it.

    In a run, `expected`, `context`, `must_say`, `must_not_say` and `also_accepted` come from the case, and
    the rest from the response, whose context is `retrieved`. `metadata` holds the case's under "case" and
    the response's under "response". Build one yourself to try a check.

    >>> Equals()(EvaluatorInputs("14 days", expected="14 days")).status
    'pass'
    """

    output: Output
    input: str | None = None
    expected: Output | None = None
    context: Sequence[str] = ()
    cost_usd: float | None = None
    latency_ms: float | None = None
    metadata: Mapping[str, Any] = field(default_factory=dict)
    must_say: Sequence[str] = ()
    must_not_say: Sequence[str] = ()
    also_accepted: Sequence[Output] = ()
    retrieved: Sequence[str] = ()

    @property
    def right_answers(self) -> list[Output]:
        """`expected`, if there is one, and then `also_accepted`."""
        return [*([] if self.expected is None else [self.expected]), *self.also_accepted]


def output_kind(output: object) -> OutputKind | None:
    """None for a value that is not an output at all."""
    if isinstance(output, str):
        return "text"
    if isinstance(output, Mapping):
        return "structured"
    if isinstance(output, list | tuple) and all(isinstance(item, Message) for item in output):
        return "conversation"
    return None


def nfc(text: object) -> str:
    """Text in the form in which it is compared: two spellings of one accent are the same."""
    return unicodedata.normalize("NFC", str(text))


def by_nfc_keys(mapping: Mapping[Any, Any]) -> Mapping[Any, Any]:
    """One that has both spellings of a key stays as it is, so that neither value is lost."""
    keyed = {
        unicodedata.normalize("NFC", key) if isinstance(key, str) else key: value
        for key, value in mapping.items()
    }
    return keyed if len(keyed) == len(mapping) else mapping


def same_value(left: object, right: object) -> bool:
    """Equality as JSON sees it: a tuple is a list, `True` is not 1, and text and keys compare in NFC."""
    match left, right:
        case str(), str():
            return nfc(left) == nfc(right)
        case Message() as one, Message() as other:
            return same_value(one.role, other.role) and same_value(one.content, other.content)
        case Mapping() as one, Mapping() as other:
            one, other = by_nfc_keys(one), by_nfc_keys(other)
            return one.keys() == other.keys() and all(same_value(one[key], other[key]) for key in one)
        case [*one], [*other]:
            return len(one) == len(other) and all(map(same_value, one, other))
    return isinstance(left, bool) == isinstance(right, bool) and left == right


def parse_json(text: str | bytes, **options: Any) -> Any:
    """Strict JSON. Raises ValueError, also for the NaN and Infinity that Python would accept."""

    def refuse(constant: str) -> NoReturn:
        raise ValueError(f"{constant} is not JSON")

    return json.loads(text, parse_constant=refuse, **options)
