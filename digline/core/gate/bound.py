"""What the house is told of a run beyond its tally, and how much a leak could put in all of it."""

from collections.abc import Callable, Mapping
from math import ceil, log2
from typing import NamedTuple, get_args

from msgspec import Struct

from digline.core.findings.finding import MOST_FINDINGS, MOST_TRAITS, Kind, TraitName
from digline.core.findings.languages import LANGUAGES
from digline.core.gate.judgement import Judgement
from digline.core.gate.verdict import Cause, Caution, VerdictState
from digline.core.policy import HouseSees

MOST_WORSE = 20
# When a request of 30 minutes ends, to a tenth of a second, and ten steps of progress to half a second each.
_TIMING = 110


class WorseCase(Struct, frozen=True):
    """A case of the baseline, and the baseline's checks on which it got worse. Each is a name, or a token."""

    token: str
    checks: tuple[str, ...]


class Bound(NamedTuple):
    """In bytes. None if all the cases could cross."""

    each_request: int | None
    requests: int  # in a day


def worse_cases(
    judgement: Judgement, case_token: Callable[[str], str], check_label: Callable[[str], str]
) -> tuple[WorseCase, ...]:
    """The largest falls first, and otherwise by token, since the order of the names would tell of them."""
    falls: dict[str, float] = {}
    checks: dict[str, set[str]] = {}
    for delta in judgement.comparison.deltas if judgement.comparison else ():
        if delta.scope == "case" and delta.stops_the_gate and delta.baseline:
            token = case_token(delta.case_id)
            falls[token] = max(falls.get(token, 0), delta.fall)
            checks.setdefault(token, set()).add(check_label(delta.baseline.name))
    first = sorted(falls, key=lambda token: (-falls[token], token))[:MOST_WORSE]
    return tuple(WorseCase(token, tuple(sorted(checks[token]))) for token in first)


def bits_by_field(cases: int, checks: int) -> Mapping[str, float]:
    """For each field of a request's reply that the code under test can move."""
    of_cases, flags = log2(cases + 1), len((*get_args(Cause), *get_args(Caution), "fell", "carried"))
    traits = len(get_args(TraitName)) + LANGUAGES + cases
    return {
        "done": _TIMING,
        # The number of cases is the owner's, and the exit code follows from the state.
        "result": 5 * of_cases + log2(len(get_args(VerdictState))) + flags,
        "worse": min(cases, MOST_WORSE) * (of_cases + checks),
        "discounted": checks,
        # There are no more groups than cases.
        "findings": MOST_FINDINGS
        * (log2(len(get_args(Kind))) + of_cases + checks + MOST_TRAITS * log2(traits)),
    }


def bytes_in_a_request(house_sees: HouseSees, cases: int, checks: int) -> int | None:
    if house_sees == "tokens":
        return None
    bits = bits_by_field(cases, checks)
    return ceil(sum(bits.values() if house_sees == "findings" else (bits["done"], bits["result"])) / 8)
