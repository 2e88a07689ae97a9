"""One check's result in words, built from its numbers."""

from decimal import Decimal
from typing import NamedTuple

from digline.core.aggregates import split_grouped_name
from digline.core.answers import scores_of
from digline.core.comparison.deltas import AssertionDelta
from digline.core.document.parts import ConfigValue
from digline.core.evidence.stability import wavers
from digline.core.identity import as_text
from digline.core.limits import meets, spell_score
from digline.core.phrases import Phrase, say, say_n
from digline.core.verdicts import LATER_SCORES, Verdict


class OutcomeWording(NamedTuple):
    word: Phrase
    symbol: str


OUTCOMES = {
    "regressed": OutcomeWording(say("worse"), "worse"),
    "improved": OutcomeWording(say("better"), "better"),
    "unchanged": OutcomeWording(say("steady"), "steady"),
    "chance": OutcomeWording(say("unsteady"), "unstable"),
    "not_counted": OutcomeWording(say("not compared"), "neutral"),
    "excused": OutcomeWording(say("loosened"), "loosened"),
    "new": OutcomeWording(say("new"), "plus"),
    "missing": OutcomeWording(say("removed"), "neutral"),
    "errored": OutcomeWording(say("not judged"), "unjudged"),
    "pass": OutcomeWording(say("passed"), "not_worse"),
    "fail": OutcomeWording(say("failed"), "failed"),
}


def check_name(name: str) -> str:
    """A measure taken on one group reads `accuracy (loans)`."""
    family, group = split_grouped_name(name)
    return family if group is None else f"{family} ({group})"


def attempts(verdict: Verdict) -> list[bool]:
    """Whether each answer passed, if there were several."""
    scores = verdict.score.samples if LATER_SCORES not in verdict.score.metadata else scores_of(verdict)
    return [meets(score, verdict.threshold) for score in scores]


def is_unstable(verdict: Verdict | None) -> bool:
    return verdict is not None and wavers(verdict)


def is_graded(verdict: Verdict) -> bool:
    """Whether the score says more than passed or failed."""
    score = verdict.score
    return score.score is not None and not set(score.samples or [score.score]) <= {0, 1}


def score_of(verdict: Verdict | None) -> str | None:
    return None if verdict is None or verdict.score.score is None else spell_score(verdict.score.score)


def exact_score(verdict: Verdict) -> Phrase:
    """A stored score leaves out the answers that were asked for later."""
    if LATER_SCORES in verdict.score.metadata:
        return say("first score {score}", score=verdict.score.score)
    return say("score {score}", score=verdict.score.score)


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


def before_and_after(before: Verdict | None, after: Verdict | None, of_a_control: bool = False) -> Phrase:
    """With the scores, where passed and failed do not tell the two apart."""
    was, now = result(before), result(after)
    if was == now and before and after and not after.errored:
        earlier, later = _short(before.score.score or 0, after.score.score or 0)
        return say("the score went from {before} to {after}.", before=earlier, after=later)
    if of_a_control:
        return say("{now}. Without this change: {before}.", now=now, before=was)
    return say("{now}. In the baseline: {before}.", now=now, before=was)


def checks_passed(passed: int, total: int) -> Phrase:
    return say_n("{passed} of {n} check passed", "{passed} of {n} checks passed", total, passed=passed)


def against_the_mark(verdict: Verdict) -> Phrase:
    """Why it passed or failed, said from the numbers: the stored reason is in the check's own language."""
    if (score := verdict.score.score) is None:
        return say("The check could not judge the answer, so there is no score.")
    short, mark = _short(score, verdict.threshold)
    if verdict.passed:
        return say("The score, {score}, reaches the pass mark of {mark}.", score=short, mark=mark)
    return say("The score, {score}, is below the pass mark of {mark}.", score=short, mark=mark)


def _short(first: float, second: float) -> tuple[Decimal, Decimal]:
    """To two places, or as many as it takes to tell two different numbers apart."""
    places = next(
        (n for n in range(2, 6) if round(first, n) != round(second, n)), 2 if first == second else 6
    )
    a, b = (Decimal(f"{each:.{places}f}").normalize() + 0 for each in (first, second))
    return a, b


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
    return as_text(value)
