"""Runs to JSON and back."""

import codecs
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from typing import Any

import msgspec

from digline.core.document.json_text import exact_line, indented, quick_line
from digline.core.document.run import CaseResult, Run, run_record
from digline.core.document.schema import RUN_FIELDS, SCHEMA_VERSION, CaseRecord, RunRecord, VerdictRecord
from digline.core.document.upgrades import upgrade
from digline.core.phrases import say
from digline.core.refusals import Refusal, Unreadable
from digline.core.verdicts import Score, Verdict

_VERDICTS_REMEMBERED = 4096


class _Versioned(msgspec.Struct):
    schema_version: int


class _UnopenedCase(CaseRecord, frozen=True):
    verdicts: tuple[msgspec.Raw, ...]  # type: ignore[assignment]


class _UnopenedRun(RunRecord, frozen=True):
    """Its verdicts are still text. Many are the same text, which is then checked and built only once."""

    results: tuple[_UnopenedCase, ...]


_decode_run = msgspec.json.Decoder(_UnopenedRun).decode
_decode_verdict = msgspec.json.Decoder(VerdictRecord).decode


def run_to_bytes(run: Run) -> bytes:
    exact_line([run.usage, run.target_config, run.judge_config])  # here, NaN must not turn into null
    return indented(quick_line(run_record(run)))


def run_from_json(payload: str | bytes) -> Run:
    """Read a run from its JSON document, as `run_to_json` or a store wrote it.

    An older schema is upgraded as it is read. A document that is not valid, or whose schema is too old or
    too new, raises `Refusal`.
    """
    try:
        return _read(_without_bom(payload))
    except Unreadable:
        raise
    except (msgspec.DecodeError, UnicodeError, RecursionError, OverflowError, Refusal) as error:
        raise Unreadable(say("This is not a valid run document."), cause=str(error)) from None


def schema_version_of(payload: str | bytes) -> int:
    return msgspec.json.decode(_without_bom(payload), type=_Versioned).schema_version


def to_json(record: Any) -> bytes:
    """Sorted keys, two spaces and a final newline: the layout of every JSON file in a store."""
    return indented(exact_line(record))


def to_json_line(record: Any) -> bytes:
    return exact_line(record)


def case_from_record(record: CaseRecord) -> CaseResult:
    return _case(record, map(_verdict, record.verdicts))


def _read(data: bytes) -> Run:
    with suppress(msgspec.ValidationError):
        if (record := _decode_run(data)).schema_version == SCHEMA_VERSION:
            opened = lru_cache(_VERDICTS_REMEMBERED)(lambda text: _verdict(_decode_verdict(text)))
            return _run(
                record, (_case(case, map(opened, map(bytes, case.verdicts))) for case in record.results)
            )
    # It is older, or it is faulty. Reading it whole says where.
    if schema_version_of(data) == SCHEMA_VERSION:
        whole = msgspec.json.decode(data, type=RunRecord)
    else:
        whole = msgspec.convert(upgrade(msgspec.json.decode(data)), RunRecord)
    return _run(whole, map(case_from_record, whole.results))


def _run(record: RunRecord, results: Iterable[CaseResult]) -> Run:
    return Run(
        results=tuple(results),
        aggregate=tuple(map(_verdict, record.aggregate)),
        **{name: getattr(record, name) for name in RUN_FIELDS},
    )


def _case(record: CaseRecord, verdicts: Iterable[Verdict]) -> CaseResult:
    return CaseResult(
        record.case_id,
        tuple(verdicts),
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
