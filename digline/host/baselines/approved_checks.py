"""The approved checks are those of the baseline's commit, if the worker made that run."""

from digline.core.run_details import RunInfo
from digline.store.base.layout import StoredSuite
from digline.store.index.summaries import RunSummary, Summaries
from digline.store.runs.details import RunDetails


def approved_run(stored: StoredSuite) -> tuple[RunSummary, RunInfo] | None:
    """The baseline and how it came about, if the worker made it."""
    if isinstance(baseline := Summaries(stored).baseline, RunSummary) and baseline.git_commit:
        info = RunDetails(stored, baseline.key).info()
        return (baseline, info) if info and info.started_with == "worker" else None
    return None


def approved_digest(stored: StoredSuite) -> str:
    """Empty if it is not known."""
    return found[1].checks.digest if (found := approved_run(stored)) else ""


def are_approved(stored: StoredSuite, digest: str) -> bool:
    """Whether a result by these rules still counts. It does where either side is not known."""
    return not digest or approved_digest(stored) in ("", digest)
