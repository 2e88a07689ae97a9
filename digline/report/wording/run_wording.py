"""How a suite is judged and how a run came about, in plain words."""

from digline.core.limits import as_percent
from digline.core.phrases import Phrase, say
from digline.core.policy import Policy
from digline.report.language import Language

GATE_WORDS = {
    "rules": say("The rules decide: any check that got worse stops the run."),
    "evidence": say("The evidence gate decides: only a fall that chance cannot explain stops the run."),
}
DECISION_WORDS = {"accepted": say("Accepted"), "rejected": say("Rejected"), "unsure": say("Not sure")}
REFUSAL_CAUSES = {
    "not_loaded": say("The suite or its cases could not be loaded."),
    "not_started": say("The run could not start, as when the application or a judge does not answer."),
    "request_failed": say("The worker could not run the head of the branch. The Requests page says why."),
}


def policy_in_words(policy: Policy, words: Language) -> list[Phrase]:
    """One sentence for each of its choices."""
    rate, share = (words.spell(as_percent(each)) for each in (policy.false_alarms, policy.may_lose))
    if policy.may_lose == 0:
        losing = say("A run must try every case of the baseline.")
    else:
        losing = say("A run may leave untried one case, or up to {share}% of the baseline's.", share=share)
    if policy.gate == "evidence":
        alarms = say("It may stop an unchanged application in up to {rate}% of runs.", rate=rate)
    else:
        alarms = say("The rate of false alarms, {rate}%, stops no run under the rules.", rate=rate)
    return [GATE_WORDS[policy.gate], alarms, losing]


def started(by: str, command: str) -> Phrase:
    return say("{who}, with {command}", who=by or say("A program"), command=f"digline {command}")


def short_commit(commit: str | None) -> str:
    """A hash's beginning, and whether the tree had changes."""
    return commit[:8] + "".join(commit.partition("-")[1:]) if commit else ""
