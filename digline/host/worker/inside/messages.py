"""What passes between the worker and a sandbox, as lines of JSON on one socket.

The worker calls, with `[number, method, arguments]`, and the sandbox replies `[number, result]`. Its methods
are `load`, `begin`, then `ask` or `judge` for each answer, and `finish`. No case is given before `begin`.
A sandbox that fails prints why, and exits.
"""

import json
from typing import Any, Literal

import msgspec

from digline.core.cases import Response
from digline.core.comparison.edits import RuleFingerprints
from digline.core.document.parts import Artifact, CallTotals, ErrorKind, Record, SystemConfig
from digline.core.document.schema import CaseRecord
from digline.core.identity import canonical, digest
from digline.core.outputs import Message, output_kind
from digline.core.usage import Call, Usage
from digline.run.asking import Answers, Fault

Role = Literal["application", "checks"]
# Exit codes. Any other is a run that failed.
NOT_STARTED, UNPROVEN, OTHER_COMMIT, WITHHELD = 81, 82, 83, 84


class Order(Record, frozen=True):
    """What a sandbox is told to load."""

    role: Role
    commit: str
    file: str
    start: str | None
    ready: str | None
    ready_seconds: float
    services: list[str]


class Declared(Record, frozen=True):
    """What a suite says of itself before it has a case. The first `checks` of its rules are checks."""

    rules: RuleFingerprints
    checks: int
    samples: int
    price: str
    files: tuple[str, ...]
    pinned: tuple[str, ...]
    with_answers: bool
    jobs: int

    @property
    def digest(self) -> str:
        """Of all that decides how an answer is scored, in whatever order it is listed."""
        return digest([sorted(self._scoring), self.rules.sampling, self.price, self.pinned])

    @property
    def identities(self) -> list[str]:
        """Of its checks."""
        return [rule.identity for rule in self.rules.rules[: self.checks]]

    def changed_in(self, other: "Declared") -> tuple[str, ...]:
        """The names of its rules that the other lacks, or has in another form."""
        return tuple(sorted({name for _, name, *_ in set(self._scoring) - set(other._scoring)}))

    def moves_to(self, other: "Declared") -> tuple[str, ...]:
        """A digest for each difference. It stays the same when other rules change in both."""
        ours, theirs = (
            {*each._scoring, *enumerate((each.rules.sampling, each.price, each.pinned))}
            for each in (self, other)
        )
        return tuple(sorted(digest([each, each in theirs]) for each in ours ^ theirs)) or (other.digest,)

    @property
    def _scoring(self) -> list[tuple[str, str, str, str]]:
        return [(each.identity, each.name, each.limits, each.code) for each in self.rules.rules]


class Answer(Record, frozen=True):
    """A `Response`. Its output is a list only if it is a conversation."""

    output: str | dict[str, Any] | list[Message]
    input: Any
    cost_usd: int | float | None
    latency_ms: int | float | None
    usage: Usage | None
    metadata: dict[str, Any]
    context: list[str]

    @classmethod
    def of(cls, response: Response) -> "Answer":
        output: Any = response.output
        return cls(
            list(output) if output_kind(output) == "conversation" else canonical(output, exact=True),
            canonical(response.input, exact=True),
            canonical(response.cost_usd, exact=True),
            response.latency_ms,
            response.usage,
            canonical(response.metadata, exact=True),
            list(response.context),
        )

    def response(self) -> Response:
        return Response(*msgspec.structs.astuple(self))


class Asked(Record, frozen=True):
    """One call to the target: an answer, or the fault. With `futile`, no repeat would help."""

    answer: Answer | None
    fault: tuple[ErrorKind, str] | None
    calls: list[Call]
    futile: bool


class Given(Record, frozen=True):
    """A case's `Answers`."""

    responses: list[Answer]
    spent: CallTotals | None
    fault: tuple[ErrorKind, str] | None
    missing: int
    retried: int

    @classmethod
    def of(cls, answers: Answers) -> "Given":
        responses, fault = list(map(Answer.of, answers.responses)), answers.fault
        return cls(
            responses, answers.spent, fault and (fault.kind, fault.reason), answers.missing, answers.retried
        )

    def answers(self) -> Answers:
        responses, fault = [each.response() for each in self.responses], self.fault and Fault(*self.fault)
        return Answers(responses, self.spent, fault, self.missing, self.retried)


class Judged(Record, frozen=True):
    case: CaseRecord
    on_judges: CallTotals | None


class Answered(Record, frozen=True):
    """What a run keeps of the application that answered."""

    files: dict[str, Artifact]
    config: SystemConfig
    modules_unchecked: tuple[str, ...] | None
    commit_tied: bool


def to_line(*parts: object) -> bytes:
    """In ASCII, since half of a surrogate pair has no other form."""
    return json.dumps(msgspec.to_builtins(parts)).encode() + b"\n"
