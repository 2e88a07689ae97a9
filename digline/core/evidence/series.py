"""The samples of two runs, side by side, check by check."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, chain
from math import fsum

from digline.core.comparison.deltas import AssertionDelta, Comparison
from digline.core.limits import at_precision

Samples = tuple[float, ...]


@dataclass
class Series:
    """One check on the ordinary cases that both runs scored. A lone score is one sample."""

    name: str
    assertion_id: str
    deltas: list[AssertionDelta] = field(default_factory=list)
    before: list[Samples] = field(default_factory=list)
    after: list[Samples] = field(default_factory=list)
    unpaired: list[AssertionDelta] = field(default_factory=list)

    @property
    def noisy(self) -> bool:
        return any(min(samples) != max(samples) for samples in chain(self.before, self.after))

    @property
    def fewest_samples(self) -> int:
        return min(map(len, chain(self.before, self.after)))

    @cached_property
    def counted(self) -> list[tuple[int, int]]:
        """The cases scored and passed in the baseline and in the run: what an aggregate over it counts."""
        deltas = self.deltas + self.unpaired
        sides = (
            [d.baseline.status for d in deltas if d.baseline],
            [d.current.status for d in deltas if d.current],
        )
        return [(len(side) - side.count("error"), side.count("pass")) for side in sides]

    @property
    def same_cases(self) -> bool:
        return all(scored == len(self.deltas) for scored, _ in self.counted)

    def collapsed(self) -> tuple[str, ...]:
        """The cases that passed every attempt and now pass none, by the approved pass mark."""
        return tuple(
            delta.case_id
            for delta, before, after in zip(self.deltas, self.before, self.after, strict=True)
            if delta.baseline and max(after) < delta.baseline.threshold <= min(before)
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
    """One series for each check, in the order of their identities, which a projection keeps."""
    found: dict[tuple[str, int], Series] = {}
    last_case, last_identity, occurrence = "", "", 0
    for delta in comparison.deltas:
        before, after = delta.baseline, delta.current
        if (verdict := after or before) is None or delta.scope != "case" or delta.canary or delta.calibration:
            continue
        # Two listings of one check come one after the other.
        identity = verdict.assertion_id
        occurrence = occurrence + 1 if identity == last_identity and delta.case_id == last_case else 0
        last_case, last_identity = delta.case_id, identity
        if (series := found.get((identity, occurrence))) is None:
            series = found[identity, occurrence] = Series(verdict.name, identity)
        if before and after and before.score.score is not None and after.score.score is not None:
            series.deltas.append(delta)
            series.before.append(before.score.samples or (before.score.score,))
            series.after.append(after.score.samples or (after.score.score,))
        else:
            series.unpaired.append(delta)
    return [found[key] for key in sorted(found) if found[key].deltas]
