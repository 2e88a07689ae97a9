"""A verdict in words. Cases are counted before checks, and overall measures are kept apart."""

from collections.abc import Sequence
from functools import reduce

from digline.core.comparison.diff import Difference
from digline.core.gate.verdict import Cause, Caution, RunVerdict, VerdictState
from digline.core.phrases import Phrase, say, say_n
from digline.report.wording import evidence_wording

STATE_WORDS: dict[VerdictState, Phrase] = {
    "worse": say("Worse"),
    "unjudged": say("Could not be judged"),
    "loosened": say("Not worse, but the rules were loosened"),
    "not_worse": say("Not worse"),
    "no_baseline": say("No baseline yet"),
}


def title(verdict: RunVerdict) -> Phrase:
    """The verdict in a few words."""
    if verdict.tone == "loosened" and verdict.cautions != ["rules_loosened"]:
        count = len(verdict.cautions)
        return say_n("Not worse, with {n} caution", "Not worse, with {n} cautions", count)
    if verdict.state == "loosened" and verdict.rules.redefined == verdict.rules.loosened:
        return say("Not worse, but the rules were redefined")
    return STATE_WORDS[verdict.state]


def summary(verdict: RunVerdict) -> Phrase:
    """The sentence that goes with the title. On an amber verdict it names every caution."""
    if verdict.tone == "loosened":
        return _joined(cautions(verdict))
    return _findings(verdict)[0]


def one_line(verdict: RunVerdict) -> Phrase:
    """The title and the summary, and the cautions if the summary does not have them."""
    rest = [summary(verdict), *(cautions(verdict) if verdict.exit_code else ())]
    return say("{state}. {summary}", state=title(verdict), summary=_joined(rest))


def verdict_lines(verdict: RunVerdict) -> list[Phrase]:
    """The title with its summary, and then all else that weighs on it."""
    opening = say("{state}. {summary}", state=title(verdict), summary=summary(verdict))
    return [opening, *warnings(verdict), *certainty(verdict), *remarks(verdict)]


def certainty(verdict: RunVerdict) -> list[Phrase]:
    """How sure the evidence gate is, if it decides."""
    if verdict.evidence is None:
        return []
    return evidence_wording.details(
        verdict.evidence,
        verdict.policy.false_alarms,
        is_green=not verdict.exit_code,
        has_carried=bool(verdict.edits.carried),
    )


def cautions(verdict: RunVerdict) -> list[Phrase]:
    return [caution(verdict, each) for each in verdict.cautions]


def caution(verdict: RunVerdict, which: Caution) -> Phrase:
    match which:
        case "rules_loosened":
            return loosened(verdict)
        case "cases_lost":
            return untried(verdict)
        case "cases_edited":
            return edited(verdict.edits.cases)
        case "code_changed":
            found = [(verdict.edits.code, CODE_CHANGED), (verdict.edits.disclosure, DISCLOSURE_CHANGED)]
            return _joined([phrase for holds, phrase in found if holds])
        case "new_failures":
            return say_n("{n} new case fails.", "{n} new cases fail.", verdict.coverage.new_failures)
        case "pins_withdrawn":
            return say_n("{n} file lost its pin.", "{n} files lost their pin.", verdict.pins.withdrawn)
        case "rules_moved" if verdict.edits.checks_accepted:
            return say("This commit has other checks than those that judged it. An owner has accepted them.")
        case _:
            return FIXED_CAUTIONS[which]


def untried(verdict: RunVerdict) -> Phrase:
    return say_n(
        "{n} of the baseline's {cases} cases was not tried.",
        "{n} of the baseline's {cases} cases were not tried.",
        verdict.coverage.lost_cases,
        cases=verdict.coverage.scored_in_baseline,
    )


def known_failures(verdict: RunVerdict) -> list[Phrase]:
    """The sentence about known failures, if there are any."""
    sentence = say_n(
        "{n} known failure still fails, as in the baseline.",
        "{n} known failures still fail, as in the baseline.",
        verdict.moves.known_failures,
    )
    return [sentence] if verdict.moves.known_failures else []


