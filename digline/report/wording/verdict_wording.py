"""A headline in words. Cases are counted before checks, and overall measures are kept apart."""

from digline.core.comparison.diff import Difference
from digline.core.comparison.headline import Cause, Headline, State
from digline.core.phrases import Phrase, say, say_n

STATE_WORDS: dict[State, Phrase] = {
    "worse": say("Worse"),
    "unjudged": say("Could not be judged"),
    "loosened": say("Not worse, but the rules were loosened"),
    "not_worse": say("Not worse"),
    "no_baseline": say("No baseline yet"),
}


def summary(headline: Headline) -> Phrase:
    """The one sentence that goes with the state."""
    match headline.state:
        case "worse":
            return _what_got_worse(headline)
        case "unjudged":
            return _cause(headline, headline.unjudged_causes[0])
        case "loosened":
            return loosened(headline)
        case "not_worse":
            return say("No case got worse.")
        case "no_baseline":
            return passing(headline)


def passing(headline: Headline) -> Phrase:
    return say_n(
        "{n} of {cases} cases passes every check.",
        "{n} of {cases} cases pass every check.",
        headline.passing_cases,
        cases=headline.asked_cases,
    )


def warnings(headline: Headline) -> list[Phrase]:
    """What else weighs on the verdict, beyond its summary."""
    h = headline
    causes = h.unjudged_causes[1:] if h.state == "unjudged" else h.unjudged_causes
    found = [
        (h.worse_cases and h.worse_measures, _worse_measures(h.worse_measures)),
        (h.worse and h.moved_canaries, _CANARY),
        *((True, _cause(h, cause)) for cause in causes),
        (h.loosened_rules and h.state != "loosened", loosened(h)),
        (
            h.excused_checks,
            say_n(
                "{n} more check would fail under the approved pass marks.",
                "{n} more checks would fail under the approved pass marks.",
                h.excused_checks,
            ),
        ),
    ]
    not_compared = [
        say_n(
            "{n} case fails a check that has no baseline.",
            "{n} cases fail a check that has no baseline.",
            h.newly_failing_cases,
        ),
        say_n("{n} case of the baseline is gone.", "{n} cases of the baseline are gone.", h.dropped_cases),
        set_aside(h.suspended),
    ]
    return [phrase for holds, phrase in found if holds] + [p for p in not_compared if p.values["n"]]


def changes(headline: Headline) -> list[Phrase]:
    """What differs from the baseline in how the run was made."""
    h = headline
    found = [
        (h.artifacts_changed, say("The instructions or files changed.")),
        (h.target_config_changed, say("The model or its settings changed.")),
        (h.judge_config_changed, JUDGE_CHANGED),
        (h.config_changed and not h.loosened_rules, say("The rules changed.")),
        (h.rejudged, REJUDGED),
    ]
    return [phrase for holds, phrase in found if holds]


def remarks(headline: Headline) -> list[Phrase]:
    """What is worth knowing, and moves no number."""
    h = headline
    counted = [
        say_n("{n} case got better.", "{n} cases got better.", h.better_cases),
        say_n("{n} case is new.", "{n} cases are new.", h.new_cases),
        recounted(h.denominator_moved),
        say_n(
            "{n} pinned file could not be checked.",
            "{n} pinned files could not be checked.",
            h.pinned_unchecked,
        ),
        say_n(
            "{n} pinned file is not in the baseline.",
            "{n} pinned files are not in the baseline.",
            h.pinned_unreferenced,
        ),
        say_n("{n} file lost its pin.", "{n} files lost their pin.", h.pinned_withdrawn),
        say_n(
            "{n} module was already loaded, and may be older than the code on disk.",
            "{n} modules were already loaded, and may be older than the code on disk.",
            h.modules_unchecked or 0,
        ),
    ]
    flagged = [
        (
            h.modules_unchecked is None,
            say("Whether the application was read from its source is not recorded."),
        ),
        (h.target_echoed, ECHOED),
    ]
    return [p for p in counted if p.values["n"]] + changes(h) + [p for holds, p in flagged if holds]


def set_aside(n: int) -> Phrase:
    return say_n("{n} case was set aside.", "{n} cases were set aside.", n)


def recounted(n: int) -> Phrase:
    return say_n(
        "{n} overall measure counted other cases than in the baseline, and is left out of the verdict.",
        "{n} overall measures counted other cases than in the baseline, and are left out of the verdict.",
        n,
    )


BASELINE_LOST = say("A baseline was approved, but its file is missing.")
JUDGE_CHANGED = say("Another judge scored the baseline, so a difference may come from the judge.")
REJUDGED = say("These are the answers of an earlier run: the application was not called.")
ECHOED = say("The service gives back the name that it was asked for, which does not show what is behind it.")
_CANARY = say("A sentinel case moved: the model itself may have changed.")


def _what_got_worse(headline: Headline) -> Phrase:
    if headline.worse_cases:
        return say_n(
            "{n} of {cases} cases got worse.",
            "{n} of {cases} cases got worse.",
            headline.worse_cases,
            cases=headline.cases,
        )
    return _worse_measures(headline.worse_measures) if headline.worse_measures else _CANARY


def _worse_measures(n: int) -> Phrase:
    return say_n("{n} overall measure got worse.", "{n} overall measures got worse.", n)


def loosened(headline: Headline) -> Phrase:
    return say_n(
        "{n} rule is looser than the approved one.",
        "{n} rules are looser than the approved ones.",
        headline.loosened_rules,
    )


def _cause(headline: Headline, cause: Cause) -> Phrase:
    match cause:
        case "unjudged" if headline.unjudged:
            return say_n(
                "{n} of {cases} cases could not be judged.",
                "{n} of {cases} cases could not be judged.",
                headline.unjudged,
                cases=headline.cases,
            )
        case "unjudged":
            return say("The baseline holds checks that could not be judged.")
        case "scale_lost":
            return say("The judge missed a calibration, so its scores are in doubt.")
        case "pinned_drifted":
            return say_n("{n} pinned file changed.", "{n} pinned files changed.", headline.pinned_drifted)
        case "pinned_lost":
            return say("A pinned file is gone, and a new file has appeared.")
        case "nothing_judged":
            return say("No case was judged.")
        case "aggregate_unjudged":
            return say_n(
                "{n} overall measure could not be worked out.",
                "{n} overall measures could not be worked out.",
                headline.unjudged_measures,
            )
        case "nothing_paired":
            return say("No case could be compared: the baseline has other cases, or other checks.")


def tally(alone: Headline) -> Phrase:
    return say(
        "Cases: {passing} passing, {failing} failing, {unjudged} not judged, {suspended} set aside.",
        passing=alone.passing_cases,
        failing=alone.failing_cases,
        unjudged=alone.unjudged,
        suspended=alone.suspended,
    )


def diff_sentence(difference: Difference) -> Phrase:
    counts = difference.counts
    return say(
        "Checks that differ: {differing} of {total}. In favour of A: {left}. In favour of B: {right}.",
        differing=counts["differing"],
        total=counts["total"],
        left=counts["favours_left"],
        right=counts["favours_right"],
    )
