"""The stored form of a run, schema 21."""

from typing import Any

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
from digline.core.verdicts import Status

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
