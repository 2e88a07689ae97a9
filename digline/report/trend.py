"""Where the dots of a trend chart go, as percentages of its width and height."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from digline.core.comparison.headline import Headline

_LEFT, _RIGHT, _TOP, _BOTTOM = 15, 97, 16, 96


class Summarised(Protocol):
    @property
    def headline(self) -> Headline: ...


@dataclass(frozen=True, slots=True)
class Point:
    run: Summarised
    share: float
    x: float
    y: float


def trend_points(runs: Sequence[Summarised]) -> list[Point]:
    """Oldest first. The scale always starts at zero, so that a small move looks small."""
    step = (_RIGHT - _LEFT) / max(1, len(runs) - 1)
    return [
        Point(run, share, round(_LEFT + index * step, 2), _height(share))
        for index, run in enumerate(runs)
        if (share := run.headline.pass_rate) is not None
    ]


def _height(share: float) -> float:
    return round(_BOTTOM - share * (_BOTTOM - _TOP), 2)


TREND_RULES = [(share, _height(share)) for share in (0.0, 0.5, 1.0)]
