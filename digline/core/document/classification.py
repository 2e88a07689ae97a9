"""Every stored field, and what it may hold in a projection. A field that is not listed is refused."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, Literal, TypeVar

from digline.core.aggregates import COUNT_KEYS, split_grouped_name
from digline.core.ceilings import CASES
from digline.core.document.parts import (
    REDACTED,
    Artifact,
    CalibrationBand,
    CallTotals,
    Record,
    RecordedResponse,
    RecordedToolCall,
    RunUsage,
    SystemConfig,
    Tokens,
)
from digline.core.document.schema import CaseRecord, RunRecord, VerdictRecord
from digline.core.limits import are_stored_scores, at_precision, is_rounded
from digline.core.validation import is_number
from digline.core.verdicts import GROUPS, JUDGEMENTS, LATER_SCORES, RETRIED, UNRECONCILED

# 128 bits fill 21 characters, and two bits of the last.
TOKEN_PATTERN = r"[A-Za-z0-9_-]{21}[AQgw]"
RUN_KEY_PATTERN = r"\d{4}-\d\d-\d\dT[\d-]{8,25}Z?-[0-9a-f]{16}"
MOST_SAMPLES = 1000

Test = Callable[[Any], bool]
R = TypeVar("R", bound=Record)
_SCALARS = frozenset({str, int, float, bool, type(None)})


@dataclass(frozen=True, slots=True)
class Crossing:
    kind: Literal["ours", "house", "token", "absent"]
    allows: Test


def _matches(pattern: str) -> Test:
    compiled = re.compile(pattern, re.ASCII)
    return lambda value: isinstance(value, str) and compiled.fullmatch(value) is not None


def _up_to(most: float) -> Test:
    def allows(value: Any) -> bool:
        if type(value) is float:  # a run has many thousands
            return 0 <= value <= most and is_rounded(value)
        return is_number(value) and 0 <= value <= most and value == at_precision(value)

    return allows


def _counts(length: int, most: int) -> Test:
    return lambda values: (
        type(values) is list
        and len(values) <= length
        and all(type(v) is int and 0 <= v <= most for v in values)
    )


def _optional(test: Test) -> Test:
    return lambda value: value is None or value == "" or test(value)


def _each(test: Test) -> Test:
    return lambda values: isinstance(values, (list, tuple)) and all(map(test, values))


def _ordered(values: Any) -> bool:
    """The order of a list could tell a name, so it is the order of the tokens."""
    return list(values) == sorted(values)


def _token_list(values: Any) -> bool:
    return values is None or (_each(is_token)(values) and _ordered(values))


def _verdict_list(verdicts: Any) -> bool:
    return _ordered([verdict.assertion for verdict in verdicts])


def _verdict_name(name: str) -> bool:
    return all(is_token(part) for part in split_grouped_name(name) if part is not None)


is_token = _matches(TOKEN_PATTERN)
_digest = _matches(r"[0-9a-f]{16}")
_moment = _matches(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d{1,9})?(Z|[+-]\d\d:\d\d)?")
is_run_key = _matches(RUN_KEY_PATTERN)
is_version = _matches(r"\d{1,4}(\.\d{1,4}){1,3}((a|b|rc|\.post|\.dev)\d{1,4})?")
_share = _up_to(1)


def _shares(values: Any) -> bool:
    return isinstance(values, list | tuple) and (are_stored_scores(values) or all(map(_share, values)))


_FLAG = Crossing("ours", lambda value: value is None or isinstance(value, bool))
_SET = Crossing("ours", lambda value: value is True)
_NUMBER = Crossing("ours", _optional(is_number))
_SHARE = Crossing("ours", _optional(_share))
_DIGEST = Crossing("ours", _digest)
_PARTS = Crossing("ours", lambda value: value is None or isinstance(value, Record))
_HOUSE = Crossing("house", lambda value: value is None or isinstance(value, str))
_TOKEN = Crossing("token", is_token)
_TOKENS = Crossing("token", _token_list)
_VERDICTS = Crossing("token", _verdict_list)
_ABSENT = Crossing("absent", lambda value: value in (None, False, "", {}, REDACTED))

CLASSIFICATION: Mapping[type[Record], Mapping[str, Crossing]] = {
    RunRecord: {
        "schema_version": _NUMBER,
        "tenant": _HOUSE,
        "environment": _HOUSE,
        "suite": _HOUSE,
        "git_commit": _HOUSE,
        "config_hash": _DIGEST,
        "created_at": Crossing("ours", _moment),
        "promoted_at": Crossing("ours", _optional(_moment)),
        "resumed_at": Crossing("ours", _each(_moment)),
        "rejudged_from": Crossing("ours", _optional(is_run_key)),
        "digline_version": Crossing("ours", _optional(is_version)),
        "name_table": Crossing("ours", is_token),
        "redacted": _SET,
        "projected": _SET,
        "judge_samples": Crossing("ours", _up_to(MOST_SAMPLES)),
        "usage": _PARTS,
        "target_config": _PARTS,
        "judge_config": _PARTS,
        "results": Crossing("token", lambda cases: _ordered([case.case_id for case in cases])),
        "aggregate": _VERDICTS,
        "artifacts": Crossing("token", lambda paths: all(map(is_token, paths))),
        "pinned": _TOKENS,
        "modules_unchecked": _TOKENS,
        "metadata": _ABSENT,
    },
    CaseRecord: {
        "case_id": _TOKEN,
        "suspended": _FLAG,
        "suspended_reason": _ABSENT,
        "verdicts": _VERDICTS,
        "responses": Crossing("ours", _each(lambda response: isinstance(response, RecordedResponse))),
        "canary": _FLAG,
        "calibration": _PARTS,
        "error_kind": Crossing("ours", _optional(_matches("raised|shape"))),
    },
    VerdictRecord: {
        "assertion": Crossing("token", _verdict_name),
        "assertion_id": _DIGEST,
        "score": _SHARE,
        "status": Crossing("ours", _matches("pass|fail|error")),
        "threshold": _NUMBER,
        "tolerance": _NUMBER,
        # The bound on an aggregate's counts depends on the run: see `breaches`.
        "metadata": Crossing("ours", lambda metadata: isinstance(metadata, dict)),
        "reason": _ABSENT,
        "samples": Crossing("ours", _shares),
        "sample_min": _SHARE,
        "sample_max": _SHARE,
        "sample_means": _FLAG,
        "judged": _FLAG,
        "floor_standard_errors": _NUMBER,
    },
    CalibrationBand: {"check": _TOKEN, "assertion_id": _DIGEST, "low": _SHARE, "high": _SHARE},
    RecordedResponse: {
        "withheld": _SET,
        "output": _ABSENT,
        "kind": _ABSENT,
        "input": _ABSENT,
        "cost_usd": _ABSENT,
        "latency_ms": _ABSENT,
        "tool_calls": _ABSENT,
        "usage": _ABSENT,
        "oversize": _ABSENT,
    },
    RecordedToolCall: dict.fromkeys(
        ("tool", "tool_absence", "arguments", "status", "result", "result_absence"), _ABSENT
    ),
    Artifact: {"withheld": _SET, "sha": Crossing("token", _optional(is_token)), "text": _ABSENT},
    SystemConfig: {
        "values": Crossing("token", lambda values: all(map(is_token, (*values, *values.values())))),
        "withheld": _TOKENS,
        "identities": _TOKENS,
    },
    RunUsage: {"target": _PARTS, "judge": _PARTS},
    CallTotals: {
        "calls": _NUMBER,
        "counted": _NUMBER,
        "spent_usd": _NUMBER,
        "tokens": _PARTS,
        "every_call_seen": _FLAG,
        "every_cost_known": _FLAG,
    },
    Tokens: dict.fromkeys(
        ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens", "thinking_tokens"),
        _NUMBER,
    ),
}

# The metadata that the gate reads. Each is bounded, because a large number can spell a name.
_METADATA: Mapping[str, Test] = {
    "samples": _up_to(MOST_SAMPLES),
    "errored_samples": _up_to(MOST_SAMPLES),
    "claims_total": _up_to(MOST_SAMPLES),
    "agreement": _share,
    "spread": _share,
    "scores": lambda scores: _shares(scores) and len(scores) <= MOST_SAMPLES,
    LATER_SCORES: lambda scores: (
        type(scores) is list and len(scores) <= MOST_SAMPLES and _shares([s for s in scores if s is not None])
    ),
    GROUPS: _counts(2, CASES.default),
    RETRIED: _counts(1, MOST_SAMPLES),
    JUDGEMENTS: lambda value: value is True,
    UNRECONCILED: lambda value: value is True,
}


def crossing_metadata(metadata: Mapping[str, Any], *, out_of: int | None = None) -> dict[str, Any]:
    """The part of a verdict's metadata that may cross. An aggregate gives the run's cases as `out_of`."""
    tests = _METADATA if out_of is None else {**_METADATA, **dict.fromkeys(COUNT_KEYS, _up_to(out_of))}
    return {key: value for key, value in metadata.items() if key in tests and tests[key](value)}


def breaches(run: RunRecord) -> Iterator[str]:
    """The fields that hold what a projection may not. It names fields, and never their values."""
    verdicts = _each_once(verdict for case in run.results for verdict in case.verdicts)
    yield from _walk([run])
    of_key = defaultdict(list)
    for verdict in verdicts:
        for key, value in verdict.metadata.items():
            of_key[key].append(value)
    if not all(key in _METADATA and all(map(_METADATA[key], _distinct(of_key[key]))) for key in of_key):
        yield "metadata"
    for verdict in run.aggregate:
        if len(crossing_metadata(verdict.metadata, out_of=len(run.results))) < len(verdict.metadata):
            yield "metadata"


def _walk(records: Sequence[Record]) -> Iterator[str]:
    """They are of one type, and are read a field at a time, since most values repeat."""
    crossings = CLASSIFICATION.get(type(records[0]), {})
    for name in records[0].__struct_fields__:
        values = _distinct(list(map(attrgetter(name), records)))
        if name not in crossings or not all(map(crossings[name].allows, values)):
            yield name
            continue
        parts = _each_once(_records_in(values))
        for kind in set(map(type, parts)):
            yield from _walk([part for part in parts if type(part) is kind])


def _records_in(values: Collection[object]) -> Iterator[Record]:
    if _SCALARS.issuperset(map(type, values)):
        return
    for value in values:
        inner = value.values() if isinstance(value, dict) else value if isinstance(value, tuple) else (value,)
        if not _SCALARS.issuperset(map(type, inner)):
            yield from (each for each in inner if isinstance(each, Record))


def _distinct(values: Collection[Any]) -> Collection[Any]:
    """A set would take 1 for True, so it is used only among values of one type, or None."""
    kinds = set(map(type, values)) - {type(None)}
    return set(values) if len(kinds) < 2 and kinds <= _SCALARS else values


def _each_once(records: Iterable[R]) -> list[R]:
    """Cases share their verdicts."""
    return list({id(record): record for record in records}.values())
