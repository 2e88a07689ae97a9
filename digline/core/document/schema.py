"""The stored form of a run, schema 21."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from digline.core.document.parts import (
    REDACTED,
    Artifact,
    CalibrationBand,
    ErrorKind,
    Record,
    RecordedResponse,
    RunUsage,
    SystemConfig,
)
from digline.core.identity import canonical
from digline.core.sharing import once_each
from digline.core.verdicts import Status, Verdict

if TYPE_CHECKING:
    from digline.core.document.run import CaseResult, Run

SCHEMA_VERSION = 21


class VerdictRecord(Record, frozen=True):
    assertion: str
    assertion_id: str
    score: float | None
    status: Status
    threshold: int | float
    tolerance: int | float
    metadata: dict[str, Any]
    reason: str = REDACTED
    samples: tuple[float, ...] = ()
    sample_min: float | None = None
    sample_max: float | None = None
    sample_means: bool = False
    judged: bool = False
    floor_standard_errors: int | float | None = None


class CaseRecord(Record, frozen=True):
    case_id: str
    suspended: bool
    verdicts: tuple[VerdictRecord, ...]
    suspended_reason: str = REDACTED
    responses: tuple[RecordedResponse, ...] = ()
    canary: bool = False
    calibration: CalibrationBand | None = None
    error_kind: ErrorKind | None = None


class RunRecord(Record, frozen=True):
    schema_version: int
    tenant: str
    environment: str
    suite: str
    config_hash: str
    created_at: str
    git_commit: str | None
    redacted: bool
    projected: bool
    metadata: dict[str, Any]
    results: tuple[CaseRecord, ...]
    aggregate: tuple[VerdictRecord, ...]
    artifacts: dict[str, Artifact]
    target_config: SystemConfig
    judge_config: SystemConfig
    pinned: tuple[str, ...] = ()
    digline_version: str = ""
    promoted_at: str = ""
    rejudged_from: str | None = None
    resumed_at: tuple[str, ...] = ()
    judge_samples: int = 0
    usage: RunUsage | None = None
    modules_unchecked: tuple[str, ...] | None = None
    name_table: str | None = None


# Fields that a record and its value hold in the same form.
RUN_FIELDS = [n for n in RunRecord.__struct_fields__ if n not in ("schema_version", "results", "aggregate")]


def run_record(run: "Run") -> RunRecord:
    fields = {name: getattr(run, name) for name in RUN_FIELDS}
    fields |= {"metadata": canonical(run.metadata), "artifacts": dict(run.artifacts)}
    record_of = once_each(_verdict_record)
    return RunRecord(
        schema_version=SCHEMA_VERSION,
        results=tuple(_case_record(case, map(record_of, case.verdicts)) for case in run.results),
        aggregate=tuple(map(_verdict_record, run.aggregate)),
        **fields,
    )


def case_record(case: "CaseResult") -> CaseRecord:
    return _case_record(case, map(_verdict_record, case.verdicts))


def _case_record(case: "CaseResult", verdicts: Iterable[VerdictRecord]) -> CaseRecord:
    return CaseRecord(
        case.case_id,
        case.suspended is not None,
        tuple(verdicts),
        _reason(case.suspended),
        tuple(case.responses),
        case.canary,
        case.calibration,
        case.error_kind,
    )


def _verdict_record(verdict: Verdict) -> VerdictRecord:
    score = verdict.score
    return VerdictRecord(
        score.name,
        verdict.assertion_id,
        score.score,
        verdict.status,
        verdict.threshold,
        verdict.tolerance,
        canonical(score.metadata) if score.metadata else {},
        _reason(verdict.reason),
        tuple(score.samples),
        score.sample_min,
        score.sample_max,
        score.sample_means,
        verdict.judged,
        verdict.floor_standard_errors,
    )


def _reason(text: str | None) -> str:
    """A default is left out of the document only when it is the very same object."""
    return REDACTED if text is None or text == REDACTED else text
