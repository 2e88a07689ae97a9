"""Giving a baseline its record: five answers for each case from the approved system."""

from digline.core.document.run import Run
from digline.core.evidence.contradiction import contradicts
from digline.core.phrases import say
from digline.core.refusals import Refusal
from digline.store.base.layout import StoredSuite
from digline.store.baselines.baseline import complete_baseline


def keep_record(stored: StoredSuite, baseline: Run, measured: Run) -> Run:
    """`measured` is the baseline with its later answers."""
    if contradicts(baseline, measured):
        raise Refusal(
            say(
                "These answers plainly contradict the approved run, so they are of another system. "
                "They were discarded."
            ),
            say("Measure with the application as it was approved, or run the suite and approve that run."),
        )
    return complete_baseline(stored, baseline, measured.without_responses())
