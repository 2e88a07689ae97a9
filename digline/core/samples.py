"""Folding several verdicts of one check into one."""

from collections.abc import Sequence
from math import fsum
from typing import Any

from msgspec.structs import replace

from digline.core.identity import canonical
from digline.core.limits import meets
from digline.core.validation import is_number
from digline.core.verdicts import MISNAMED, UNRECONCILED, Score, Verdict, status_of


def fold(verdicts: Sequence[Verdict], min_agreement: float) -> Verdict:
    """The mean of the scored samples, or an error when too few of them agree to trust it."""
    first = verdicts[0]
    if len(verdicts) == 1:
        return first
    scores = tuple([v.score.score for v in verdicts if v.score.score is not None])
    scored = verdicts
    if len(scores) < len(verdicts):
        # A verdict that was not the check's own is a fault in the check, and cannot be outvoted.
        if faulty := [v for v in verdicts if v.marked(MISNAMED) or v.marked(UNRECONCILED)]:
            return faulty[0]
        if not scores:
            return replace(first, score=Score(first.name))
        scored = [verdict for verdict in verdicts if not verdict.errored]

    passes = [verdict.status for verdict in scored].count("pass")
    majority = max(passes, len(scored) - passes)
    measured = {
        "samples": len(verdicts),
        "agreement": majority / len(verdicts),
        "errored_samples": len(verdicts) - len(scored),
        "scores": scores,
    }
    if not meets(majority / len(verdicts), min_agreement):
        reason = f"only {majority} of {len(verdicts)} samples agree, too few to trust"
        return replace(
            first, score=Score(first.name, None, canonical(measured)), status="error", reason=reason
        )

    metadata = _shared_metadata(scored) | measured | {"spread": max(scores) - (least := min(scores))}
    score = Score(
        first.name,
        _mean(scores),
        canonical(metadata),
        samples=scores,
        sample_means=any(verdict.score.samples for verdict in scored),
    )
    lowest = scored[scores.index(least)]
    return replace(first, score=score, status=status_of(score.score, first.threshold), reason=lowest.reason)


def _shared_metadata(verdicts: Sequence[Verdict]) -> dict[str, Any]:
    shared: dict[str, Any] = {}
    for key in verdicts[0].score.metadata:
        values = [v.score.metadata[key] for v in verdicts if key in v.score.metadata]
        if len(values) < len(verdicts):
            continue
        if all(map(is_number, values)):
            shared[key] = _mean(values)
            if key == "cost_usd":
                spent = fsum(values)
        elif all(value == values[0] for value in values):
            shared[key] = values[0]
    if is_number(shared.get("cost_usd")):
        shared["total_cost_usd"] = spent
    return shared


def _mean(values: Sequence[float]) -> float:
    return fsum(values) / len(values)


def despite_split_vote(verdict: Verdict) -> Verdict:
    """The mean of the votes, where too few agreed. To the evidence gate that is noise, and no error."""
    metadata = verdict.score.metadata
    if not ("agreement" in metadata and verdict.errored and (votes := metadata.get("scores"))):
        return verdict
    score = Score(verdict.name, _mean(votes), metadata, tuple(votes))
    return replace(verdict, score=score, status=status_of(score.score, verdict.threshold))