def discounted(n: int) -> Phrase:
    return say_n(
        "{n} case is worse than in the baseline, and is not counted.",
        "{n} cases are worse than in the baseline, and are not counted.",
        n,
    )


def discounted_on(checks: Sequence[str]) -> Phrase:
    return say_n(
        "The cases that are not counted do worse on this check: {checks}.",
        "The cases that are not counted do worse on these checks: {checks}.",
        len(checks),
        checks=list(checks),
    )


def known_failures_note(n: int) -> Phrase:
    return say_n(
        "In all, {n} case fails here, whether or not it failed before. "
        "In a baseline, a case that usually fails is a known failure, and stops no later run.",
        "In all, {n} cases fail here, counting those that failed before. "
        "In a baseline, a case that usually fails is a known failure, and stops no later run.",
        n,
    )


def edited(n: int) -> Phrase:
    return say_n("{n} case was edited since the baseline.", "{n} cases were edited since the baseline.", n)


def passing(verdict: RunVerdict) -> Phrase:
    return say_n(
        "{n} of {cases} cases passes every check.",
        "{n} of {cases} cases pass every check.",
        verdict.run.passing_cases,
        cases=verdict.run.asked_cases,
    )


def warnings(verdict: RunVerdict) -> list[Phrase]:
    """What else weighs on the verdict, beyond its summary."""
    causes = verdict.unjudged_causes[1:] if verdict.state == "unjudged" else verdict.unjudged_causes
    found = [
        *((True, finding) for finding in _findings(verdict)[1:]),
        (
            verdict.moves.worse_cases and verdict.moves.worse_measures,
            _worse_measures(verdict.moves.worse_measures),
        ),
        (verdict.worse and verdict.moves.moved_canaries, _CANARY),
        *((True, _cause(verdict, cause)) for cause in causes),
        *((verdict.exit_code, each) for each in cautions(verdict)),
        (
            verdict.rules.excused_checks,
            say_n(
                "{n} more check would fail under the approved pass marks.",
                "{n} more checks would fail under the approved pass marks.",
                verdict.rules.excused_checks,
            ),
        ),
    ]
    if verdict.evidence:
        found += [(True, each) for each in evidence_wording.warnings(verdict.evidence)]
    else:
        found.append((verdict.worse and verdict.policy.gate == "evidence", evidence_wording.ASKED_ONCE))
    return [phrase for holds, phrase in found if holds] + _not_compared(verdict)


def _not_compared(verdict: RunVerdict) -> list[Phrase]:
    counted = [
        say_n(
            "{n} case fails a check for which the baseline has no result.",
            "{n} cases fail a check for which the baseline has no result.",
            verdict.coverage.newly_failing_cases - verdict.coverage.new_failures,
        ),
        say_n(
            "{n} case of the baseline is gone.",
            "{n} cases of the baseline are gone.",
            0 if verdict.coverage.lost_cases else verdict.coverage.dropped_cases,
        ),
        say_n(
            "{n} lost case has a new id that differs only in letter case or spacing.",
            "{n} lost cases have a new id that differs only in letter case or spacing.",
            verdict.coverage.respelt_cases,
        ),
        set_aside(verdict.run.suspended),
    ]
    return [phrase for phrase in counted if phrase.values["n"]]


def changes(verdict: RunVerdict) -> list[Phrase]:
    """What differs from the baseline in how the run was made."""
    found = [
        (verdict.setup.artifacts, say("The instructions or files changed.")),
        (verdict.setup.target, say("The model or its settings changed.")),
        (verdict.setup.judge, JUDGE_CHANGED),
        (verdict.rules.changed and not verdict.rules.loosened, say("The rules changed.")),
        (verdict.run.rejudged, REJUDGED),
        (verdict.edits.carried, _carried(verdict)),
    ]
    return [phrase for holds, phrase in found if holds]


