"""What a check concluded about one answer."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal

from msgspec import Struct, field
from msgspec.structs import force_setattr, replace

from digline.core.ceilings import require_shallow
from digline.core.limits import are_stored_scores, at_precision, meets
from digline.core.phrases import say
from digline.core.refusals import Refusal
from digline.core.validation import invalid, is_number, require_amount, require_positive, require_text

Status = Literal["pass", "fail", "error"]

# Metadata keys on a verdict that was turned into an error because it was not the one asked for.
MISNAMED = "misnamed"
UNRECONCILED = "unreconciled"
# The metadata key for the scores of answers after the declared samples. One that was not judged is None.
LATER_SCORES = "later_scores"
# On a case's first verdict: the numbers of its group and label, and how many of its calls had to be repeated.
GROUPS, RETRIED = "in_groups", "retried"
# On a verdict whose samples are a judge's opinions of one answer, and not several answers.
JUDGEMENTS = "judgements"

_NESTS, _NO_RANGE = frozenset({dict, list}), (None,)


# A run has many thousands of scores and verdicts, and msgspec builds them several times faster than a frozen
# dataclass does. `dataclasses` is told their fields too, so that a check can use its `replace` on one.
with_fields = dataclass(init=False, repr=False, eq=False, match_args=False)


@with_fields
class Score(Struct, frozen=True):
    """What a check measured: its name, a score from 0 to 1, and any details in `metadata`.

    `score` is rounded to six places, and is None when the check could not judge. When there were several
    samples, `samples` holds their scores, and `sample_min` and `sample_max` are filled in from them.
    `sample_means` says that each of those is itself a mean, as with `Repeated` in a sampled suite.
    """

    name: str
    score: float | None = None
    metadata: Mapping[str, Any] = field(default_factory=dict)
    samples: tuple[float, ...] = ()
    sample_min: float | None = None
    sample_max: float | None = None
    sample_means: bool = False

    def __post_init__(self) -> None:
        if type(self.name) is not str or not self.name.isidentifier():  # most names need no more
            require_text("Score.name", self.name)
        score, samples = self.score, self.samples
        # Most were stored before, and need no rounding. A zero may have a sign.
        if not (type(samples) is tuple and score and all(samples) and are_stored_scores((score, *samples))):
            force_setattr(self, "score", None if score is None else _stored(score))
            force_setattr(self, "samples", samples := tuple(map(_stored, samples or ())))
        if isinstance(self.metadata, dict):
            for value in self.metadata.values():
                if type(value) in _NESTS and (type(value) is dict or not _NESTS.isdisjoint(map(type, value))):
                    require_shallow(self.metadata)
                    break
        ordered = sorted(samples) or _NO_RANGE
        if self.sample_min != ordered[0] or self.sample_max != ordered[-1]:
            self._set_range(ordered[0], ordered[-1])

    def _set_range(self, low: float | None, high: float | None) -> None:
        for name, measured in (("sample_min", low), ("sample_max", high)):
            if (given := getattr(self, name)) is not None and _stored(given) != measured:
                raise invalid(f"Score.{name}", given, say("Leave it out: it comes from the samples."))
            force_setattr(self, name, measured)


@with_fields
class _Keywords(Struct, frozen=True, kw_only=True):
    assertion_id: str
    floor_standard_errors: float | None = None


@with_fields
class Verdict(_Keywords, frozen=True):
    """What a check concluded about one answer, or an aggregate about a run.

    `status` is "pass" if the score meets `threshold`, and "fail" if it does not. It is "error" if the check
    could not judge: that is neither a pass nor a fail, and has no score. The number is in `score.score`.
    `judged` says that it is a model's opinion, and `assertion_id` is the check's identity.

    In your own check, build one with the helpers of `AssertionBase`.
    """

    score: Score
    threshold: float
    status: Status
    reason: str
    tolerance: float = 0.0
    judged: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.reason, str):
            raise invalid("Verdict.reason", self.reason, say("Give it some text."))
        if not self.reason.strip():
            force_setattr(self, "reason", "no reason was given")
        given = self.threshold, self.tolerance, self.floor_standard_errors
        try:
            limits = _limits(self.assertion_id, *given)
        except TypeError:  # a list, say, which the cache cannot take and the checks will name
            limits = _limits.__wrapped__(self.assertion_id, *given)
        if limits is not None:
            for name, limit in zip(("threshold", "tolerance", "floor_standard_errors"), limits, strict=True):
                force_setattr(self, name, limit)
        if self.status != (right := status_of(self.score.score, self.threshold)):
            raise Refusal(
                say("The status {status} contradicts the score and the threshold.", status=self.status),
                say("With these numbers the status is {status}.", status=right),
            )

    @property
    def name(self) -> str:
        """The name of the check or the aggregate that gave this verdict."""
        return self.score.name

    @property
    def passed(self) -> bool:
        """Whether the status is "pass". It is false for an error as well as for a failure."""
        return self.status == "pass"

    @property
    def errored(self) -> bool:
        """Whether the check could not judge."""
        return self.status == "error"

    def marked(self, marker: str) -> bool:
        """Whether this is an error with that flag, "misnamed" or "unreconciled", set in its metadata."""
        return self.errored and self.score.metadata.get(marker) is True


def status_of(score: float | None, threshold: float) -> Status:
    if score is None:
        return "error"
    return "pass" if meets(score, threshold) else "fail"


def restated(verdict: Verdict, *, name: str, reason: str, metadata: Mapping[str, Any]) -> Verdict:
    """The same numbers under other words."""
    return replace(verdict, score=replace(verdict.score, name=name, metadata=metadata), reason=reason)


@lru_cache(1024, typed=True)  # all the verdicts of one check have the same
def _limits(
    identity: str, threshold: float, tolerance: float, floor: float | None
) -> tuple[float, float, float | None] | None:
    """Checks a verdict's limits. Returns them rounded, or None if that changes nothing."""
    require_text("Verdict.assertion_id", identity)
    require_amount("threshold", threshold)
    require_amount("tolerance", tolerance)
    if floor is not None:
        require_positive("floor_standard_errors", floor)
    rounded = at_precision(threshold), at_precision(tolerance), floor and at_precision(floor)
    return None if rounded == (threshold, tolerance, floor) else rounded


def _stored(score: object) -> float:
    if type(score) is float and 0 <= score <= 1:
        return at_precision(score)
    score = float(score) if isinstance(score, bool) else score
    if not is_number(score) or not 0 <= (rounded := at_precision(score)) <= 1:
        raise invalid("Score.score", score, say("Use a number from 0 to 1."))
    return float(rounded)
