"""Runs to JSON and back."""

import codecs
import hashlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache

import msgspec
from msgspec import structs

from digline.core.document.json_text import exact_line, indented, quick_line
from digline.core.document.run import CaseResult, Run, new_case, run_record
from digline.core.document.schema import RUN_FIELDS, SCHEMA_VERSION, CaseRecord, RunRecord
from digline.core.document.stored_verdicts import verdict_from_json, verdict_from_record
from digline.core.document.upgrades import upgrade
from digline.core.phrases import say
from digline.core.refusals import Refusal, Unreadable
from digline.core.verdicts import Verdict

_VERDICTS_REMEMBERED = 1024


class _Versioned(msgspec.Struct):
    schema_version: int


class _UnopenedCase(CaseRecord, frozen=True):
    verdicts: tuple[msgspec.Raw, ...]  # type: ignore[assignment]


class _UnopenedRun(RunRecord, frozen=True):
    """Its verdicts are still text. Many are the same text, which is then checked and built only once."""

    results: tuple[_UnopenedCase, ...]


_decode_run = msgspec.json.Decoder(_UnopenedRun).decode


def run_to_bytes(run: Run) -> bytes:
    exact_line([run.usage, run.target_config, run.judge_config])  # here, NaN must not turn into null
    return indented(quick_line(run_record(run)))


def run_from_json(payload: str | bytes) -> Run:
    """Read a run from its JSON document, as `run_to_json` or a store wrote it.

    An older schema is upgraded as it is read. A document that is not valid, or whose schema is too old or
    too new, raises `Refusal`.
    """
    with refusing_damage():
        return _read(without_bom(payload))


def verdicts_digest(payload: bytes) -> bytes | None:
    """Of all but the answers and the time of promotion, as spelt. None if it is no document of today's."""
    try:
        record = _decode_run(payload)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return None
    found = hashlib.sha256(msgspec.json.encode(structs.replace(record, results=(), promoted_at="")))
    for case in record.results:
        found.update(msgspec.json.encode(structs.replace(case, responses=())))
    return found.digest()


@contextmanager
def refusing_damage() -> Iterator[None]:
    try:
        yield
    except Unreadable:
        raise
    except (msgspec.DecodeError, UnicodeError, RecursionError, OverflowError, Refusal) as error:
        raise Unreadable(say("This is not a valid run document."), cause=str(error)) from None


def schema_version_of(payload: str | bytes) -> int:
    return msgspec.json.decode(without_bom(payload), type=_Versioned).schema_version


def case_from_record(record: CaseRecord) -> CaseResult:
    return _case(record, map(verdict_from_record, record.verdicts))


def _read(data: bytes) -> Run:
    with suppress(msgspec.ValidationError):
        if (record := _decode_run(data)).schema_version == SCHEMA_VERSION:
            opened = lru_cache(_VERDICTS_REMEMBERED)(verdict_from_json)
            return run_from_record(
                record, (_case(case, map(opened, map(bytes, case.verdicts))) for case in record.results)
            )
    # It is older, or it is faulty. Reading it whole says where.
    if schema_version_of(data) == SCHEMA_VERSION:
        whole = msgspec.json.decode(data, type=RunRecord)
    else:
        whole = msgspec.convert(upgrade(msgspec.json.decode(data)), RunRecord)
    return run_from_record(whole, map(case_from_record, whole.results))


def run_from_record(record: RunRecord, results: Iterable[CaseResult]) -> Run:
    return Run(
        results=tuple(results),
        aggregate=tuple(map(verdict_from_record, record.aggregate)),
        **{name: getattr(record, name) for name in RUN_FIELDS},
    )


def _case(record: CaseRecord, verdicts: Iterable[Verdict]) -> CaseResult:
    return new_case(
        record.case_id,
        tuple(verdicts),
        record.suspended_reason if record.suspended else None,
        record.responses,
        record.canary,
        record.calibration,
        record.error_kind,
    )


def without_bom(payload: str | bytes) -> bytes:
    return (payload.encode() if isinstance(payload, str) else payload).removeprefix(codecs.BOM_UTF8)
