"""What every check shares: an identity, and ways to build its verdict."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar

from digline.core.identity import canonical, digest, identity_data
from digline.core.outputs import EvaluatorInputs, OutputKind, output_kind
from digline.core.phrases import say
from digline.core.refusals import describe
from digline.core.validation import as_ratio, invalid, require_amount, require_positive, require_text
from digline.core.verdicts import MISNAMED, UNRECONCILED, Score, Verdict, status_of


class OverLimit(Exception):
    """An answer that would take too much to judge. The verdict is an error."""


class AssertionBase:
    """The base class of every check. Derive a frozen dataclass from it to write your own.

    A check scores one answer from 0 to 1. It has these fields, and a `__call__` that returns a verdict:

    - `name`: what reports call it.
    - `threshold`: the lowest score that passes. Built-in checks also take a fraction such as "2/3".
    - `tolerance`: how far the score may move from the baseline's and count as unchanged. A move from
      pass to fail is a regression whatever the tolerance.
    - `accepts`: the kinds of answer that it reads, such as `TEXT_ONLY`. Any other kind is an error.

    Build the verdict with `_binary`, `_graded` or `_error`. Set the class variable `KIND = "judged"` if the
    score is a model's opinion. In a run, a check that raises gets an error verdict.

    >>> from dataclasses import dataclass
    >>> @dataclass(frozen=True)
    ... class FewSentences(AssertionBase):
    ...     most: int
    ...     name: str = "few_sentences"
    ...     threshold: float = 1.0
    ...     tolerance: float = 0.0
    ...     accepts: frozenset = TEXT_ONLY
    ...
    ...     def __call__(self, inputs):
    ...         if (wrong_kind := self._accept(inputs.output)) is not None:
    ...             return wrong_kind
    ...         count = inputs.output.count(".")
    ...         return self._binary(count <= self.most, f"{count} sentences")
    >>> FewSentences(most=1)(EvaluatorInputs("Your card is blocked. Call us.")).status
    'fail'
    """

    NOT_IDENTITY: ClassVar[tuple[str, ...]] = ("threshold", "tolerance", "floor_standard_errors")

    name: str
    threshold: float
    tolerance: float
    accepts: frozenset[OutputKind]

    def __call__(self, inputs: EvaluatorInputs) -> Verdict:
        """Judge one answer and return the verdict. Write this in your own check."""
        raise NotImplementedError

    @cached_property
    def identity(self) -> str:
        """The digest that pairs this check's verdicts across runs, stored as their `assertion_id`.

        It covers the class name and every field but `threshold`, `tolerance` and `floor_standard_errors`.
        Changing any other field makes a new check, with no history.
        """
        return digest(identity_data(self, leaving_out=self.NOT_IDENTITY))

    def _accept(self, output: object) -> Verdict | None:
        """Return an error verdict if the answer is not of a kind in `accepts`, and otherwise None."""
        if (kind := output_kind(output)) in self.accepts:
            return None
        wanted = " or ".join(sorted(self.accepts))
        return self._error(f"the answer is {kind or type(output).__name__}, and this check reads {wanted}")

    def _binary(self, ok: bool, reason: str, metadata: Mapping[str, Any] | None = None) -> Verdict:
        """Build a verdict that scores 1 if `ok`, and otherwise 0. The rest is as for `_graded`."""
        return self._graded(1.0 if ok else 0.0, reason, metadata)

    def _graded(self, value: float, reason: str, metadata: Mapping[str, Any] | None = None) -> Verdict:
        """Build a verdict from a score of 0 to 1, which passes if it meets the threshold.

        A score outside that range raises `Refusal`. `reason` and `metadata` are stored in the run and in
        a baseline made from it, so avoid quoting the answer.
        """
        return _verdict(self, value, reason, metadata)

    def _error(self, reason: str) -> Verdict:
        """Build an error verdict, for an answer that the check cannot judge. It has no score."""
        return _verdict(self, None, reason, None)


@dataclass(frozen=True)
class BuiltInCheck(AssertionBase):
    """The built-in checks' base. It validates limits and the answer's kind, so a subclass only scores."""

    floor_standard_errors: float | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        self._validate()
        for limit in ("threshold", "tolerance"):
            if isinstance(written := getattr(self, limit), str):
                object.__setattr__(self, limit, as_ratio(f"{type(self).__name__}.{limit}", written))
        validate_limits(self)
        if not self.threshold and self.tolerance >= 1:
            fix = say("With a threshold of 0 too, the check cannot fail.")
            raise invalid(f"{type(self).__name__}.tolerance", self.tolerance, fix)

    def __call__(self, inputs: EvaluatorInputs) -> Verdict:
        try:
            return self._accept(inputs.output) or self._score(inputs)
        except OverLimit as error:
            return self._error(str(error))

    def _binary(self, ok: bool, reason: str, metadata: Mapping[str, Any] | None = None) -> Verdict:
        if metadata:
            return super()._binary(ok, reason, metadata)
        if (ok, reason) not in self._plain_verdicts:
            self._plain_verdicts[ok, reason] = super()._binary(ok, reason)
        return self._plain_verdicts[ok, reason]

    @cached_property
    def _plain_verdicts(self) -> dict[tuple[bool, str], Verdict]:
        """A cache of verdicts that all cases share. There are few, since no reason quotes the answer."""
        return {}

    def _validate(self) -> None:
        """Refuse fields with which the check could never pass, or never fail."""

    def _score(self, inputs: EvaluatorInputs) -> Verdict:
        raise NotImplementedError


def is_judged(check: object) -> bool:
    """Whether the score is a model's opinion."""
    return getattr(check, "KIND", None) == "judged"


def validate_limits(check: AssertionBase) -> None:
    kind = type(check).__name__
    require_text(f"{kind}.name", check.name)
    require_amount(f"{kind}.threshold", check.threshold)
    as_ratio(f"{kind}.threshold", check.threshold)
    require_amount(f"{kind}.tolerance", check.tolerance)
    if (width := getattr(check, "floor_standard_errors", None)) is not None:
        require_positive(f"{kind}.floor_standard_errors", width)


def ask(check: AssertionBase, inputs: EvaluatorInputs) -> Verdict:
    """Call a check. Whatever it does, what comes back is one verdict that is its own."""
    try:
        verdict: object = check(inputs)
    except (Exception, SystemExit) as error:
        return error_verdict(check, f"the check raised {describe(error)}")
    if not isinstance(verdict, Verdict):
        return error_verdict(check, f"the check returned {type(verdict).__name__}, not a Verdict")
    if verdict.assertion_id != check.identity:
        return error_verdict(check, "the check returned another check's verdict", UNRECONCILED)
    if verdict.name != check.name:
        return error_verdict(check, f"the check named its verdict {verdict.name!r}", MISNAMED)
    return verdict


def error_verdict(check: AssertionBase, reason: str, marker: str | None = None) -> Verdict:
    return _verdict(check, None, reason, {marker: True} if marker else None)


def _verdict(
    check: AssertionBase, value: float | None, reason: str, metadata: Mapping[str, Any] | None
) -> Verdict:
    score = Score(check.name, value, canonical(metadata) if metadata else {})
    return Verdict(
        score,
        check.threshold,
        status_of(score.score, check.threshold),
        reason,
        check.tolerance,
        is_judged(check),
        assertion_id=check.identity,
        floor_standard_errors=getattr(check, "floor_standard_errors", None),
    )
