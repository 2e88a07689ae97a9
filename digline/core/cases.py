"""A question put to the target, and the target's answer."""

from collections.abc import Mapping, Sequence, Sized
from dataclasses import dataclass, field
from typing import Any, Literal

from digline.core.outputs import Output
from digline.core.phrases import say
from digline.core.usage import Usage
from digline.core.validation import invalid, is_number, require_choice, require_text

Label = Literal["positive", "negative"]


@dataclass(frozen=True, slots=True)
class Calibration:
    """A fixed answer of known quality, which the judge of `check` must score from `low` to `high`."""

    output: Output
    check: str
    low: float
    high: float
    input: str | None = None

    def __post_init__(self) -> None:
        require_text("Calibration.check", self.check)
        if not (is_number(self.low) and is_number(self.high) and 0 < self.low <= self.high < 1):
            fix = say("Keep low and high in order, and strictly between 0 and 1.")
            raise invalid("Calibration", (self.low, self.high), fix)


@dataclass(frozen=True, slots=True)
class Case:
    id: str
    vars: Mapping[str, Any] = field(default_factory=dict)
    expected: Any = None
    context: Sequence[str] = ()
    metadata: Mapping[str, Any] = field(default_factory=dict)
    suspended: str | None = None
    label: Label | None = None
    group: str | None = None
    canary: bool = False
    calibration: Calibration | None = None

    def __post_init__(self) -> None:
        require_text("Case.id", self.id)
        where = f"Case({self.id!r})"
        if isinstance(self.expected, Sized) and not len(self.expected):
            fix = say("Give it a value, or leave it out.")
            raise invalid(f"{where}.expected", self.expected, fix)
        if isinstance(self.context, str):
            raise invalid(f"{where}.context", self.context, say("Give a list of texts."))
        if self.suspended is not None:
            require_text(f"{where}.suspended", self.suspended)
        if self.label is not None:
            require_choice(f"{where}.label", self.label, ("positive", "negative"))
        if self.group is not None:
            require_text(f"{where}.group", self.group)
        if self.canary and self.calibration:
            raise invalid(f"{where}.canary", True, say("A case is a canary or a calibration, not both."))
        if self.group and not self.ordinary:
            fix = say("A canary or a calibration is counted in no group.")
            raise invalid(f"{where}.group", self.group, fix)

    @property
    def ordinary(self) -> bool:
        """Whether the case measures the application, and not the model or the judge behind it."""
        return not self.canary and self.calibration is None


@dataclass(frozen=True, slots=True)
class Response:
    output: Output
    input: str | None = None
    cost_usd: float | None = None
    latency_ms: float | None = None
    usage: Usage | None = None
    metadata: Mapping[str, Any] = field(default_factory=dict)
