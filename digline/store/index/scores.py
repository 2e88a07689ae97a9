"""Each run's scores under the name table's tokens: of every case, and of the run as a whole."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from statistics import fmean
from typing import ClassVar, Literal, NamedTuple

from digline.core.aggregates import split_grouped_name
from digline.core.comparison.pairs import Scope
from digline.core.document.run import CaseResult, Run
from digline.core.limits import at_precision
from digline.core.perimeter.erased_cases import erased_token
from digline.core.perimeter.projection import Minter
from digline.core.verdicts import Status, Verdict
from digline.store.base.layout import StoredSuite
from digline.store.cache.disk import CacheEntry, Parts, Rows, read_rows
from digline.store.name_table.tokens import minting, table_in_use
from digline.store.receipts.intent import undisturbed
from digline.store.runs.documents import read_run, run_file

CaseStatus = Status | Literal["suspended", "absent"]

_DIGEST = re.compile("[0-9a-f]{16}")


@dataclass(frozen=True, slots=True)
class CheckScore:
    name: str
    assertion_id: str
    status: Status
    score: float | None
    threshold: float


@dataclass(frozen=True, slots=True)
class CaseInRun:
    damaged: ClassVar[bool] = False

    key: str
    created_at: str
    status: CaseStatus
    checks: list[CheckScore]


@dataclass(frozen=True, slots=True)
class MeasureScore:
    """An aggregate of the whole run, or a check's mean. A mean that left out an error has no score."""

    name: str
    assertion_id: str
    scope: Scope
    score: float | None
    threshold: float


@dataclass(frozen=True, slots=True)
class RunMeasures:
    damaged: ClassVar[bool] = False

    key: str
    created_at: str
    measures: list[MeasureScore]


_Check = tuple[str, str]  # the token of its name, and its identity


class _Scores(NamedTuple):
    status: CaseStatus
    scores: list[tuple[int, Status, float | None, float]]  # each by its check's place in the list of checks


def case_scores(
    suite: StoredSuite, token: str, keys: Sequence[str], timeout_s: float | None = None
) -> Rows[CaseInRun]:
    entry_of = _entries(suite)

    def row(key: str, may_make: bool) -> CaseInRun:
        entry = entry_of(key)
        created_at, checks = entry.required("checks", tuple[str, list[_Check]], may_make=may_make)
        status, scores = entry.value(f"case {token}", _Scores) or _Scores("absent", [])
        found = [CheckScore(*checks[n], state, score, limit) for n, state, score, limit in scores]
        return CaseInRun(key, created_at, status, sorted(found, key=lambda check: check.name))

    return read_rows(keys, row, timeout_s)


def measures(suite: StoredSuite, keys: Sequence[str], timeout_s: float | None = None) -> Rows[RunMeasures]:
    entry_of = _entries(suite)
    return read_rows(
        keys, lambda key, may: entry_of(key).required("measures", RunMeasures, may_make=may), timeout_s
    )


def _entries(suite: StoredSuite) -> Callable[[str], CacheEntry]:
    table = table_in_use(suite)
    return lambda key: CacheEntry(
        suite, ("scores", key, table), run_file(suite, key), partial(_parts, suite, key)
    )


def _parts(suite: StoredSuite, key: str) -> Parts:
    places: dict[tuple[str, str], int] = defaultdict(lambda: len(places))
    with undisturbed(suite):  # or a new token could bring back a name that was just erased
        run = read_run(suite, key)
        with minting(suite) as mint:
            parts: dict[str, object] = {"measures": _measures(run, mint)}
            for case in run.results:
                token = erased_token(case.case_id) or mint("case", case.case_id)
                scores = [
                    (places[v.name, v.assertion_id], v.status, v.score.score, v.threshold)
                    for v in case.verdicts
                ]
                parts[f"case {token}"] = _Scores(case_status(case), scores)
            parts["checks"] = run.created_at, [_check(*each, mint) for each in places]
    return parts.items()


def case_status(case: CaseResult) -> CaseStatus:
    if case.suspended is not None:
        return "suspended"
    if case.errored or not case.verdicts:
        return "error"
    if case.calibration:
        return "fail" if case.out_of_band else "pass"
    return "pass" if all(verdict.passed for verdict in case.verdicts) else "fail"


def _measures(run: Run, mint: Minter) -> RunMeasures:
    of_check: dict[tuple[str, str], list[Verdict]] = defaultdict(list)
    for verdict in (v for case in run.results if case.ordinary for v in case.verdicts):
        of_check[verdict.name, verdict.assertion_id].append(verdict)
    found = [
        MeasureScore(*_check(v.name, v.assertion_id, mint), "run", v.score.score, v.threshold)
        for v in run.aggregate
        if split_grouped_name(v.name)[1] is None
    ]
    found += [
        MeasureScore(*_check(*check, mint), "case", _mean(verdicts), min(v.threshold for v in verdicts))
        for check, verdicts in of_check.items()
    ]
    return RunMeasures(run.key, run.created_at, sorted(found, key=lambda measure: measure.name))


def _mean(verdicts: Sequence[Verdict]) -> float | None:
    scores = [verdict.score.score for verdict in verdicts if verdict.score.score is not None]
    return at_precision(fmean(scores)) if len(scores) == len(verdicts) else None


def _check(name: str, assertion_id: str, mint: Minter) -> _Check:
    # Another program's document may have any text for an identity.
    return mint("check", name), assertion_id if _DIGEST.fullmatch(assertion_id) else ""
