"""What a check concluded about one answer."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Literal

from digline.core.ceilings import require_shallow
from digline.core.limits import at_precision, meets
from digline.core.phrases import say
from digline.core.refusals import Refusal
from digline.core.validation import invalid, is_number, require_amount, require_positive, require_text

Status = Literal["pass", "fail", "error"]

# Metadata keys on a verdict that was turned into an error because it was not the one asked for.
MISNAMED = "misnamed"
UNRECONCILED = "unreconciled"

_NESTS = frozenset({dict, list})


@dataclass(frozen=True, slots=True)
class Score:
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
        if isinstance(self.metadata, dict) and not _NESTS.isdisjoint(map(type, self.metadata.values())):
            require_shallow(self.metadata)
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
    """`error` means that the check could not judge. It is neither a pass nor a fail, and has no score."""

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
        return self.score.name

    @property
    def passed(self) -> bool:
        return self.status == "pass"

    @property
    def errored(self) -> bool:
        return self.status == "error"

    def marked(self, marker: str) -> bool:
        return self.errored and self.score.metadata.get(marker) is True


def status_of(score: float | None, threshold: float) -> Status:
    if score is None:
        return "error"
    return "pass" if meets(score, threshold) else "fail"


def _stored(score: object) -> float:
    score = float(score) if isinstance(score, bool) else score
    if not is_number(score) or not 0 <= (rounded := at_precision(score)) <= 1:
        raise invalid("Score.score", score, say("Use a number from 0 to 1."))
    return float(rounded)
