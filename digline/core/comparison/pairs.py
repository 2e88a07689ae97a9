"""Which verdict of one run answers to which of another."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import count
from typing import Literal

from digline.core.document.run import Run
from digline.core.phrases import say
from digline.core.refusals import Refusal
from digline.core.verdicts import Verdict

Scope = Literal["case", "run"]

# Nearly every case of a run has the same checks in the same order.
_LAYOUTS_REMEMBERED = 256


# Where a verdict stands among those of its case: the check's identity, and which occurrence of it.
Slot = tuple[str, int]
Pair = tuple[Verdict | None, Verdict | None]


def pairs(one: Run, other: Run) -> Iterator[tuple[Scope, str, list[Pair]]]:
    """Every case that either run has, in order and then the aggregates, with the verdicts of each."""
    require_comparable(one, other)
    ones, others = ({case.case_id: case.verdicts for case in run.results} for run in (one, other))
    for case_id in sorted(ones | others):
        yield "case", case_id, paired(ones.get(case_id, ()), others.get(case_id, ()))
    yield "run", "", paired(one.aggregate, other.aggregate)


def verdict_lists(run: Run) -> Iterator[tuple[Scope, str, Sequence[Verdict]]]:
    yield "run", "", run.aggregate
    for case in run.results:
        yield "case", case.case_id, case.verdicts


def identities(verdicts: Sequence[Verdict]) -> tuple[str, ...]:
    return tuple([verdict.assertion_id for verdict in verdicts])


@lru_cache(_LAYOUTS_REMEMBERED)
def slots(identities: tuple[str, ...]) -> tuple[Slot, ...]:
    occurrences: dict[str, Iterator[int]] = defaultdict(count)
    return tuple((identity, next(occurrences[identity])) for identity in identities)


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


def paired(ones: Sequence[Verdict], others: Sequence[Verdict]) -> list[Pair]:
    return [
        (None if one is None else ones[one], None if other is None else others[other])
        for one, other in _positions(identities(ones), identities(others))
    ]


@lru_cache(_LAYOUTS_REMEMBERED)
def _positions(ones: tuple[str, ...], others: tuple[str, ...]) -> list[tuple[int | None, int | None]]:
    here, there = ({slot: position for position, slot in enumerate(slots(side))} for side in (ones, others))
    return [(here.get(slot), there.get(slot)) for slot in sorted(here | there)]
