"""Checks whose score is an opinion: of a judge, or of a scorer from the autoevals library."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

from digline.core.checks.base import BuiltInCheck
from digline.core.identity import canonical_json
from digline.core.outputs import (
    TEXT_ONLY,
    TEXT_OR_CONVERSATION,
    EvaluatorInputs,
    Message,
    Output,
    OutputKind,
)
from digline.core.phrases import say
from digline.core.refusals import describe
from digline.core.validation import invalid, is_number, require_count, require_text
from digline.core.verdicts import Verdict

JUDGE_OUTPUT_LABEL = "Output to judge:"

_CLAIMS_TASK = (
    "Count the factual claims in the output, then count those that follow from the context alone. "
    "What you know from other sources supports nothing."
)


class JudgeAbstained(Exception):
    """Raised by a judge that will not give a score. The verdict is an error."""


@dataclass(frozen=True, slots=True)
class JudgeReply:
    score: float
    reason: str

    def __post_init__(self) -> None:
        if not is_number(self.score) or not 0 <= self.score <= 1:
            raise invalid("JudgeReply.score", self.score, say("Use a number from 0 to 1."))
        _require_reason("JudgeReply.reason", self.reason)


@dataclass(frozen=True, slots=True)
class ClaimReply:
    supported: int
    total: int
    reason: str

    def __post_init__(self) -> None:
        require_count("ClaimReply.supported", self.supported)
        require_count("ClaimReply.total", self.total, least=self.supported)
        _require_reason("ClaimReply.reason", self.reason)


@dataclass(frozen=True)
class _Opinion(BuiltInCheck):
    @property
    def KIND(self) -> str:
        return "judged"

    def __call__(self, inputs: EvaluatorInputs) -> Verdict:
        try:
            return super().__call__(inputs)
        except JudgeAbstained as abstention:
            return self._error(f"the judge abstained: {abstention}")
        except Exception as error:
            return self._error(f"the judge failed: {describe(error)}")


@dataclass(frozen=True)
class LlmRubric(_Opinion):
    rubric: str
    judge: Callable[[str], JudgeReply]
    threshold: float
    tolerance: float
    name: str = "llm_rubric"
    accepts: frozenset[OutputKind] = TEXT_OR_CONVERSATION

    def _validate(self) -> None:
        require_text("LlmRubric.rubric", self.rubric)

    def _score(self, inputs: EvaluatorInputs) -> Verdict:
        answered = self.judge(_prompt(f"Rubric:\n{self.rubric}", inputs))
        reply = JudgeReply(answered.score, answered.reason)  # a look-alike is held to the same rules
        return self._graded(reply.score, reply.reason)


@dataclass(frozen=True)
class Faithfulness(_Opinion):
    judge: Callable[[str], ClaimReply]
    threshold: float
    tolerance: float
    name: str = "faithfulness"
    accepts: frozenset[OutputKind] = TEXT_ONLY

    def _score(self, inputs: EvaluatorInputs) -> Verdict:
        if not inputs.context:
            return self._error("the case has no context to be faithful to")
        answered = self.judge(_prompt(_CLAIMS_TASK, inputs))
        reply = ClaimReply(answered.supported, answered.total, answered.reason)
        if not reply.total:
            return self._error("the answer makes no claim")
        metadata = {"claims_total": reply.total, "claims_supported": reply.supported}
        return self._graded(reply.supported / reply.total, reply.reason, metadata)


@dataclass(frozen=True)
class FromAutoevals(_Opinion):
    """Set `judged` when the scorer asks a model."""

    NOT_IDENTITY: ClassVar[tuple[str, ...]] = (*BuiltInCheck.NOT_IDENTITY, "judged")

    scorer: Callable[..., Any]
    threshold: float
    tolerance: float
    name: str = "autoevals"
    judged: bool | None = None
    accepts: frozenset[OutputKind] = TEXT_ONLY

    @property
    def KIND(self) -> str:
        return "judged" if self.judged else "deterministic"

    def _score(self, inputs: EvaluatorInputs) -> Verdict:
        result = self.scorer(inputs.output, inputs.expected)
        if (error := getattr(result, "error", None)) or result.score is None:
            return self._error(f"the scorer gave no score: {error}" if error else "the scorer gave no score")
        return self._graded(result.score, "scored by autoevals", getattr(result, "metadata", None))


def _require_reason(field: str, reason: object) -> None:
    require_text(field, reason.strip() if isinstance(reason, str) else reason)


def _prompt(task: str, inputs: EvaluatorInputs) -> str:
    sections = [task]
    if inputs.context:
        sections.append("Context:\n" + "\n".join(inputs.context))
    if inputs.input is not None:
        sections.append(f"Input:\n{inputs.input}")
    sections.append(f"{JUDGE_OUTPUT_LABEL}\n{_as_text(inputs.output)}")
    return "\n\n".join(sections)


def _as_text(output: Output) -> str:
    if isinstance(output, str):
        return output
    turns = [f"{turn.role}: {turn.content}" for turn in output if isinstance(turn, Message)]
    return "\n".join(turns) if turns else canonical_json(output)
