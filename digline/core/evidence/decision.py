"""A judgement as one of the two gates decides it."""

from dataclasses import dataclass

from digline.core.comparison.compare import AssertionDelta
from digline.core.comparison.headline import Headline, State
from digline.core.comparison.judgement import Judgement


@dataclass(frozen=True, slots=True)
class Decision:
    judgement: Judgement

    @property
    def headline(self) -> Headline:
        return self.judgement.headline

    @property
    def exit_code(self) -> int:
        return self.headline.exit_code

    @property
    def state(self) -> State:
        return self.headline.state

    def stops(self, delta: AssertionDelta) -> bool:
        return delta.stops_the_gate
