"""Two answers to one question, with the words in which they differ."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from digline.core.checks.text import Says
from digline.core.document.parts import RecordedResponse, RecordedToolCall
from digline.core.document.run import CaseResult
from digline.core.identity import digest
from digline.core.outputs import EvaluatorInputs, Message
from digline.report.wording.check_wording import attempts

# A word or a sign, with the space after it. Only the text's first piece can be space alone.
_PIECE = re.compile(r"(?:\w+|[^\w\s])\s*|\s+")


class Answer(NamedTuple):
    """What was answered in `times` attempts. `passed` is None where the scores do not tell."""

    text: str
    tool_calls: str
    passed: bool | None
    times: int
    attempt: int  # the first of them


class TextSpan(NamedTuple):
    text: str
    differs: bool


def distinct_answers(case: CaseResult | None, *, passing: bool | None = None) -> list[Answer]:
    """The commonest first, or with `passing`, the commonest of those that passed or of those that failed."""
    if case is None:
        return []
    given = defaultdict(list)
    for attempt, (response, passed) in enumerate(zip(case.responses, _passes(case), strict=True)):
        if response.output is not None:
            given[_readable(response), "\n".join(map(_call, response.tool_calls or ())), passed].append(
                attempt
            )
    answers = sorted(
        (Answer(*said, len(each), each[0]) for said, each in given.items()), key=lambda a: -a.times
    )
    return answers if passing is None else sorted(answers, key=lambda answer: answer.passed != passing)


def question(case: CaseResult | None) -> str | None:
    """What was sent to a service is JSON, and reads as a line for each field."""
    asked = next((response.input for response in case.responses if response.input), None) if case else None
    if asked and asked.startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            return "\n".join(_fields(json.loads(asked))) or asked
    return asked


def said_in(responses: Iterable[RecordedResponse]) -> set[str | None]:
    return {text for response in responses for text in (response.input, response.output)}


def answer_digest(response: RecordedResponse) -> str:
    """By which a review knows the answer that it is of."""
    return digest([response.input, response.output])


def sole_answer(case: CaseResult) -> str | None:
    """Its digest, if the case got one answer only, however many times."""
    different = {(response.input, response.output) for response in case.responses}
    return (
        answer_digest(case.responses[0])
        if len(different) == 1 and case.responses[0].output is not None
        else None
    )


def phrases_in(answer: Answer, phrases: Sequence[str]) -> list[str]:
    """Those that it says, as `Says` finds them."""
    return [each for each in phrases if Says()(EvaluatorInputs(answer.text, must_say=[each])).passed]


def chat(case: CaseResult | None, answer: Answer | None) -> list[Message]:
    """The conversation that led to this answer, with it. Empty unless a list of messages was asked."""
    if case and answer and (asked := case.responses[answer.attempt].input or "").startswith("["):
        with suppress(ValueError, TypeError, RecursionError):
            if earlier := [Message(**each) for each in json.loads(asked)]:
                return [*earlier, Message("assistant", answer.text)]
    return []


def _fields(value: object, name: str = "") -> Iterator[str]:
    match value:
        case {"role": str(role), "content": content}:
            yield from _fields(content, role)
        case dict():
            yield from (line for key, each in value.items() for line in _fields(each, key))
        case list():
            yield from (line for each in value for line in _fields(each, name))
        case _:
            text = value if isinstance(value, str) else json.dumps(value)
            yield f"{name}: {text}" if name else text


def word_diff(before: str, after: str) -> tuple[list[TextSpan], list[TextSpan]]:
    """Each text whole, cut where it starts or stops agreeing with the other."""
    from rapidfuzz.distance import Indel

    old, new = _PIECE.findall(before), _PIECE.findall(after)
    blocks = Indel.opcodes([piece.strip() for piece in old], [piece.strip() for piece in new])
    return (
        _spans(old, [(block.src_start, block.src_end) for block in blocks if block.tag == "equal"]),
        _spans(new, [(block.dest_start, block.dest_end) for block in blocks if block.tag == "equal"]),
    )


def _spans(pieces: list[str], shared: list[tuple[int, int]]) -> list[TextSpan]:
    spans, at = [], 0
    for start, end in [*shared, (len(pieces), len(pieces))]:
        own = "".join(pieces[at:start])
        words = own.rstrip()
        spans += [TextSpan(words, True), TextSpan(own[len(words) :] + "".join(pieces[start:end]), False)]
        at = end
    return [span for span in spans if span.text]


def _passes(case: CaseResult) -> list[bool | None]:
    """Whether each response passed every check, if every check has one score for each."""
    count = len(case.responses)
    tries = [[verdict.passed] if count == 1 else attempts(verdict) for verdict in case.verdicts]
    if case.errored or {len(each) for each in tries} != {count}:
        return [None] * count
    return [all(attempt) for attempt in zip(*tries, strict=True)]


def _readable(response: RecordedResponse) -> str:
    """A structured answer has a field on each line, and a conversation a turn."""
    text = response.output or ""
    with suppress(ValueError, TypeError, KeyError, RecursionError):
        if response.kind == "structured":
            return json.dumps(json.loads(text), indent=2, sort_keys=True, ensure_ascii=False)
        if response.kind == "conversation":
            return "\n".join(f"{turn['role']}: {turn['content']}" for turn in json.loads(text))
    return text


def _call(call: RecordedToolCall) -> str:
    failed = " ✗" if call.status == "error" else ""
    result = "" if call.result is None else f" → {call.result}"
    return f"{call.tool or '?'}({call.arguments or ''}){failed}{result}"
