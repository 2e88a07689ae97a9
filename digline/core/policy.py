"""The owner's choices about how a suite is judged."""

from dataclasses import asdict, dataclass, replace
from typing import Literal, get_args

from digline.core.phrases import say
from digline.core.refusals import Refusal
from digline.core.validation import invalid, is_number, require_choice

Gate = Literal["rules", "evidence"]
GATES: tuple[Gate, ...] = get_args(Gate)
FALSE_ALARMS, MAY_LOSE = 0.05, 0.1
_LOWEST_RATE, _HIGHEST_RATE = 0.000001, 0.5


def as_rate(false_alarms: float | None) -> float:
    if false_alarms is None:
        return FALSE_ALARMS
    if not is_number(false_alarms) or not _LOWEST_RATE <= false_alarms <= _HIGHEST_RATE:
        raise invalid("false_alarms", false_alarms, say("Use a share from 0.000001 to 0.5, such as 0.05."))
    return false_alarms


@dataclass(frozen=True, slots=True)
class Policy:
    """`may_lose` is the share of the baseline's cases that a run may leave untried."""

    gate: Gate = "rules"
    false_alarms: float = FALSE_ALARMS
    may_lose: float = MAY_LOSE

    def __post_init__(self) -> None:
        require_choice("gate", self.gate, GATES)
        as_rate(self.false_alarms)
        if not is_number(self.may_lose) or not 0 <= self.may_lose <= 1:
            raise invalid("may_lose", self.may_lose, say("Use a share from 0 to 1, such as 0.1."))

    def differences(self, other: "Policy") -> tuple[str, ...]:
        return tuple(name for name, value in asdict(self).items() if value != getattr(other, name))


@dataclass(frozen=True, slots=True)
class Overrides:
    """What one call asks for in place of the policy. None leaves a choice to the owner."""

    gate: str | None = None
    false_alarms: float | None = None
    may_lose: float | None = None

    def applied_to(self, policy: Policy) -> Policy:
        return replace(policy, **{name: value for name, value in asdict(self).items() if value is not None})

    def for_one_call(self, policy: Policy) -> Policy:
        """A rate that could change nothing is a slip, and is refused."""
        if (chosen := self.applied_to(policy)).gate != "evidence" and self.false_alarms is not None:
            raise Refusal(
                say("Only the evidence gate has a rate of false alarms."),
                say("Choose that gate, or leave the rate out."),
            )
        return chosen


DEFAULT_POLICY, NO_OVERRIDES = Policy(), Overrides()
