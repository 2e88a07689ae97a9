"""Runs to JSON and back."""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import lru_cache
from itertools import islice

import msgspec
from msgspec import structs

from digline.core.document.json_text import to_json, without_bom
from digline.core.document.parts import RecordedResponse
from digline.core.document.run import CaseResult, Run, case_record, run_record
from digline.core.document.schema import RUN_FIELDS, SCHEMA_VERSION, CaseRecord, RunRecord, VerdictRecord
from digline.core.document.upgrades import upgrade
from digline.core.phrases import say
from digline.core.refusals import Refusal, Unreadable
from digline.core.verdicts import Score, Verdict

_VERDICTS_REMEMBERED, _CASES_AT_A_TIME = 1024, 200
_RESULTS = b'\n  "results": ['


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
    return b"".join(run_to_chunks(run))


def run_to_chunks(run: Run) -> Iterator[bytes]:
    """The document a few cases at a time, so that a large one is never in memory whole."""
    head = run_record(run, cases=())
    return document_chunks(head, map(case_record, run.results))


def document_chunks(head: RunRecord, cases: Iterable[CaseRecord]) -> Iterator[bytes]:
    before, _, after = to_json(head).partition(_RESULTS + b"]")
    yield before + _RESULTS
    cases, separator = iter(cases), b""
    while some := list(islice(cases, _CASES_AT_A_TIME)):
        text = to_json({"results": some})  # at the depth that they have in the document
        yield separator + text[len(b"{" + _RESULTS) : -len(b"\n  ]\n}\n")]
        separator = b","
    yield (b"\n  ]" if separator else b"]") + after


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
            opened = lru_cache(_VERDICTS_REMEMBERED)(lambda text: verdict_from_record(_decode_verdict(text)))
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
    return CaseResult(
        record.case_id,
        tuple(verdicts),
        record.suspended_reason if record.suspended else None,
        record.responses,
        record.canary,
        record.calibration,
        record.error_kind,
    )


def verdict_from_record(record: VerdictRecord) -> Verdict:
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


def shortened_to(run: Run, most: int) -> Run:
    """The run itself if its document has at most so many bytes. Otherwise it loses its longest answers."""
    if (excess := sum(map(len, run_to_chunks(run))) - most) <= 0:
        return run
    rows = [list(case.responses) for case in run.results]
    sizes = [
        (len(a.output or "") + len(a.input or ""), n, m)
        for n, row in enumerate(rows)
        for m, a in enumerate(row)
    ]
    for size, n, m in sorted(sizes, reverse=True):
        if excess > 0 and (answer := rows[n][m]).output is not None:
            rows[n][m] = RecordedResponse(
                oversize=True, cost_usd=answer.cost_usd, latency_ms=answer.latency_ms, usage=answer.usage
            )
            excess -= size
    return replace(
        run, results=[replace(case, responses=row) for case, row in zip(run.results, rows, strict=True)]
    )
