"""The samples of two runs, side by side, check by check."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import accumulate
from math import fsum

from digline.core.comparison.compare import AssertionDelta, Comparison
from digline.core.limits import at_precision, meets

Samples = tuple[float, ...]


@dataclass(slots=True)
class Series:
    """One check on the ordinary cases that both runs scored. A lone score is one sample."""

    name: str
    assertion_id: str
    deltas: list[AssertionDelta] = field(default_factory=list)
    samples: list[tuple[Samples, Samples]] = field(default_factory=list)  # before, and after
    # How many cases each run scored and how many passed, paired or not: what its aggregates counted.
    scored: list[int] = field(default_factory=lambda: [0, 0])
    passed: list[int] = field(default_factory=lambda: [0, 0])

    @property
    def noisy(self) -> bool:
        return any(min(side) != max(side) for pair in self.samples for side in pair)

    @property
    def same_cases(self) -> bool:
        return self.scored == [len(self.samples)] * 2

    def collapsed(self) -> tuple[str, ...]:
        """The cases that passed every attempt and now pass none, by the approved pass mark."""
        return tuple(
            delta.case_id
            for delta, (before, after) in zip(self.deltas, self.samples, strict=True)
            if max(after) < min(before)
            and delta.baseline
            and meets(min(before), delta.baseline.threshold)
            and not meets(max(after), delta.baseline.threshold)
        )

    def carriers(self, *, worst_only: bool) -> tuple[str, ...]:
        """The hardest hit cases, as many as make up more than half of the fall, and any that tie."""
        moves = sorted((delta.delta or 0.0, delta.case_id) for delta in self.deltas)
        half = 0.0 if worst_only else fsum(move for move, _ in moves) / 2
        sums = accumulate(move for move, _ in moves)
        last = next(
            (move for (move, _), total in zip(moves, sums, strict=True) if at_precision(total - half) < 0),
            0.0,
        )
        return tuple(case_id for move, case_id in moves if move <= last and move < 0)


def series_of(comparison: Comparison) -> list[Series]:
    """In the order of the checks' identities, which a projection keeps."""
    found: dict[tuple[str, int], Series] = {}
    seen: Counter[tuple[str, str]] = Counter()
    for delta in comparison.deltas:
        verdict = delta.current or delta.baseline
        if verdict is None or delta.scope != "case" or delta.canary or delta.calibration:
            continue
        place = delta.case_id, verdict.assertion_id
        key = verdict.assertion_id, seen[place]
        seen[place] += 1
        if (series := found.get(key)) is None:
            series = found[key] = Series(verdict.name, verdict.assertion_id)
        sides = []
        for index, side in enumerate((delta.baseline, delta.current)):
            if side is not None and side.score.score is not None:
                series.scored[index] += 1
                series.passed[index] += side.passed
                sides.append(side.score.samples or (side.score.score,))
        if len(sides) == 2:
            series.deltas.append(delta)
            series.samples.append((sides[0], sides[1]))
    return [found[key] for key in sorted(found) if found[key].samples]
