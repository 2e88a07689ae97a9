"""One check's result in words, built from its numbers."""

from digline.core.comparison.compare import AssertionDelta
from digline.core.document.parts import ConfigValue
from digline.core.identity import canonical_json
from digline.core.limits import meets
from digline.core.verdicts import Verdict
from digline.core.wording import Phrase, say, say_n


def attempts(verdict: Verdict) -> list[bool]:
    """Whether each sample passed."""
    return [meets(sample, verdict.threshold) for sample in verdict.score.samples]


def is_unstable(verdict: Verdict | None) -> bool:
    return verdict is not None and len(set(attempts(verdict))) > 1


def is_graded(verdict: Verdict) -> bool:
    """Whether the score says more than passed or failed."""
    score = verdict.score
    return score.score is not None and not set(score.samples or [score.score]) <= {0, 1}


def result(verdict: Verdict | None) -> Phrase:
    if verdict is None:
        return say("not checked")
    if verdict.errored:
        return say("could not be judged")
    if tries := attempts(verdict):
        return say_n(
            "passed {n} of {total} attempts", "passed {n} of {total} attempts", sum(tries), total=len(tries)
        )
    return say("passed") if verdict.passed else say("failed")


def remark(delta: AssertionDelta) -> Phrase | None:
    """Why a move counts as it does, where the two results do not show it."""
    if delta.denominator_moved:
        return say("counted on other cases, so not compared")
    if delta.excused and delta.baseline:
        return say("would fail at the approved pass mark, {mark}", mark=float(delta.baseline.threshold))
    if delta.within_noise:
        return say("within the usual variation")
    if delta.outcome == "unchanged" and delta.delta:
        return say("within the allowed margin")
    if delta.canary:
        return say("sentinel case: any move counts")
    return None


def setting_value(value: ConfigValue) -> Phrase | str:
    """As it was written. A temperature is not a score."""
    if value is None:
        return say("not set")
    return value if isinstance(value, str) else canonical_json(value)
