"""A judged run with what is stored beside it, for those who may see names."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from digline.core.comparison.edits import Fingerprints
from digline.core.document.parts import CaseNote
from digline.core.document.run import Run
from digline.core.gate.judgement import Judgement
from digline.core.identity import as_text
from digline.core.refusals import Refusal, unless_refused
from digline.report.pages.build_report import report_of
from digline.report.pages.run_report import RunReport
from digline.store.approvals import intact_approval, promotion_of
from digline.store.case_notes import read_case_notes
from digline.store.layout import StoredSuite
from digline.store.run_inputs import read_case_fields, read_fingerprints


def named_report(stored: StoredSuite, judgement: Judgement, *, of_its_day: bool = False) -> RunReport:
    run, baseline = judgement.run, judgement.baseline
    notes, recorded, faults = side_files(stored, run)
    approval = intact_approval(stored, promotion_of(baseline)) if baseline and not baseline.redacted else None
    return report_of(
        judgement,
        notes,
        faults=faults,
        of_its_day=of_its_day,
        approver=approval.by if approval else "",
        settings={rule.identity: rule.settings for rule in recorded.rules} if recorded else None,
    )


def side_files(
    stored: StoredSuite, run: Run
) -> tuple[Mapping[str, CaseNote] | None, Fingerprints | None, list[Refusal]]:
    """Read a run's notes and fingerprints. The verdict needs neither, so a damaged one is only named."""
    faults: list[Refusal] = []
    notes = unless_refused(lambda: read_case_notes(stored, run.key), faults)
    recorded = None if run.redacted else unless_refused(lambda: read_fingerprints(stored, run.key), faults)
    return notes, recorded, faults


class FieldEdit(NamedTuple):
    """One edited field of a case.

    Each side is its text, "" where the field was empty, or None where its text was not kept.
    """

    name: str
    before: str | None
    after: str | None


def field_edits(
    stored: StoredSuite, report: RunReport, case_ids: Collection[str]
) -> dict[str, list[FieldEdit]]:
    assert report.baseline is not None
    before, after = (_texts(stored, run.key, case_ids) for run in (report.baseline, report.run))
    return {
        id: [
            FieldEdit(name, before[id].get(name, ""), after[id].get(name, ""))
            for name in report.edits.cases[id]
        ]
        for id in case_ids
    }


def _texts(stored: StoredSuite, key: str, case_ids: Collection[str]) -> dict[str, dict[str, str | None]]:
    fingerprints, values = read_fingerprints(stored, key), read_case_fields(stored, key, case_ids)
    had = fingerprints.cases if fingerprints else {}
    return {
        id: {name: readable(values[id][name]) if name in values[id] else None for name in had.get(id, ())}
        for id in case_ids
    }


def readable(value: object) -> str:
    if isinstance(value, dict):
        return "\n".join(f"{name}: {as_text(each)}" for name, each in value.items())
    if isinstance(value, list):
        return "\n".join(map(readable, value))
    return as_text(value)
