"""Each fact of `explain` as a sentence. It reads one run, and gives no advice."""

from dataclasses import replace
from typing import assert_never

from digline.core.comparison.rule_wording import rule_sentence
from digline.core.comparison.rules import Redefinition, SuiteDelta
from digline.core.comparison.shape import Shape
from digline.core.gate.facts import CheckFact, Fact, SettingFact, TallyFact
from digline.core.phrases import Phrase, say, say_n
from digline.report.wording import evidence_wording
from digline.report.wording.case_wording import case_name
from digline.report.wording.check_wording import check_name, setting_value
from digline.report.wording.verdict_wording import (
    CODE_CHANGED,
    DISCLOSURE_CHANGED,
    ECHOED,
    JUDGE_CHANGED,
    OTHER_ENVIRONMENT,
    REJUDGED,
    edited,
    recounted,
    set_aside,
)


def explain(fact: Fact) -> Phrase:
    match fact:
        case TallyFact():
            return _tally(fact)
        case SettingFact():
            return _setting(fact)
        case CheckFact():
            return _check(fact, fact.assertion)
        case Redefinition():
            return say("Rule {sentence}.", sentence=rule_sentence(fact))


def explain_to_a_reader(fact: Fact) -> Phrase:
    """With a grouped measure named in words, where the command line gives the name that JSON has."""
    if isinstance(fact, CheckFact):
        return _check(fact, check_name(fact.assertion))
    if isinstance(fact, SettingFact) and fact.kind == "rule":
        fact = replace(fact, name=check_name(fact.name))
    return explain(fact)


def _tally(fact: TallyFact) -> Phrase:
    if fact.shape:
        return _shape(fact.shape)
    n = fact.count
    sentences = {
        "unreconciled": say_n(
            "{n} verdict was not the one asked for.", "{n} verdicts were not the ones asked for.", n
        ),
        "reference_unreconciled": say_n(
            "{n} verdict of the baseline was not the one asked for.",
            "{n} verdicts of the baseline were not the ones asked for.",
            n,
        ),
        "misnamed": say_n(
            "{n} verdict had another check's name.", "{n} verdicts had another check's name.", n
        ),
        "calibration": say_n(
            "{n} calibration is outside its band.", "{n} calibrations are outside their band.", n
        ),
        "cases": say_n("The run has {n} case.", "The run has {n} cases.", n),
        "checks": say_n("{n} check was made.", "{n} checks were made.", n),
        "unjudged": say_n("{n} case could not be judged.", "{n} cases could not be judged.", n),
        "suspended": set_aside(n),
        "denominator_moved": recounted(n),
        "within_noise": say_n(
            "{n} check moved within the usual variation.", "{n} checks moved within the usual variation.", n
        ),
        "on_the_line": say_n(
            "{n} check has its pass mark within the range of its attempts.",
            "{n} checks have their pass mark within the range of their attempts.",
            n,
        ),
        "suite_config": say("The rules changed.")
        if fact.state
        else say("It was judged by the rules of the baseline."),
        "comparability": JUDGE_CHANGED,
        "rejudged": REJUDGED,
        "canary": say("A sentinel case moved."),
        "echoed": ECHOED,
        "lost_cases": say_n(
            "{n} case of the baseline was not tried.", "{n} cases of the baseline were not tried.", n
        ),
        "edited_cases": edited(n),
        "changed_code": CODE_CHANGED,
        "disclosure_changed": DISCLOSURE_CHANGED,
        "other_environment": OTHER_ENVIRONMENT,
    }
    return sentences[fact.kind]


def _shape(shape: Shape) -> Phrase:
    now = say(
        "{check}: scores at exactly 0 or 1 are {extremes} of {scores}.",
        check=shape.check,
        extremes=shape.run.extremes,
        scores=shape.run.scores,
    )
    if (before := shape.reference) is None:
        return now
    return say(
        "{now} In the baseline: {extremes} of {scores}.",
        now=now,
        extremes=before.extremes,
        scores=before.scores,
    )


def _setting(fact: SettingFact) -> Phrase:
    if fact.kind == "rule":
        return say("Rule {sentence}.", sentence=rule_sentence(_rule(fact)))
    subject = {
        "artifact": say("File {name}", name=fact.name),
        "target": say("Model setting {name}", name=fact.name),
        "judge": say("Judge setting {name}", name=fact.name),
    }[fact.kind]
    return say("{subject}: {what}.", subject=subject, what=_what_of_setting(fact))


def _what_of_setting(fact: SettingFact) -> Phrase | str:
    is_file, before, after = fact.kind == "artifact", setting_value(fact.before), setting_value(fact.after)
    match fact.outcome:
        case None if is_file:
            return say("under test")
        case None:
            return say("withheld") if fact.withheld else after
        case "unknown" | "same":
            return say("whether it changed is not known")
        case "new":
            return say("added") if is_file else say("added, as {value}", value=after)
        case "missing":
            return say("removed")
        case "changed" if is_file:
            return say("changed (lines: +{added} −{removed})", added=fact.added, removed=fact.removed)
        case "changed":
            return say("went from {before} to {after}", before=before, after=after)


def _rule(fact: SettingFact) -> SuiteDelta:
    before, after = (value if isinstance(value, int | float) else None for value in (fact.before, fact.after))
    outcome = fact.outcome or "unknown"
    return SuiteDelta(
        fact.name, "", "run", outcome, fact.direction, fact.field, before, after, fact.expansion
    )


def _check(fact: CheckFact, check: str) -> Phrase:
    case = case_name(fact.case_id)
    if fact.kind == "unchanged" and fact.floor and case:  # as below, in one step: a large run has thousands
        return say(
            "{case}, {check}: went from {before} to {after}, within the allowed margin; "
            "the baseline varies from {low} to {high}.",
            case=case,
            check=check,
            before=fact.before,
            after=fact.after,
            low=fact.floor.low,
            high=fact.floor.high,
        )
    subject = say("{case}, {check}", case=case, check=check) if case and check else case or check
    what = _what_of_check(fact)
    if fact.denominator_moved:
        what = say("{what}; {more}", what=what, more=say("counted on other cases, so not compared"))
    elif fact.floor and fact.before is not None:
        usual = say("the baseline varies from {low} to {high}", low=fact.floor.low, high=fact.floor.high)
        what = say("{what}; {more}", what=what, more=usual)
    return say("{subject}: {what}.", subject=subject, what=what)


def _what_of_check(fact: CheckFact) -> Phrase:
    scores = {"before": fact.before, "after": fact.after}
    match fact.kind:
        case "regressed":
            plainly = say("got worse, from {before} to {after}", **scores)
            return evidence_wording.answers(fact.answers) if fact.answers else plainly
        case "improved":
            return say("got better, from {before} to {after}", **scores)
        case "within_noise":
            return say("went from {before} to {after}, within the usual variation", **scores)
        case "unchanged":
            return say("went from {before} to {after}, within the allowed margin", **scores)
        case "failing":
            return say(
                "scored {after}, below the pass mark of {mark}",
                after=fact.after,
                mark=float(fact.threshold or 0),
            )
        case "errored":
            return say("could not be judged")
        case "suspended":
            return say("set aside")
        case "new":
            return say("not in the baseline")
        case "missing":
            return say("in the baseline, and not in this run")
        case _:
            assert_never(fact.kind)
