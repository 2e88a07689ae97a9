"""Reading a run's text without building its verdicts."""

from codecs import BOM_UTF8
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import msgspec

from digline.core.document.codec import document_chunks, refusing_damage, run_from_json, run_from_record
from digline.core.document.json_text import without_bom
from digline.core.document.parts import RecordedResponse
from digline.core.document.run import Run, run_record
from digline.core.document.schema import SCHEMA_VERSION, CaseRecord, RunRecord, VerdictRecord


class _SkimmedVerdict(VerdictRecord, frozen=True):
    metadata: msgspec.Raw  # type: ignore[assignment]


class _SkimmedCase(CaseRecord, frozen=True):
    verdicts: tuple[_SkimmedVerdict, ...]


class _SkimmedRun(RunRecord, frozen=True):
    results: tuple[_SkimmedCase, ...]


class _Answers(msgspec.Struct):
    case_id: str
    responses: msgspec.Raw = msgspec.Raw(b"[]")


class _AnsweredRun(msgspec.Struct):
    results: list[_Answers]


class Skimmed(NamedTuple):
    """A document for finding and erasing text, which is several times quicker to read than a run.

    `head` has no cases. `cases` are as stored, with the metadata of each verdict left as JSON.
    """

    head: Run
    cases: Sequence[CaseRecord]

    def to_chunks(self) -> Iterator[bytes]:
        return document_chunks(run_record(self.head), self.cases)


def skim(payload: bytes) -> Skimmed:
    with refusing_damage():
        with suppress(msgspec.ValidationError):
            record = msgspec.json.decode(without_bom(payload), type=_SkimmedRun)
            if record.schema_version == SCHEMA_VERSION:
                return Skimmed(run_from_record(record, ()), record.results)
        run = run_from_json(payload)
        return Skimmed(replace(run, results=()), run_record(run).results)


class AnswersByCase(Mapping[str, Sequence[RecordedResponse]]):
    """A run's recorded answers. Those of a case are decoded when they are asked for, as few are."""

    def __init__(self, payload: memoryview) -> None:
        start = len(BOM_UTF8) if bytes(payload[:3]) == BOM_UTF8 else 0  # `without_bom` would copy it all
        with refusing_damage():
            cases = msgspec.json.decode(payload[start:], type=_AnsweredRun).results
        self._raw = {case.case_id: case.responses for case in cases}

    def __getitem__(self, case_id: str) -> Sequence[RecordedResponse]:
        with suppress(msgspec.ValidationError):
            return msgspec.json.decode(self._raw[case_id], type=tuple[RecordedResponse, ...])
        return ()

    def __contains__(self, case_id: object) -> bool:
        return case_id in self._raw

    def __iter__(self) -> Iterator[str]:
        return iter(self._raw)

    def __len__(self) -> int:
        return len(self._raw)