def _carried(verdict: RunVerdict) -> Phrase:
    if verdict.edits.carried >= verdict.run.asked_cases:
        return say("No case was asked anew: the answers are from an earlier run of the same files.")
    return say_n(
        "{n} case was not asked anew: its answer is from an earlier run of the same files.",
        "{n} cases were not asked anew: their answers are from an earlier run of the same files.",
        verdict.edits.carried,
    )


def remarks(verdict: RunVerdict) -> list[Phrase]:
    """What is worth knowing, and moves no number."""
    counted = [
        say_n("{n} case got better.", "{n} cases got better.", verdict.moves.better_cases),
        say_n("{n} case is new.", "{n} cases are new.", verdict.coverage.new_cases),
        discounted(verdict.moves.discounted_cases),
        *known_failures(verdict),
        recounted(verdict.moves.denominator_moved),
        say_n(
            "{n} pinned file is not in the baseline.",
            "{n} pinned files are not in the baseline.",
            verdict.pins.unreferenced,
        ),
        say_n(
            "{n} module was already loaded, and may be older than the code on disk.",
            "{n} modules were already loaded, and may be older than the code on disk.",
            verdict.run.modules_unchecked or 0,
        ),
    ]
    flagged = [
        (verdict.better, evidence_wording.BETTER),
        (
            verdict.run.modules_unchecked is None,
            say("Whether the application was read from its source is not recorded."),
        ),
        (
            verdict.edits.unknown,
            say("Whether cases or code were edited since the baseline is not recorded."),
        ),
        (verdict.run.target_echoed, ECHOED),
        (
            verdict.overridden,
            say("For this call, the owner's policy was overridden: {flags}.", flags=_flags(verdict)),
        ),
    ]
    return [p for p in counted if p.values["n"]] + changes(verdict) + [p for holds, p in flagged if holds]


def set_aside(n: int) -> Phrase:
    return say_n("{n} case was set aside.", "{n} cases were set aside.", n)


def recounted(n: int) -> Phrase:
    return say_n(
        "{n} overall measure counted other cases than in the baseline, and is left out of the verdict.",
        "{n} overall measures counted other cases than in the baseline, and are left out of the verdict.",
        n,
    )


BASELINE_LOST = say("A baseline was approved, but its file is missing.")
BASELINE_DAMAGED = say("The baseline or its records cannot be read.")
JUDGE_CHANGED = say("Another judge scored the baseline, so a difference may come from the judge.")
REJUDGED = say("These are the answers of an earlier run: the application was not called.")
ECHOED = say("The service gives back the name that it was asked for, which does not show what is behind it.")
CODE_CHANGED = say("The code of a check or a judge changed.")
DISCLOSURE_CHANGED = say("The list of what the suite may disclose changed.")
OTHER_ENVIRONMENT = say("This run was made in another environment than the baseline.")
BEHIND_BASELINE = say(
    "This commit does not contain the baseline's. It is older, and may fail checks that came since. "
    "It needs the branch merged into it, and a new request."
)
RULES_MOVED = say(
    "This commit has other checks than those that judged it. They count only once an owner approves them."
)
FIXED_CAUTIONS: dict[Caution, Phrase] = {
    "other_environment": OTHER_ENVIRONMENT,
    "behind_baseline": BEHIND_BASELINE,
    "rules_moved": RULES_MOVED,
    "drift": say("This is a drift: the model or a service has changed, so the approved code does worse too."),
    "partly_drift": say(
        "The code is at fault. Apart from that, the model or a service has changed, "
        "so the approved code does worse too."
    ),
    "inherited": say("Some cases do worse without this change too, and are not held against it."),
    "gain_lost": say("The branch had got better than the baseline, and has lost that gain."),
    "accepted": say("What an owner accepted as worse is not held against it."),
}
_CANARY = say("A sentinel case moved: the model itself may have changed.")
# The causes whose sentence has no number in it.
FIXED_CAUSES: dict[Cause, Phrase] = {
    "baseline_lost": BASELINE_LOST,
    "baseline_damaged": BASELINE_DAMAGED,
    "scale_lost": say("The judge missed a calibration, so its scores are in doubt."),
    "pinned_lost": say("A pinned file is gone, and a new file has appeared."),
    "pinned_unchecked": say("It is not known whether a pinned file is still the approved one."),
    "undecided": say("Some cases are still in doubt, and have to be asked again."),
    "nothing_judged": say("No case was judged."),
}


