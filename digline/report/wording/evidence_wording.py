"""The evidence gate's findings in plain words. Only `fall` and `answers` can name anything."""

from decimal import Decimal
from math import ceil

from digline.core.answers import AnswerCounts
from digline.core.evidence.evidence import EvidenceSummary, Fall
from digline.core.limits import as_percent
from digline.core.phrases import Phrase, say, say_n

JUDGE_ONLY = say(
    "The attempts repeat the judge and not the application, whose own variation is not allowed for."
)
BETTER = say("This run is better than the baseline. Approve it, so that the gain is protected.")
ASKED_ONCE = say(
    "This run was made without asking again, so a case that failed by chance counts as worse too. "
    "A new run would tell them apart."
)
_NOT_ASKED_AGAIN = say(
    "This run was made without asking again, so a case that never passed counts as worse, "
    "and the rate of false alarms does not hold."
)


def falls(summary: EvidenceSummary) -> list[Phrase]:
    """What fell beyond single cases."""
    found = [
        (summary.whole_fell, say("More cases did worse than chance explains.")),
        (
            summary.fallen_groups and not summary.whole_fell,
            say_n(
                "{n} group of cases fell by more than chance explains.",
                "{n} groups of cases fell by more than chance explains.",
                summary.fallen_groups,
            ),
        ),
        (summary.calls_fail, say("Calls to the application fail more often than when it was approved.")),
    ]
    return [phrase for holds, phrase in found if holds]


def undecided(summary: EvidenceSummary) -> Phrase:
    return say_n(
        "{n} case is still in doubt, and has to be asked again. A worker does that by itself. "
        "Without one, use: digline run --resume",
        "{n} cases are still in doubt, and have to be asked again. A worker does that by itself. "
        "Without one, use: digline run --resume",
        summary.undecided,
    )


def warnings(summary: EvidenceSummary) -> list[Phrase]:
    """Why the rate of false alarms does not hold, if it does not."""
    if not summary.asked_again:
        return [_NOT_ASKED_AGAIN]
    thin = say_n(
        "The baseline has fewer than five answers for {n} case, so a red verdict may be mere chance: "
        "the rate of false alarms does not hold yet. "
        "The worker completes it by itself. Without one, use: digline measure",
        "The baseline has fewer than five answers for {n} cases, so a red verdict may be mere chance: "
        "the rate of false alarms does not hold yet. "
        "The worker completes it by itself. Without one, use: digline measure",
        summary.thin_cases,
    )
    return [thin] if summary.thin_cases else []


def details(
    summary: EvidenceSummary, false_alarms: float, *, is_green: bool, has_carried: bool
) -> list[Phrase]:
    """What was asked again, how sure the verdict is, and what it would have caught."""
    recovered = say_n(
        "{n} unsteady case did worse at first, and not when it was asked again.",
        "{n} unsteady cases did worse at first, and not when they were asked again.",
        summary.recovered,
    )
    found = [recovered] if summary.recovered and not summary.fell else []
    if not summary.rate_holds:
        return found
    calls = say_n("{n} call.", "{n} calls.", summary.calls)
    if has_carried:
        calls = say_n(
            "{n} answer, counting those of the earlier run.",
            "{n} answers, counting those of the earlier run.",
            summary.calls,
        )
    rate = say("With no real change, at most {rate} runs in 100 are red.", rate=as_percent(false_alarms))
    return [*found, say("{first} {rest}", first=calls, rest=rate), *([_caught(summary)] if is_green else ())]


def fall(found: Fall, check: str) -> Phrase:
    if found.group:
        where = say("the group {group}", group=found.group)
    elif found.member:
        kind = say("the cases with the label of {case}", case=found.member)
        where = kind if found.by_label else say("the group of {case}", case=found.member)
    else:
        where = say("all cases")
    if round(found.now, 2) >= round(found.then, 2) and not found.graded:
        what = say("more cases did worse than chance explains, though others did better")
    elif found.graded:
        what = say("the mean score fell from {before} to {after}", before=found.then, after=found.now)
    else:
        shares = {"before": round(found.then * 100), "after": round(found.now * 100)}
        what = say("right {before}% of the time before, and {after}% now", **shares)
    return say(
        "{subject}: {what}.",
        subject=say("The check “{check}”, on {cases}", cases=where, check=check),
        what=what,
    )


def answers(counts: AnswerCounts) -> Phrase:
    """How one case that got worse did then and now."""
    if counts.passed_now == counts.now:
        return say("got worse, from {before} to {after}", before=counts.mean_then, after=counts.mean_now)
    return say(
        "got worse: right {right} of {then} times before, and wrong {wrong} of {now} times now",
        right=counts.passed_then,
        then=counts.then,
        wrong=counts.now - counts.passed_now,
        now=counts.now,
    )


def points(score: float) -> Decimal:
    """Out of 100 and to two figures, so that a small fall does not read as none."""
    return Decimal(f"{score * 100:#.2g}") + 0 if score else Decimal(0)


def _caught(summary: EvidenceSummary) -> Phrase:
    if summary.detectable is None or summary.detectable > 0.5:
        return say("It would have caught one steady case that stopped working.")
    return say(
        "It would have caught one steady case that stopped working, "
        "or about {share}% more wrong answers in all.",
        share=ceil(summary.detectable * 100),
    )
