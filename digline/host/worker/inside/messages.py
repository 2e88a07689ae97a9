"""What passes between the worker and the program that runs the suite.

That program reads an `Order`. It prints `STARTED` once the application is ready, `CASE_DONE` for each case
and a newline, then a `Report` on one line, and then the run's document.
"""

from digline.core.comparison.edits import RuleFingerprints
from digline.core.document.parts import Record
from digline.core.scores import Passages

STARTED, CASE_DONE = b"s", b"."
# Its exit codes. Any other is a run that failed.
NOT_STARTED, UNPROVEN, OTHER_COMMIT = 81, 82, 83


class Order(Record, frozen=True):
    commit: str
    file: str
    start: str | None
    ready: str | None
    ready_seconds: float
    services: list[str]
    jobs: int | None
    cases: list[str]


class Report(Record, frozen=True):
    """What is kept beside a run, and only its suite knows."""

    rules: RuleFingerprints
    with_answers: bool
    commit_tied: bool
    passages: dict[str, Passages]
