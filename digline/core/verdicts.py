"""What a check concluded about one answer."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Literal

from digline.core.ceilings import require_shallow
from digline.core.limits import at_precision, meets
from digline.core.phrases import say
from digline.core.refusals import Refusal
from digline.core.unchecked import unchecked
from digline.core.validation import invalid, is_number, require_amount, require_positive, require_text

Status = Literal["pass", "fail", "error"]

# Metadata keys on a verdict that was turned into an error because it was not the one asked for.
MISNAMED = "misnamed"
UNRECONCILED = "unreconciled"

_NESTS = frozenset({dict, list})


@dataclass(frozen=True, slots=True)
class Score:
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
        require_text("Score.name", self.name)
        if self.score is not None:
            object.__setattr__(self, "score", _stored(self.score))
        if isinstance(self.metadata, dict):
            for value in self.metadata.values():
                if type(value) is dict or (type(value) is list and not _NESTS.isdisjoint(map(type, value))):
                    require_shallow(self.metadata)
                    break
        if self.samples or self.sample_min is not None or self.sample_max is not None:
            self._settle_range()

    def _settle_range(self) -> None:
        samples = tuple(map(_stored, self.samples))
        object.__setattr__(self, "samples", samples)
        for name, bound in (("sample_min", min), ("sample_max", max)):
            given, measured = getattr(self, name), bound(samples, default=None)
            if given is not None and _stored(given) != measured:
                raise invalid(f"Score.{name}", given, say("Leave it out: it comes from the samples."))
            object.__setattr__(self, name, measured)


@dataclass(frozen=True, slots=True)
class Verdict:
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
    _: KW_ONLY
    assertion_id: str
    floor_standard_errors: float | None = None

    def __post_init__(self) -> None:
        require_text("Verdict.assertion_id", self.assertion_id)
        if not isinstance(self.reason, str):
            raise invalid("Verdict.reason", self.reason, say("Give it some text."))
        if not self.reason.strip():
            object.__setattr__(self, "reason", "no reason was given")
        require_amount("threshold", self.threshold)
        require_amount("tolerance", self.tolerance)
        object.__setattr__(self, "threshold", at_precision(self.threshold))
        object.__setattr__(self, "tolerance", at_precision(self.tolerance))
        if self.floor_standard_errors is not None:
            require_positive("floor_standard_errors", self.floor_standard_errors)
            object.__setattr__(self, "floor_standard_errors", at_precision(self.floor_standard_errors))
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
    """The same numbers, so there is nothing to check again."""
    v, s = verdict, verdict.score
    score = new_score(name, s.score, metadata, s.samples, s.sample_min, s.sample_max, s.sample_means)
    return new_verdict(
        score, v.threshold, v.status, reason, v.tolerance, v.judged, v.assertion_id, v.floor_standard_errors
    )


new_score = unchecked(Score)
new_verdict = unchecked(Verdict)


def _stored(score: object) -> float:
    if type(score) is float and 0 <= score <= 1:
        return at_precision(score)
    score = float(score) if isinstance(score, bool) else score
    if not is_number(score) or not 0 <= (rounded := at_precision(score)) <= 1:
        raise invalid("Score.score", score, say("Use a number from 0 to 1."))
    return float(rounded)
