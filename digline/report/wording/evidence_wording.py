"""The evidence in plain words. Sizes are in points out of 100, and `lead` and `details` name nothing."""

from decimal import Decimal

from digline.core.evidence.findings import CheckEvidence, EvidenceSummary, Fall, MeasureEvidence
from digline.core.phrases import Phrase, say, say_n

_MOST_NAMED = 20

JUDGE_ONLY = say(
    "The attempts repeat the judge and not the application, whose own variation is not allowed for."
)
_LOOKS_STEADY = say(
    "That rate does not cover a check that did not vary: with few attempts, a noisy one can look steady."
)


def lead(summary: EvidenceSummary) -> Phrase:
    """The one sentence that goes beside the verdict."""
    match summary.finding:
        case "real_fall" if summary.only_some_cases:
            return say("Some cases fell by more than chance explains.")
        case "real_fall":
            return say("The fall is larger than chance explains.")
        case "certain_fall":
            return say("A check that did not vary between attempts got worse.")
        case "too_few" if summary.tested_checks:
            return say("For some checks there are too few attempts to tell a fall from chance.")
        case "too_few":
            return say("There are too few attempts to tell a fall from chance.")
        case "chance" if summary.ruled_falls:
            return say("The test finds no fall beyond chance, but it does not cover all that got worse.")
        case "chance" if summary.unjudged:
            return say("In what could be judged, no fall is larger than chance explains.")
        case "chance":
            return say("Results vary between attempts, and no fall is larger than chance explains.")
        case "no_noise":
            return say("No variation between attempts was recorded, so the ordinary rules decide.")


def details(summary: EvidenceSummary) -> list[Phrase]:
    """How large, for how many, how sure, and what it cannot tell."""
    s = summary
    found: list[Phrase] = []
    if s.fall:
        several = s.tested_checks > 1
        found.append(
            say("On the check that fared worst, {what}.", what=_size(s.fall))
            if several
            else say("Over all cases, {what}.", what=_size(s.fall))
        )
    counted = [
        say_n("{n} case carries most of the fall.", "{n} cases carry most of the fall.", s.carriers),
        say_n(
            "{n} overall measure fell by more than chance explains.",
            "{n} overall measures fell by more than chance explains.",
            s.fallen_measures,
        ),
        say_n(
            "{n} case is unstable: it passes on some attempts and fails on others.",
            "{n} cases are unstable: they pass on some attempts and fail on others.",
            s.unstable_cases,
        ),
    ]
    found += [phrase for phrase in counted if phrase.values["n"]]
    if s.fall and not s.fell:
        found.append(_detectable(s.fall))
    return found + caveats(s)


def caveats(summary: EvidenceSummary) -> list[Phrase]:
    """The rate of false alarms, and where it does not hold."""
    s = summary
    rate = say(
        "If nothing had changed, this test would raise the alarm at most {rate} times in 100.",
        rate=(Decimal(str(s.false_alarms)) * 100).quantize(Decimal("0.0001")).normalize() + 0,
    )
    counted = [
        say_n(
            "{n} check has too few attempts for the test. The ordinary rules decide it, "
            "and the rate of false alarms does not hold for it.",
            "{n} checks have too few attempts for the test. The ordinary rules decide them, "
            "and the rate of false alarms does not hold for them.",
            s.too_few_checks,
        ),
        say_n(
            "{n} overall measure has too few attempts for the test. The ordinary rules decide it, "
            "and the rate of false alarms does not hold for it.",
            "{n} overall measures have too few attempts for the test. The ordinary rules decide them, "
            "and the rate of false alarms does not hold for them.",
            s.too_few_measures,
        ),
        say_n(
            "{n} overall measure counts other cases than the test compared. The ordinary rules decide it, "
            "and the rate of false alarms does not hold for it.",
            "{n} overall measures count other cases than the test compared. The ordinary rules decide them, "
            "and the rate of false alarms does not hold for them.",
            s.other_cases_measures,
        ),
        say_n(
            "{n} case passed every attempt and now passes none. Chance can do that here, but look at it.",
            "{n} cases passed every attempt and now pass none. Chance can do that here, but look at them.",
            s.collapsed,
        ),
    ]
    flagged = [
        (s.tested_checks, rate),
        (s.tested_checks and s.certain_falls, _LOOKS_STEADY),
        (s.judge_only, JUDGE_ONLY),
    ]
    return [phrase for holds, phrase in flagged if holds] + [p for p in counted if p.values["n"]]


def of_check(check: CheckEvidence, name: str) -> list[Phrase]:
    """For a developer, so with the names of the cases."""
    if check.fall is None:
        return [say("{check}: it did not vary, so the ordinary rules decide.", check=name)]
    if check.standing == "too_few":
        return [say("{check}: too few attempts, so the ordinary rules decide.", check=name)]
    found = [
        say("{check}: {what}; {finding}.", check=name, what=_size(check.fall), finding=_finding(check)),
        _detectable(check.fall),
    ]
    if check.carriers:
        found.append(say("The cases that carry most of it: {cases}.", cases=_some(check.carriers)))
    elif check.collapsed:
        found.append(say("Passed every attempt, and now none: {cases}.", cases=_some(check.collapsed)))
    return found


def of_measure(measure: MeasureEvidence, name: str) -> Phrase:
    what = say("it fell by {size} points out of 100", size=points(measure.fall))
    return say("{check}: {what}; {finding}.", check=name, what=what, finding=_finding(measure))


def points(score: float) -> Decimal:
    """To two figures, so that a small fall does not read as none."""
    return Decimal(f"{score * 100:#.2g}") + 0 if score else Decimal(0)


def _size(fall: Fall) -> Phrase:
    if fall.size > 0:
        move = say("the score fell by {size} points out of 100", size=points(fall.size))
    elif fall.size < 0:
        move = say("the score rose by {size} points out of 100", size=points(-fall.size))
    else:
        move = say("the score did not move")
    low, high = points(abs(fall.low)), points(abs(fall.high))
    if fall.low < 0 < fall.high:
        return say("{move} (likely range: {low} better to {high} worse)", move=move, low=low, high=high)
    return say("{move} (likely range: {low} to {high})", move=move, low=min(low, high), high=max(low, high))


def _detectable(fall: Fall) -> Phrase:
    if fall.detectable >= 1:
        return say("Only a nearly complete failure would have shown.")
    return say(
        "The smallest fall that would reliably have shown is {size} points.", size=points(fall.detectable)
    )


def _finding(test: CheckEvidence | MeasureEvidence) -> Phrase:
    if not test.fell:
        return say("no fall beyond chance")
    if isinstance(test, CheckEvidence) and test.collapse:
        return say("some cases fell by more than chance explains")
    return say("more than chance explains")


def _some(cases: tuple[str, ...]) -> list[Phrase | str]:
    more = len(cases) - _MOST_NAMED
    return [*cases[:_MOST_NAMED], *([say_n("{n} other", "{n} others", more)] if more > 0 else [])]
