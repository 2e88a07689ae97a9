"""Runs to JSON and back."""

import codecs
import hashlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

import msgspec
from msgspec import structs

from digline.core.ceilings import DEEPEST
from digline.core.document.json_text import exact_line, indented, quick_line
from digline.core.document.run import CaseResult, Run, new_case, run_record
from digline.core.document.schema import RUN_FIELDS, SCHEMA_VERSION, CaseRecord, RunRecord, VerdictRecord
from digline.core.document.upgrades import upgrade
from digline.core.limits import at_precision
from digline.core.phrases import say
from digline.core.refusals import Refusal, Unreadable
from digline.core.verdicts import Score, Status, Verdict, new_score, new_verdict

_VERDICTS_REMEMBERED = 1024


class _Versioned(msgspec.Struct):
    schema_version: int


class _UnopenedCase(CaseRecord, frozen=True):
    verdicts: tuple[msgspec.Raw, ...]  # type: ignore[assignment]


class _UnopenedRun(RunRecord, frozen=True):
    """Its verdicts are still text. Many are the same text, which is then checked and built only once."""

    results: tuple[_UnopenedCase, ...]


class _SkimmedVerdict(VerdictRecord, frozen=True):
    metadata: msgspec.Raw  # type: ignore[assignment]


class _SkimmedCase(CaseRecord, frozen=True):
    verdicts: tuple[_SkimmedVerdict, ...]


class _SkimmedRun(RunRecord, frozen=True):
    results: tuple[_SkimmedCase, ...]


class Skimmed(NamedTuple):
    """A document for finding and erasing text, which is several times quicker to read than a run.

    `head` has no cases. `cases` are as stored, with the metadata of each verdict left as JSON.
    """

    head: Run
    cases: Sequence[CaseRecord]

    def to_bytes(self) -> bytes:
        return indented(quick_line(structs.replace(run_record(self.head), results=self.cases)))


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
    with _refusing():
        return _read(_without_bom(payload))


def skim(payload: bytes) -> Skimmed:
    with _refusing():
        with suppress(msgspec.ValidationError):
            record = msgspec.json.decode(_without_bom(payload), type=_SkimmedRun)
            if record.schema_version == SCHEMA_VERSION:
                return Skimmed(_run(record, ()), record.results)
        run = _read(_without_bom(payload))
        return Skimmed(replace(run, results=()), run_record(run).results)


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
def _refusing() -> Iterator[None]:
    try:
        yield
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
            opened = lru_cache(_VERDICTS_REMEMBERED)(_opened)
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
    return new_case(
        record.case_id,
        tuple(verdicts),
        record.suspended_reason if record.suspended else None,
        record.responses,
        record.canary,
        record.calibration,
        record.error_kind,
    )


def _opened(text: bytes) -> Verdict:
    record = _decode_verdict(text)
    is_shallow = len(text) < 2 * DEEPEST or text.count(b"[") + text.count(b"{") < DEEPEST
    return (is_shallow and _usual_verdict(record)) or _verdict(record)


def _usual_verdict(record: VerdictRecord) -> Verdict | None:
    """What `_verdict` gives for a sound record with a score, in a fifth of the time. None for any other."""
    rule = _rule(
        record.assertion,
        record.assertion_id,
        record.threshold,
        record.tolerance,
        record.floor_standard_errors,
    )
    if record.score is None or not 0 <= (score := at_precision(record.score)) <= 1:
        return None
    low = high = None
    if samples := record.samples and tuple(map(at_precision, record.samples)):
        ordered = sorted(samples)
        if (low := ordered[0]) < 0 or (high := ordered[-1]) > 1:
            return None
    status: Status = "pass" if score >= rule.threshold else "fail"
    if (
        record.sample_min != low
        or record.sample_max != high
        or record.status != status
        or not record.reason.strip()
    ):
        return None
    return new_verdict(
        new_score(rule.score.name, score, record.metadata, samples, low, high, record.sample_means),
        rule.threshold,
        status,
        record.reason,
        rule.tolerance,
        record.judged,
        rule.assertion_id,
        rule.floor_standard_errors,
    )


@lru_cache(256, typed=True)
def _rule(name: str, identity: str, threshold: float, tolerance: float, floor: float | None) -> Verdict:
    """What all the verdicts of one check have in common, checked once and shared."""
    return Verdict(
        Score(name), threshold, "error", "", tolerance, assertion_id=identity, floor_standard_errors=floor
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
