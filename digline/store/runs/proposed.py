"""A run whose commit has other checks than the approved ones is scored twice.

The second run is kept among the trials, for the owner alone. Approving the first makes it the baseline.
"""

from digline.store.base.layout import StoredSuite
from digline.store.runs.details import RunDetails
from digline.store.runs.documents import RUNS, is_trial


def proposed_key(suite: StoredSuite, key: str) -> str:
    """The key of a run's second scoring, unless it has none, or that is a run of the branch by now."""
    info = RunDetails(suite, key).info()
    found = info.checks.proposed if info else ""
    return "" if found and RUNS.file(suite, found).exists() else found


def is_side_run(suite: StoredSuite, key: str) -> bool:
    """Whether it answers no request, and so is the owner's alone. A trial of unknown making counts as one."""
    if not is_trial(suite, key):
        return False
    info = RunDetails(suite, key).info()
    return info is None or info.is_side_run or bool(info.checks.proposed_for)
