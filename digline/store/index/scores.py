"""Each run's scores under the name table's tokens: of every case, and of the run as a whole."""

import re
import string
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from statistics import fmean
from typing import ClassVar, Literal, TypeVar

import msgspec

from digline.core.aggregates import split_grouped_name
from digline.core.comparison.pairs import Scope
from digline.core.document.run import CaseResult, Run
from digline.core.limits import at_precision
from digline.core.perimeter.erased_cases import erased_token
from digline.core.perimeter.projection import Minter
from digline.core.phrases import say
from digline.core.refusals import Conflict
from digline.core.verdicts import Status, Verdict
from digline.store.index.backfill import Damaged, Rows, fill
from digline.store.index.cache import Cache, stamp
from digline.store.layout import StoredSuite
from digline.store.name_table import minting, resolving
from digline.store.runs import read_run, run_file

T = TypeVar("T")

CaseStatus = Status | Literal["suspended", "absent"]

# A run's cases are kept in buckets, by their token's first character, so that a history reads little.
_BUCKETS = string.ascii_letters + string.digits + "-_"
_MEASURES = "measures"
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
_Scores = tuple[CaseStatus, list[tuple[int, Status, float | None, float]]]  # each by its place in `checks`


class _Bucket(msgspec.Struct, array_like=True):
    created_at: str
    checks: list[_Check]
    cases: dict[str, bytes]  # each is decoded only when it is asked for


def case_scores(
    suite: StoredSuite, token: str, keys: Sequence[str], timeout_s: float | None = None
) -> Rows[CaseInRun]:
    def on_bucket(key: str, bucket: _Bucket) -> CaseInRun:
        if token not in bucket.cases:
            return CaseInRun(key, bucket.created_at, "absent", [])
        status, scores = msgspec.msgpack.decode(bucket.cases[token], type=_Scores)
        checks = [CheckScore(*bucket.checks[n], state, score, limit) for n, state, score, limit in scores]
        return CaseInRun(key, bucket.created_at, status, sorted(checks, key=lambda check: check.name))

    part = token[0] if token and token[0] in _BUCKETS else _BUCKETS[0]
    rows = _rows(suite, keys, part, _Bucket, timeout_s)
    found = {key: row if isinstance(row, Damaged) else on_bucket(key, row) for key, row in rows.found.items()}
    return Rows(found, rows.pending)


def measures(suite: StoredSuite, keys: Sequence[str], timeout_s: float | None = None) -> Rows[RunMeasures]:
    return _rows(suite, keys, _MEASURES, RunMeasures, timeout_s)


def _rows(
    suite: StoredSuite, keys: Sequence[str], part: str, shape: type[T], timeout_s: float | None
) -> Rows[T]:
    with resolving(suite) as names:
        stamps = {key: f"{names.table_id} {stamp(run_file(suite, key))}" for key in keys}
    cache, make = Cache(suite, "scores"), partial(_parts, suite)
    return fill(
        cache, shape, stamps, make, lambda key: [run_file(suite, key)], part=part, timeout_s=timeout_s
    )


def _parts(suite: StoredSuite, key: str) -> dict[str, object]:
    before = stamp(run_file(suite, key))
    run = read_run(suite, key)
    with minting(suite) as mint:
        parts: dict[str, object] = {_MEASURES: _measures(run, mint), **_buckets(run, mint)}
        # Leaving by an error takes the new tokens back, or they could restore a name just erased.
        if stamp(run_file(suite, key)) != before:
            raise Conflict(
                say("Another process is working on this suite."), say("Try again when it has finished.")
            )
    return parts


def _buckets(run: Run, mint: Minter) -> dict[str, _Bucket]:
    places: dict[tuple[str, str], int] = defaultdict(lambda: len(places))
    cases: dict[str, dict[str, bytes]] = {bucket: {} for bucket in _BUCKETS}
    for case in run.results:
        token = erased_token(case.case_id) or mint("case", case.case_id)
        scores = [
            (places[v.name, v.assertion_id], v.status, v.score.score, v.threshold) for v in case.verdicts
        ]
        cases[token[0]][token] = msgspec.msgpack.encode((case_status(case), scores))
    checks = [_check(name, assertion_id, mint) for name, assertion_id in places]
    return {bucket: _Bucket(run.created_at, checks, held) for bucket, held in cases.items()}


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
