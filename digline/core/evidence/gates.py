"""A judgement as one of the two gates decides it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Self, get_args

from digline.core.comparison.deltas import AssertionDelta
from digline.core.comparison.headline import EXIT_WORSE, Headline, State
from digline.core.comparison.judgement import Judgement
from digline.core.evidence.findings import Evidence
from digline.core.phrases import say
from digline.core.refusals import Refusal
from digline.core.validation import require_choice

Gate = Literal["rules", "evidence"]
GATES: tuple[Gate, ...] = get_args(Gate)


@dataclass(frozen=True)
class GateResult:
    """Without `evidence`, it is the default gate's."""

    judgement: Judgement
    evidence: Evidence | None = None

    @classmethod
    def of(cls, judgement: Judgement, gate: str = "rules", false_alarms: float | None = None) -> Self:
        require_choice("gate", gate, GATES)
        if gate == "evidence":
            from digline.core.evidence.significance import weigh

            return cls(judgement, weigh(judgement, false_alarms))
        if false_alarms is not None:
            raise Refusal(
                say("Only the evidence gate has a rate of false alarms."),
                say("Choose that gate, or leave the rate out."),
            )
        return cls(judgement)

    @cached_property
    def headline(self) -> Headline:
        """Counting as worse only what the ordinary rules decide. Canaries and exit 2 are as they were."""
        headline, comparison = self.judgement.headline, self.judgement.comparison
        if not (self.evidence and self.evidence.tested and comparison):
            return headline
        worse = [delta for delta in comparison.deltas if delta.outcome == "regressed" and self.stops(delta)]
        return replace(
            headline,
            worse_cases=len({delta.case_id for delta in worse if delta.scope == "case"}),
            worse_measures=sum(delta.scope == "run" for delta in worse),
            better_cases=0,
        )

    @property
    def fell(self) -> bool:
        """Whether the test found a fall."""
        return self.evidence is not None and self.evidence.summary.fell

    @property
    def exit_code(self) -> int:
        return EXIT_WORSE if self.fell else self.headline.exit_code

    @property
    def state(self) -> State:
        return "worse" if self.fell else self.headline.state

    def stops(self, delta: AssertionDelta) -> bool:
        """Whether this verdict stops the gate by itself."""
        return self.evidence.stops(delta) if self.evidence else delta.stops_the_gate
