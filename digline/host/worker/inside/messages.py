"""What passes between the worker and the program that runs the suite.

That program reads an `Order`. It prints `STARTED` once the application is ready, `CASE_DONE` for each case
and a newline, then a `Report` on one line, and then the run's document. When a finished run is asked again,
the report has the later answers, and there is no document.
"""

from collections.abc import Iterable
from dataclasses import replace

from digline.core.cases import Case
from digline.core.comparison.edits import RuleFingerprints
from digline.core.document.parts import CallTotals, Record
from digline.core.document.run import Run
from digline.core.document.schema import CaseRecord
from digline.core.perimeter.redaction import run_to_json
from digline.core.policy import Policy
from digline.core.scores import Passages

STARTED, CASE_DONE = b"s", b"."
# Its exit codes. Any other is a run that failed.
NOT_STARTED, UNPROVEN, OTHER_COMMIT = 81, 82, 83


class Goal(Record, frozen=True):
    """A new run, or more answers for an `earlier` one. Without a baseline, those are its record."""

    policy: Policy
    baseline: str = ""
    earlier: str = ""


def goal_of(policy: Policy, cases: Iterable[Case], baseline: Run | None, earlier: Run | None = None) -> Goal:
    """The sandbox is given the scores of its own cases, and nothing else of either run."""
    ids = {case.id for case in cases}

    def scores(run: Run | None) -> str:
        if run is None or policy.gate == "rules":
            return ""
        return run_to_json(replace(run, results=[c for c in run.results if c.case_id in ids]), redacted=True)

    return Goal(policy, scores(baseline), scores(earlier))


class LaterAnswer(Record, frozen=True):
    case: CaseRecord
    on_target: CallTotals | None
    on_judges: CallTotals | None
    passages: Passages


class Order(Record, frozen=True):
    commit: str
    file: str
    start: str | None
    ready: str | None
    ready_seconds: float
    services: list[str]
    jobs: int | None
    cases: list[str]
    goal: Goal


class Report(Record, frozen=True):
    """What is kept beside a run, and only its suite knows."""

    rules: RuleFingerprints
    with_answers: bool
    commit_tied: bool
    passages: dict[str, Passages]
    later: tuple[LaterAnswer, ...] = ()
