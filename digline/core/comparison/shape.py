"""How often each judge answers exactly 0 or 1. A judge that drifts to the extremes stops grading."""

from collections import Counter
from dataclasses import dataclass

from digline.core.document.run import Run
from digline.core.validation import is_number


@dataclass(frozen=True, slots=True)
class ShapeSide:
    """How many of a check's scores in one run are exactly 0 or 1.

    `sample_means` and `single_claim` count verdicts that were left out of `scores`.
    """

    scores: int = 0
    extremes: int = 0
    sample_means: int = 0
    single_claim: int = 0
    claims_unrecorded: int = 0


@dataclass(frozen=True, slots=True)
class Shape:
    check: str
    assertion_id: str
    run: ShapeSide
    reference: ShapeSide | None


def shapes(run: Run, baseline: Run) -> list[Shape]:
    before = _sides(baseline)
    return [Shape(*check, side, before.get(check)) for check, side in sorted(_sides(run).items())]


def _sides(run: Run) -> dict[tuple[str, str], ShapeSide]:
    tallies: dict[tuple[str, str], Counter[str]] = {}
    for verdict in (v for case in run.results if case.ordinary for v in case.verdicts if v.judged):
        tally = tallies.setdefault((verdict.name, verdict.assertion_id), Counter())
        score, claims = verdict.score, verdict.score.metadata.get("claims_total")
        if score.score is None:
            continue
        if score.sample_means:
            tally["sample_means"] += 1
        elif is_number(claims) and claims < 2:  # one claim can only score 0 or 1
            tally["single_claim"] += 1
        else:
            raw = score.samples or (score.score,)
            tally["scores"] += len(raw)
            tally["extremes"] += sum(value in (0, 1) for value in raw)
            tally["claims_unrecorded"] += bool(score.samples) and claims is not None
    return {check: ShapeSide(**tally) for check, tally in tallies.items()}
