"""The words with which a page gives a verdict: a title, one sentence, and what to do next."""

from digline.core.gate.verdict import RunVerdict, VerdictState
from digline.core.phrases import Phrase, say
from digline.report.wording import verdict_wording

HEAD_UNRUN = say("The branch or the cases have changed since, and that has not been run. See the requests.")
DRIFT_MET = say(
    "Since the last run of the application, the model or a service has changed, and some answers are worse."
)
RESTORE_THE_BASELINE = say("Restore it from a backup, or approve a run again.")
_NEXT_STEPS: dict[VerdictState, Phrase] = {
    "worse": say(
        "The cases that got worse need fixing. "
        "If the change is wanted, the owner of the data can approve this run instead."
    ),
    "unjudged": say("Do not take this for a pass. Have the cause fixed, and the suite run again."),
    "loosened": say(
        "Read the cautions. If those changes are wanted, the owner of the data can approve this run. "
        "If not, they need undoing."
    ),
    "not_worse": say("Nothing needs doing about this run."),
    "no_baseline": say(
        "Read the results. If they are good enough, the owner of the data can approve this run."
    ),
}
_FOR_A_TRIAL: dict[VerdictState, Phrase] = {
    "worse": say(
        "The cases that got worse need fixing. "
        "If the change is wanted, the owner of the data can accept it instead."
    ),
    "loosened": say("Read the cautions before the change is merged."),
    "no_baseline": say("A run of the branch has to be approved first."),
}


def sentence(verdict: RunVerdict) -> Phrase:
    if points(verdict):
        return say("Nothing counts as worse, but there is more to know.")
    return verdict_wording.summary(verdict)


def points(verdict: RunVerdict) -> list[Phrase]:
    """The cautions, when they are too many for the sentence."""
    is_listed = verdict.tone == "loosened" and len(verdict.cautions) > 1
    return verdict_wording.cautions(verdict) if is_listed else []


def next_step(verdict: RunVerdict, is_trial: bool = False) -> Phrase:
    if verdict.baseline_unreadable:
        return RESTORE_THE_BASELINE
    if verdict.tone == "loosened" and {"drift", "inherited"}.issuperset(verdict.cautions):
        return say("Nothing needs doing about this change. What got worse has another cause.")
    if is_trial and verdict.tone in _FOR_A_TRIAL:
        return _FOR_A_TRIAL[verdict.tone]
    if "drift" in verdict.cautions and verdict.state == "worse":
        return say(
            "Have the software house adapt the application to the model. "
            "If the answers are good enough as they are, the owner of the data can approve this run. "
            "If the model may have recovered, have the suite run again."
        )
    if verdict.better and verdict.tone == "not_worse":
        return say(
            "The owner of the data can approve this run. Until then, losing the gain would stop nothing."
        )
    if verdict.state == "worse" and verdict.fell and not verdict.moves.worse_cases:
        return say(
            "The fall is spread over many cases, and its cause needs finding. "
            "If the change is wanted, the owner of the data can approve this run instead."
        )
    if verdict.tone == "unjudged" and verdict.unjudged_causes == ["coverage_lost"]:
        return say(
            "The missing cases need putting back. "
            "If a smaller suite is wanted, the owner of the data can approve this run."
        )
    if (
        not verdict.exit_code
        and set(verdict.cautions) <= {"new_failures"}
        and verdict.coverage.newly_failing_cases
    ):
        return say(
            "Read the cases that fail. They stop no run, because there is nothing to compare them with."
        )
    return _NEXT_STEPS[verdict.tone]
