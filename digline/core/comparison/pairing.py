"""Which verdict of one run answers to which of another."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from digline.core.document.run import Run
from digline.core.refusals import Refusal
from digline.core.verdicts import Verdict
from digline.core.wording import say

Scope = Literal["case", "run"]


class Place(NamedTuple):
    scope: Scope
    case_id: str
    assertion_id: str
    occurrence: int


def pairs(one: Run, other: Run) -> Iterator[tuple[Place, Verdict | None, Verdict | None]]:
    """Every place that either run has a verdict at, in order, with the verdict of each."""
    require_comparable(one, other)
    ones, others = index_verdicts(one), index_verdicts(other)
    for place in sorted(ones.keys() | others.keys()):
        yield place, ones.get(place), others.get(place)


def index_verdicts(run: Run) -> dict[Place, Verdict]:
    index = dict(_placed("run", "", run.aggregate))
    for case in run.results:
        index.update(_placed("case", case.case_id, case.verdicts))
    return index


def require_comparable(one: Run, other: Run) -> None:
    if (one.tenant, one.suite) != (other.tenant, other.suite):
        first, second = (f"{run.tenant}/{run.suite}" for run in (one, other))
        raise Refusal(
            say("These runs belong to different suites: {first} and {second}.", first=first, second=second),
            say("Compare two runs of one suite."),
        )
    if one.projected != other.projected:
        raise Refusal(
            say("A projection cannot be compared with a document that has names."),
            say("Project both, or neither."),
        )
    if one.name_table != other.name_table:
        raise Refusal(
            say("These projections come from different name tables, so nothing in them would pair."),
            say("Project both in the same store."),
        )


def _placed(scope: Scope, case_id: str, verdicts: Iterable[Verdict]) -> Iterator[tuple[Place, Verdict]]:
    seen: Counter[str] = Counter()
    for verdict in verdicts:
        yield Place(scope, case_id, verdict.assertion_id, seen[verdict.assertion_id]), verdict
        seen[verdict.assertion_id] += 1