def _findings(verdict: RunVerdict) -> list[Phrase]:
    """What the gate found, the most telling first."""
    falls = evidence_wording.falls(verdict.evidence) if verdict.evidence else []
    if falls and not verdict.moves.worse_cases:
        return [
            *falls,
            *([_worse_measures(verdict.moves.worse_measures)] if verdict.moves.worse_measures else ()),
        ]
    return [_by_the_rules(verdict), *falls]


def _by_the_rules(verdict: RunVerdict) -> Phrase:
    match verdict.state:
        case "worse":
            return _what_got_worse(verdict)
        case "unjudged":
            return _cause(verdict, verdict.unjudged_causes[0])
        case "loosened" | "not_worse":
            return say("No case got worse.")
        case "no_baseline":
            return passing(verdict)


def _joined(sentences: list[Phrase]) -> Phrase:
    return reduce(lambda first, rest: say("{first} {rest}", first=first, rest=rest), sentences)


def _flags(verdict: RunVerdict) -> list[str]:
    return [f"--{name.replace('_', '-')}" for name in verdict.overridden]


def _cases_worse(verdict: RunVerdict, n: int) -> Phrase:
    return say_n(
        "{n} of {cases} cases got worse.", "{n} of {cases} cases got worse.", n, cases=verdict.run.cases
    )


def _what_got_worse(verdict: RunVerdict) -> Phrase:
    if verdict.moves.worse_cases:
        return _cases_worse(verdict, verdict.moves.worse_cases)
    return _worse_measures(verdict.moves.worse_measures) if verdict.moves.worse_measures else _CANARY


def _worse_measures(n: int) -> Phrase:
    return say_n("{n} overall measure got worse.", "{n} overall measures got worse.", n)


def loosened(verdict: RunVerdict) -> Phrase:
    looser = say_n(
        "{n} rule is looser than the approved one.",
        "{n} rules are looser than the approved ones.",
        verdict.rules.loosened - verdict.rules.redefined,
    )
    redefined = say_n(
        "{n} rule was redefined, and may be stricter or looser than the approved one.",
        "{n} rules were redefined, and may be stricter or looser than the approved ones.",
        verdict.rules.redefined,
    )
    return _joined([each for each in (looser, redefined) if each.values["n"]])


def _cause(verdict: RunVerdict, cause: Cause) -> Phrase:
    match cause:
        case "unjudged" if verdict.run.unjudged:
            return say_n(
                "{n} of {cases} cases could not be judged.",
                "{n} of {cases} cases could not be judged.",
                verdict.run.unjudged,
                cases=verdict.run.cases,
            )
        case "unjudged":
            return say("The baseline holds checks that could not be judged.")
        case "pinned_drifted":
            return say_n("{n} pinned file changed.", "{n} pinned files changed.", verdict.pins.drifted)
        case "aggregate_unjudged":
            return say_n(
                "{n} overall measure could not be worked out.",
                "{n} overall measures could not be worked out.",
                verdict.run.unjudged_measures,
            )
        case "coverage_lost":
            return say("{untried} That is more than may be lost.", untried=untried(verdict))
        case "undecided" if verdict.evidence:
            return evidence_wording.undecided(verdict.evidence)
        case "nothing_paired":
            return say("No case could be compared: the baseline has other cases, or other checks.")
        case _:
            return FIXED_CAUSES[cause]


def tally(verdict: RunVerdict) -> Phrase:
    return say(
        "Cases: {passing} passing, {failing} failing, {unjudged} not judged, {suspended} set aside.",
        passing=verdict.run.passing_cases,
        failing=verdict.run.failing_cases,
        unjudged=verdict.run.unjudged,
        suspended=verdict.run.suspended,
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
