"""A headline in words. Cases are counted before checks, and overall measures are kept apart."""

from functools import reduce

from digline.core.comparison.diff import Difference
from digline.core.gate.headline import Cause, Caution, Headline, State
from digline.core.phrases import Phrase, say, say_n
from digline.report.wording import evidence_wording

STATE_WORDS: dict[State, Phrase] = {
    "worse": say("Worse"),
    "unjudged": say("Could not be judged"),
    "loosened": say("Not worse, but the rules were loosened"),
    "not_worse": say("Not worse"),
    "no_baseline": say("No baseline yet"),
}


def title(headline: Headline) -> Phrase:
    """The verdict in a few words."""
    if headline.tone == "loosened" and headline.cautions != ["rules_loosened"]:
        count = len(headline.cautions)
        return say_n("Not worse, with {n} caution", "Not worse, with {n} cautions", count)
    return STATE_WORDS[headline.state]


def summary(headline: Headline) -> Phrase:
    """The sentence that goes with the title. On an amber verdict it names every caution."""
    if headline.tone == "loosened":
        return _joined(cautions(headline))
    return _findings(headline)[0]


def one_line(headline: Headline) -> Phrase:
    """The title and the summary, and the cautions if the summary does not have them."""
    rest = [summary(headline), *(cautions(headline) if headline.exit_code else ())]
    return say("{state}. {summary}", state=title(headline), summary=_joined(rest))


def verdict_lines(headline: Headline) -> list[Phrase]:
    """The title with its summary, and then all else that weighs on it."""
    opening = say("{state}. {summary}", state=title(headline), summary=summary(headline))
    caveats = evidence_wording.caveats(headline.evidence) if headline.evidence else []
    return [opening, *warnings(headline), *caveats, *remarks(headline)]


def cautions(headline: Headline) -> list[Phrase]:
    return [caution(headline, each) for each in headline.cautions]


def caution(headline: Headline, which: Caution) -> Phrase:
    match which:
        case "rules_loosened":
            return loosened(headline)
        case "cases_lost":
            return untried(headline)
        case "cases_edited":
            return edited(headline.edited_cases)
        case "code_changed":
            found = [(headline.changed_code, CODE_CHANGED), (headline.disclosure_changed, DISCLOSURE_CHANGED)]
            return _joined([phrase for holds, phrase in found if holds])
        case "other_environment":
            return OTHER_ENVIRONMENT
        case "behind_baseline":
            return BEHIND_BASELINE
        case "pins_withdrawn":
            return say_n("{n} file lost its pin.", "{n} files lost their pin.", headline.pinned_withdrawn)


def untried(headline: Headline) -> Phrase:
    return say_n(
        "{n} of the baseline's {cases} cases was not tried.",
        "{n} of the baseline's {cases} cases were not tried.",
        headline.lost_cases,
        cases=headline.scored_in_baseline,
    )


def known_failures(headline: Headline) -> list[Phrase]:
    """One sentence, or none."""
    sentence = say_n(
        "{n} known failure still fails, as in the baseline.",
        "{n} known failures still fail, as in the baseline.",
        headline.known_failures,
    )
    return [sentence] if headline.known_failures else []


def known_failures_note(n: int) -> Phrase:
    return say_n(
        "{n} case fails in this run. In a baseline it is a known failure, "
        "and no later run is stopped for it.",
        "{n} cases fail in this run. In a baseline they are known failures, "
        "and no later run is stopped for them.",
        n,
    )


def edited(n: int) -> Phrase:
    return say_n("{n} case was edited since the baseline.", "{n} cases were edited since the baseline.", n)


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
        *((True, finding) for finding in _findings(h)[1:]),
        (h.worse_cases and h.worse_measures, _worse_measures(h.worse_measures)),
        (h.worse and h.moved_canaries, _CANARY),
        *((True, _cause(h, cause)) for cause in causes),
        *((h.exit_code, each) for each in cautions(h)),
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
            "{n} case fails a check for which the baseline has no result.",
            "{n} cases fail a check for which the baseline has no result.",
            h.newly_failing_cases,
        ),
        say_n(
            "{n} case of the baseline is gone.",
            "{n} cases of the baseline are gone.",
            0 if h.lost_cases else h.dropped_cases,
        ),
        say_n(
            "{n} lost case has a new id that differs only in letter case or spacing.",
            "{n} lost cases have a new id that differs only in letter case or spacing.",
            h.respelt_cases,
        ),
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
        *known_failures(h),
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
        (
            h.edits_unknown,
            say("Whether cases or code were edited since the baseline is not recorded."),
        ),
        (h.target_echoed, ECHOED),
        (h.overridden, say("For this call, the owner's policy was overridden: {flags}.", flags=_flags(h))),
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
CODE_CHANGED = say("The code of a check or a judge changed.")
DISCLOSURE_CHANGED = say("The list of what the suite may disclose changed.")
OTHER_ENVIRONMENT = say("This run was made in another environment than the baseline.")
BEHIND_BASELINE = say(
    "This commit does not contain the baseline's. Merge the branch into it, and request it again."
)
_CANARY = say("A sentinel case moved: the model itself may have changed.")


def _findings(headline: Headline) -> list[Phrase]:
    """What the gate found, the most telling first."""
    h, evidence = headline, headline.evidence
    if evidence is None:
        return [_by_the_rules(h)]
    lead = evidence_wording.lead(evidence)
    if h.fell:
        return [lead, *([_cases_worse(h, h.fallen_cases)] if h.fallen_cases else [])]
    # "No case got worse" is the claim of the rules, and the test makes another.
    return [lead] if h.tone == "not_worse" and evidence.tested_checks else [_by_the_rules(h), lead]


def _by_the_rules(headline: Headline) -> Phrase:
    match headline.state:
        case "worse":
            return _what_got_worse(headline)
        case "unjudged":
            return _cause(headline, headline.unjudged_causes[0])
        case "loosened" | "not_worse":
            return say("No case got worse.")
        case "no_baseline":
            return passing(headline)


def _joined(sentences: list[Phrase]) -> Phrase:
    return reduce(lambda first, rest: say("{first} {rest}", first=first, rest=rest), sentences)


def _flags(headline: Headline) -> list[str]:
    return [f"--{name.replace('_', '-')}" for name in headline.overridden]


def _cases_worse(headline: Headline, n: int) -> Phrase:
    return say_n(
        "{n} of {cases} cases got worse.", "{n} of {cases} cases got worse.", n, cases=headline.cases
    )


def _what_got_worse(headline: Headline) -> Phrase:
    if headline.worse_cases:
        return _cases_worse(headline, headline.worse_cases)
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
        case "coverage_lost":
            return say("{untried} That is more than may be lost.", untried=untried(headline))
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
