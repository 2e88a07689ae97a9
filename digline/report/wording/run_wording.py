"""How a suite is judged and how a run came about, in plain words."""

from digline.core.phrases import Phrase, say

DECISION_WORDS = {"accepted": say("Accepted"), "rejected": say("Rejected"), "unsure": say("Not sure")}
REFUSAL_CAUSES = {
    "not_loaded": say("The suite or its cases could not be loaded."),
    "not_started": say("The run could not start, as when the application or a judge does not answer."),
    "request_failed": say("The worker could not run the head of the branch. The Requests page says why."),
}


def started(by: str, command: str) -> Phrase:
    return say("{who}, with {command}", who=by or say("A program"), command=f"digline {command}")


def short_commit(commit: str | None) -> str:
    """A hash's beginning, and whether the tree had changes."""
    return commit[:8] + "".join(commit.partition("-")[1:]) if commit else ""
