"""The approved run, and replacing it."""

from collections.abc import Callable
from dataclasses import replace

from digline.core.document.codec import run_to_bytes
from digline.core.document.run import Run
from digline.core.phrases import say
from digline.core.refusals import Conflict, Unreadable
from digline.store.activity import ActivityLog, Event
from digline.store.approvals import Approval, Promotion, write_approval
from digline.store.files import locked, make_private, names_in, write_file
from digline.store.layout import StoredSuite, has_perimeter
from digline.store.runs import read_document, read_run

NO_BASELINE = "none"


def read_baseline(suite: StoredSuite) -> Run | None:
    return read_document(suite, suite.baseline)


def swap_baseline(
    suite: StoredSuite,
    key: str,
    *,
    replacing: str | None,
    require: Callable[[Run, Run | None], None],
    promoted_at: str,
    by: str = "",
    reason: str = "",
) -> Run:
    """Make a run the baseline, if `replacing` still is it and `require(run, baseline)` does not refuse."""
    with locked(suite.lock):
        run, present = read_run(suite, key), read_baseline(suite)
        if (found := present.key if present else None) != replacing:
            raise Conflict(
                say(
                    "The baseline is {found}, not {named}.",
                    found=found or NO_BASELINE,
                    named=replacing or NO_BASELINE,
                ),
                say(
                    "Compare again, and if you still approve, use: --replacing {key}",
                    key=found or NO_BASELINE,
                ),
            )
        require(run, present)
        baseline = replace(run.without_responses(), promoted_at=promoted_at)
        if present:
            _keep_if_only_copy(suite, present)
        if has_perimeter(suite.root):
            make_private(suite.area("baselines"))
        answers = tuple(len(case.responses) for case in run.results)
        replaced = promotion_of(present) if present else None
        event = Event(promoted_at, by, "promoted", suite.name, run.key, {"replacing": replacing}, reason)
        with ActivityLog(suite.root, suite.tenant).entering(event):
            write_approval(suite, Approval(1, promotion_of(baseline), replaced, by, reason, answers))
            write_file(suite.baseline, run_to_bytes(baseline))
        return baseline


def baseline_lost(suite: StoredSuite) -> bool:
    """Whether a baseline was approved in this store, and its file is gone."""
    return not suite.baseline.exists() and bool(names_in(suite.folder("approvals"), ".json"))


def promotion_of(baseline: Run) -> Promotion:
    return Promotion(baseline.key, baseline.promoted_at)


def source_run(suite: StoredSuite, baseline: Run) -> Run | None:
    """The run that became this baseline, which still has its answers."""
    try:
        return read_run(suite, baseline.key) if suite.run(baseline.key).exists() else None
    except Unreadable:
        return None


def _keep_if_only_copy(suite: StoredSuite, baseline: Run) -> None:
    if source_run(suite, baseline) is None:
        make_private(suite.area("replaced"))
        write_file(suite.of_run("replaced", baseline.key), run_to_bytes(baseline))
