"""Checks whose score is an opinion: of a judge, or of a scorer from the autoevals library."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

from digline.core.checks.base import BuiltInCheck
from digline.core.identity import canonical_json
from digline.core.limits import meets
from digline.core.outputs import (
    ALL_KINDS,
    TEXT_ONLY,
    TEXT_OR_CONVERSATION,
    EvaluatorInputs,
    Message,
    Output,
    OutputKind,
    same_value,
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
_REFERENCE_TASK = (
    "Rubric:\nThe output agrees in substance with at least one of the reference answers. Wording, length and "
    "harmless extra detail do not matter. A contradiction does, and so does leaving out its main point."
)


class JudgeAbstained(Exception):
    """The exception for a judge to raise when it will not give a score. The verdict is then an error.

    >>> def judge(prompt):
    ...     raise JudgeAbstained("the answer is not in English")
    >>> verdict = LlmRubric("Is it polite?", judge, 0.7, 0.05)(EvaluatorInputs("Un attimo."))
    >>> verdict.status, verdict.reason
    ('error', 'the judge abstained: the answer is not in English')
    """


@dataclass(frozen=True, slots=True)
class JudgeReply:
    """What a judge returns to `LlmRubric`: a score from 0 to 1, and the reason for it.

    A score outside that range, or a blank reason, raises `Refusal`. `passed` is the judge's own pass or fail,
    if it stated one. It never decides, but the verdict is an error if it contradicts the score.

    >>> JudgeReply(score=0.9, reason="It greets the customer and says please.").score
    0.9
    """

    score: float
    reason: str
    passed: bool | None = None

    def __post_init__(self) -> None:
        if not is_number(self.score) or not 0 <= self.score <= 1:
            raise invalid("JudgeReply.score", self.score, say("Use a number from 0 to 1."))
        _require_reason("JudgeReply.reason", self.reason)


@dataclass(frozen=True, slots=True)
class ClaimReply:
    """What a judge returns to `Faithfulness`: how many of an answer's claims the context supports.

    `supported` and `total` are whole numbers. More supported than total, or a blank reason, raises `Refusal`.
    `passed` is as in `JudgeReply`.

    >>> reply = ClaimReply(supported=3, total=4, reason="The context does not mention the fee.")
    >>> reply.supported / reply.total
    0.75
    """

    supported: int
    total: int
    reason: str
    passed: bool | None = None

    def __post_init__(self) -> None:
        require_count("ClaimReply.supported", self.supported)
        require_count("ClaimReply.total", self.total, least=self.supported)
        _require_reason("ClaimReply.reason", self.reason)


@dataclass(frozen=True)
class _JudgedCheck(BuiltInCheck):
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

    def _scored_by(self, judge: Callable[[str], JudgeReply], task: str, inputs: EvaluatorInputs) -> Verdict:
        answered = judge(_prompt(task, inputs))
        reply = JudgeReply(answered.score, answered.reason)  # a look-alike is held to the same rules
        _require_consistent(answered, reply.score, self.threshold)
        return self._graded(reply.score, reply.reason)


@dataclass(frozen=True)
class LlmRubric(_JudgedCheck):
    """A check that has a judge, usually a model, score the answer against a written rubric.

    `judge` is a function from a prompt to a `JudgeReply`, such as an `OpenAIJudge`. The prompt holds the
    rubric, any context and input, and then `JUDGE_OUTPUT_LABEL` and the answer. It does not hold the case's
    `expected`. If the judge raises or its reply is not valid, the verdict is an error.

    >>> def judge(prompt):  # call your model here
    ...     answer = prompt.split(JUDGE_OUTPUT_LABEL)[-1]
    ...     return JudgeReply(0.9 if "please" in answer else 0.3, "Looked for a please")
    >>> polite = LlmRubric("Is the answer polite?", judge, threshold=0.7, tolerance=0.05)
    >>> polite(EvaluatorInputs("One moment, please.")).status
    'pass'
    """

    rubric: str
    judge: Callable[[str], JudgeReply]
    threshold: float
    tolerance: float
    name: str = "llm_rubric"
    accepts: frozenset[OutputKind] = TEXT_OR_CONVERSATION

    def _validate(self) -> None:
        require_text("LlmRubric.rubric", self.rubric)

    def _score(self, inputs: EvaluatorInputs) -> Verdict:
        return self._scored_by(self.judge, f"Rubric:\n{self.rubric}", inputs)


@dataclass(frozen=True)
class MatchesReference(_JudgedCheck):
    """A check that has a judge find whether the answer agrees with `expected`, or one of `also_accepted`.

    `judge` is as for `LlmRubric`, and is asked once. An answer that equals one of them passes without a call.
    The verdict is an error if the case has neither.

    >>> def judge(prompt):  # call your model here
    ...     return JudgeReply(0.9, "Two weeks are 14 days.")
    >>> check = MatchesReference(judge, threshold=0.7, tolerance=0.05)
    >>> check(EvaluatorInputs("About two weeks.", expected="14 days")).status
    'pass'
    """

    judge: Callable[[str], JudgeReply]
    threshold: float
    tolerance: float
    name: str = "matches_reference"
    accepts: frozenset[OutputKind] = ALL_KINDS

    def _score(self, inputs: EvaluatorInputs) -> Verdict:
        if not (right := inputs.right_answers):
            return self._error("the case has no expected answer")
        if any(same_value(inputs.output, each) for each in right):
            return self._graded(1.0, "the answer equals the expected one")
        references = (f"Reference answer {n}:\n{_as_text(each)}" for n, each in enumerate(right, start=1))
        return self._scored_by(self.judge, "\n\n".join((_REFERENCE_TASK, *references)), inputs)


@dataclass(frozen=True)
class Faithfulness(_JudgedCheck):
    """A check that the claims in a text answer follow from the case's `context`, as a judge counts them.

    For a case without one, the context is what the target reports that it retrieved.
    `judge` is a function from a prompt to a `ClaimReply`, such as an `OpenAIClaimJudge`. The score is the
    share of claims that are supported. The verdict is an error if there is no context, if the judge finds
    no claim, or if it raises or its reply is not valid.

    >>> def judge(prompt):  # call your model here
    ...     return ClaimReply(supported=1, total=2, reason="The context does not say that it is free.")
    >>> check = Faithfulness(judge, threshold=0.9, tolerance=0.05)
    >>> verdict = check(EvaluatorInputs("It takes 14 days and is free.", context=["Refunds take 14 days."]))
    >>> verdict.status, verdict.score.score
    ('fail', 0.5)
    """

    judge: Callable[[str], ClaimReply]
    threshold: float
    tolerance: float
    name: str = "faithfulness"
    accepts: frozenset[OutputKind] = TEXT_ONLY

    def _score(self, inputs: EvaluatorInputs) -> Verdict:
        if not (context := inputs.context or inputs.retrieved):
            return self._error("the case has no context to be faithful to")
        answered = self.judge(_prompt(_CLAIMS_TASK, replace(inputs, context=context)))
        reply = ClaimReply(answered.supported, answered.total, answered.reason)
        if not reply.total:
            return self._error("the answer makes no claim")
        _require_consistent(answered, reply.supported / reply.total, self.threshold)
        metadata = {"claims_total": reply.total, "claims_supported": reply.supported}
        return self._graded(reply.supported / reply.total, reply.reason, metadata)


@dataclass(frozen=True)
class FromAutoevals(_JudgedCheck):
    """A check that takes its score from a scorer of the autoevals library, or from one that acts alike.

    It calls `scorer(output, expected)` and reads `score` from the result. The verdict is an error if the
    scorer raises, reports an `error` or gives no score from 0 to 1. Set `judged=True` if the scorer asks
    a model: it then counts in `planned_calls`, and a `Calibration` can name it.

    >>> from types import SimpleNamespace
    >>> def scorer(output, expected):  # stands in for a scorer such as autoevals.ExactMatch()
    ...     return SimpleNamespace(score=float(output == expected))
    >>> check = FromAutoevals(scorer, threshold=1.0, tolerance=0.0, name="exact_match")
    >>> check(EvaluatorInputs("refund", expected="refund")).status
    'pass'
    """

    NOT_IDENTITY: ClassVar[tuple[str, ...]] = (*BuiltInCheck.NOT_IDENTITY, "judged")

    scorer: Callable[..., Any]
    threshold: float
    tolerance: float
    name: str = "autoevals"
    judged: bool | None = None
    accepts: frozenset[OutputKind] = TEXT_ONLY

    @property
    def KIND(self) -> str:
        """Either "judged" or "deterministic", according to `judged`."""
        return "judged" if self.judged else "deterministic"

    def _score(self, inputs: EvaluatorInputs) -> Verdict:
        result = self.scorer(inputs.output, inputs.expected)
        if (error := getattr(result, "error", None)) or result.score is None:
            return self._error(f"the scorer gave no score: {error}" if error else "the scorer gave no score")
        return self._graded(result.score, "scored by autoevals", getattr(result, "metadata", None))


def _require_reason(field: str, reason: object) -> None:
    require_text(field, reason.strip() if isinstance(reason, str) else reason)


def _require_consistent(reply: object, score: float, threshold: float) -> None:
    """Fail if the judge's own pass or fail agrees with neither the threshold nor the midpoint."""
    passed = getattr(reply, "passed", None)
    if isinstance(passed, bool) and passed not in (meets(score, threshold), meets(score, 0.5)):
        raise ValueError(f"its score of {score:g} contradicts its own {'pass' if passed else 'fail'}")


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
    parts = output if isinstance(output, Sequence) else ()
    turns = [f"{turn.role}: {turn.content}" for turn in parts if isinstance(turn, Message)]
    return "\n".join(turns) if turns else canonical_json(output)
