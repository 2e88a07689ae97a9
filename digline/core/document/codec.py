"""Runs to JSON and back."""

import codecs
import json
import re
from typing import Any

import msgspec

from digline.core.document.run import CaseResult, Run
from digline.core.document.schema import (
    RUN_FIELDS,
    SCHEMA_VERSION,
    CaseRecord,
    RunRecord,
    VerdictRecord,
    run_record,
)
from digline.core.document.upgrades import upgrade
from digline.core.perimeter.redaction import NOTHING_EXTRA, Disclosure, redact
from digline.core.refusals import Refusal, Unreadable
from digline.core.verdicts import Score, Verdict
from digline.core.wording import say


class _Versioned(msgspec.Struct):
    schema_version: int


def run_to_json(run: Run, *, redacted: bool = False, disclosure: Disclosure = NOTHING_EXTRA) -> str:
    return to_json(run_record(redact(run, disclosure) if redacted else run)).decode()


def run_from_json(payload: str | bytes) -> Run:
    """Read a document of any supported schema."""
    try:
        data = _without_bom(payload)
        if schema_version_of(data) == SCHEMA_VERSION:
            record = msgspec.json.decode(data, type=RunRecord)
        else:
            record = msgspec.convert(upgrade(msgspec.json.decode(data)), RunRecord)
        return Run(
            results=[case_from_record(case) for case in record.results],
            aggregate=[_verdict(verdict) for verdict in record.aggregate],
            **{name: getattr(record, name) for name in RUN_FIELDS},
        )
    except Unreadable:
        raise
    except (msgspec.DecodeError, UnicodeError, RecursionError, OverflowError, Refusal) as error:
        raise Unreadable(say("This is not a valid run document."), cause=str(error)) from None


def schema_version_of(payload: str | bytes) -> int:
    return msgspec.json.decode(_without_bom(payload), type=_Versioned).schema_version


def to_json(record: Any) -> bytes:
    """Sorted keys, two spaces and a final newline: the layout of every JSON file in a store."""
    return msgspec.json.format(to_json_line(record), indent=2) + b"\n"


def to_json_line(record: Any) -> bytes:
    # Python's encoder spells numbers as stored documents do (1e-06), which msgspec's does not.
    data = msgspec.to_builtins(record)
    text = json.dumps(data, sort_keys=True, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    try:
        return text.encode()
    except UnicodeEncodeError:  # half of a surrogate pair is no character, so it is spelt out
        return re.sub("[\ud800-\udfff]", lambda half: f"\\\\u{ord(half[0]):04x}", text).encode()


def case_from_record(record: CaseRecord) -> CaseResult:
    return CaseResult(
        record.case_id,
        [_verdict(verdict) for verdict in record.verdicts],
        record.suspended_reason if record.suspended else None,
        record.responses,
        record.canary,
        record.calibration,
        record.error_kind,
    )


def _verdict(record: VerdictRecord) -> Verdict:
    score = Score(
        record.assertion,
        record.score,
        record.metadata,
        record.samples,
        record.sample_min,
        record.sample_max,
        record.sample_means,
    )
    return Verdict(
        score,
        record.threshold,
        record.status,
        record.reason,
        record.tolerance,
        record.judged,
        assertion_id=record.assertion_id,
        floor_standard_errors=record.floor_standard_errors,
    )


def _without_bom(payload: str | bytes) -> bytes:
    return (payload.encode() if isinstance(payload, str) else payload).removeprefix(codecs.BOM_UTF8)
