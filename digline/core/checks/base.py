"""What every check shares: an identity, and ways to build its verdict."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar

from digline.core.identity import canonical, digest, identity_data
from digline.core.outputs import EvaluatorInputs, OutputKind, output_kind
from digline.core.refusals import describe
from digline.core.validation import as_ratio, require_amount, require_positive, require_text
from digline.core.verdicts import MISNAMED, UNRECONCILED, Score, Verdict, status_of


class OverLimit(Exception):
    """An answer that would take too much to judge. The verdict is an error."""


class AssertionBase:
    """Derive a frozen dataclass from this, with the four fields below and a `__call__`."""

    NOT_IDENTITY: ClassVar[tuple[str, ...]] = ("threshold", "tolerance", "floor_standard_errors")

    name: str
    threshold: float
    tolerance: float
    accepts: frozenset[OutputKind]

    def __call__(self, inputs: EvaluatorInputs) -> Verdict:
        raise NotImplementedError

    @cached_property
    def identity(self) -> str:
        """Pairs this check's verdicts across runs. Moving a limit does not change it."""
        return digest(identity_data(self, leaving_out=self.NOT_IDENTITY))

    def _accept(self, output: object) -> Verdict | None:
        """An error verdict if this check cannot read that kind of output."""
        if (kind := output_kind(output)) in self.accepts:
            return None
        wanted = " or ".join(sorted(self.accepts))
        return self._error(f"the answer is {kind or type(output).__name__}, and this check reads {wanted}")

    def _binary(self, ok: bool, reason: str, metadata: Mapping[str, Any] | None = None) -> Verdict:
        return self._graded(1.0 if ok else 0.0, reason, metadata)

    def _graded(self, value: float, reason: str, metadata: Mapping[str, Any] | None = None) -> Verdict:
        return _verdict(self, value, reason, metadata)

    def _error(self, reason: str) -> Verdict:
        return _verdict(self, None, reason, None)


@dataclass(frozen=True)
class BuiltInCheck(AssertionBase):
    """Validates its limits and the kind of the answer, so that a subclass only scores."""

    floor_standard_errors: float | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        self._validate()
        for limit in ("threshold", "tolerance"):
            if isinstance(written := getattr(self, limit), str):
                object.__setattr__(self, limit, as_ratio(f"{type(self).__name__}.{limit}", written))
        validate_limits(self)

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
        """A check has few of these, since no reason quotes the answer. All the cases share them."""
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
