"""Where the marks of a trend chart go, as percentages of its width and height."""

from collections.abc import Sequence
from typing import Any, NamedTuple

_LEFT, _RIGHT, _TOP, _BOTTOM = 2, 98, 6, 94


class Point(NamedTuple):
    """`share` is None where nothing was measured. `mark` is the threshold, drawn from `x0` to `x1`."""

    run: Any
    share: float | None
    mark: float | None
    x: float
    x0: float
    x1: float


class TrendSeries(NamedTuple):
    """One overall measure, or with the scope `case`, the mean of one check."""

    name: str
    scope: str
    values: list[tuple[Any, float | None, float | None]]


def measure_series(runs: Sequence[Any]) -> list[TrendSeries]:
    """From runs with their `measures`, newest first: a series for each measure that the newest one has."""
    found = [{measure.assertion_id: measure for measure in run.measures} for run in runs]
    series = []
    for identity, newest in (found[0] if found else {}).items():
        values = [
            (run, each[identity].score, each[identity].threshold) if identity in each else (run, None, None)
            for run, each in zip(runs, found, strict=True)
        ]
        series.append(TrendSeries(newest.name, newest.scope, values[::-1]))
    return sorted(series, key=lambda each: each.scope != "run")


def trend_points(series: Sequence[tuple[Any, float | None, float | None]]) -> list[Point]:
    """From (run, share, threshold), oldest first."""
    step = (_RIGHT - _LEFT) / max(1, len(series) - 1)
    places = [round(_LEFT + index * step, 2) for index in range(len(series))]
    return [
        Point(*values, x, round(max(0, x - step / 2), 2), round(min(100, x + step / 2), 2))
        for values, x in zip(series, places, strict=True)
    ]


def height_of(share: float) -> float:
    """The scale always runs from zero to one, so that a small move looks small."""
    return round(_BOTTOM - min(share, 1) * (_BOTTOM - _TOP), 2)
