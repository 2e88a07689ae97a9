"""Runs of a made-up system whose true scores are known."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import numpy as np

from digline.core import Accuracy, CaseResult, Run, Score, Verdict
from digline.core.verdicts import status_of
from digline.run import Case

Change = Literal["none", "broad", "group", "collapse"]

GROUPS = ("a", "b", "c", "d")
THRESHOLD, TOLERANCE = 0.5, 0.2
_LOSS = {"broad": 0.06, "group": 0.3}  # the share of their score that the affected cases lose


@dataclass(frozen=True)
class Design:
    """`correlation` is that of the checks' noise on one answer. The larger `skill`, the rarer a failure."""

    cases: int
    samples: int
    checks: int = 1
    graded: bool = False
    correlation: float = 0.0
    skill: float = 1.5


class System:
    """Each case has its own level on each check.

    The first case passes the first check every time, and with `deterministic` so do all the others.
    """

    def __init__(self, design: Design, random: np.random.Generator, *, deterministic: bool = False) -> None:
        self._design, self._random = design, random
        self._levels = random.normal(design.skill, 1.5, (design.cases, design.checks, 1))
        self._levels[: None if deterministic else 1, 0] = 20
        self._cases = [Case(f"c{n}", label="positive", group=GROUPS[n % 4]) for n in range(design.cases)]

    def run(self, change: Change = "none", samples: int | None = None) -> Run:
        scores = self._scores(change, samples or self._design.samples).round(6).tolist()
        results = [
            CaseResult(case.id, [_verdict(check, tuple(each)) for check, each in enumerate(of_case)])
            for case, of_case in zip(self._cases, scores, strict=True)
        ]
        outcomes = [(case, result.verdicts[0]) for case, result in zip(self._cases, results, strict=True)]
        measures = Accuracy("check0", threshold=0.5, tolerance=0.05, by_group=True).expanded(GROUPS)
        aggregate = [measure(outcomes) for measure in measures]
        return Run(
            "acme", "test", "simulated", "0" * 16, "2026-01-01T00:00:00+00:00", None, results, aggregate
        )

    def _scores(self, change: Change, samples: int) -> np.ndarray:
        design, random = self._design, self._random
        shared = random.normal(size=(design.cases, 1, samples)) * design.correlation**0.5
        noise = (
            shared
            + random.normal(size=(design.cases, design.checks, samples)) * (1 - design.correlation) ** 0.5
        )
        if design.graded:
            scores = 1 / (1 + np.exp(-self._levels - noise / 2))
        else:
            scores = (self._levels + noise > 0).astype(float)
        if change == "collapse":
            scores[0, 0] = 0
        elif change != "none":
            hit = scores[:: 1 if change == "broad" else len(GROUPS), 0]
            hit *= 1 - _LOSS[change] if design.graded else random.random(hit.shape) >= _LOSS[change]
        return scores


@lru_cache(maxsize=4096)
def _verdict(check: int, samples: tuple[float, ...]) -> Verdict:
    score = Score(f"check{check}", sum(samples) / len(samples), {"samples": len(samples)}, samples)
    status = status_of(score.score, THRESHOLD)
    return Verdict(score, THRESHOLD, status, "simulated", TOLERANCE, assertion_id=f"{check:016x}")
