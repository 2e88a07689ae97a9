"""A judged run with what is stored beside it, for those who may see names."""

from collections.abc import Collection
from typing import NamedTuple

from digline.core.gate.judgement import Judgement
from digline.core.identity import as_text
from digline.host.runs.findings import findings_of
from digline.report.pages.build_report import report_of
from digline.report.pages.run_report import RunReport
from digline.store.base.layout import StoredSuite
from digline.store.baselines.approvals import intact_approval, promotion_of
from digline.store.runs.details import RunDetails
from digline.store.runs.documents import is_trial


def named_report(stored: StoredSuite, judgement: Judgement, *, historical: bool = False) -> RunReport:
    run, baseline = judgement.run, judgement.baseline
    details = RunDetails(stored, run.key)
    recorded = None if run.redacted else details.rules()
    approval = intact_approval(stored, promotion_of(baseline)) if baseline and not baseline.redacted else None
    return report_of(
        judgement,
        details.notes(),
        historical=historical,
        is_trial=is_trial(stored, judgement.run.key),
        approver=approval.by if approval else "",
        settings={rule.identity: rule.settings for rule in recorded.rules} if recorded else None,
        findings=findings_of(stored, judgement),
    )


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
    details = RunDetails(stored, key)
    had, values = details.digests(case_ids), details.fields(case_ids)
    return {
        id: {
            name: readable(values[id][name]) if name in values.get(id, ()) else None
            for name in had.get(id, ())
        }
        for id in case_ids
    }


def readable(value: object) -> str:
    if isinstance(value, dict):
        return "\n".join(f"{name}: {as_text(each)}" for name, each in value.items())
    if isinstance(value, list):
        return "\n".join(map(readable, value))
    return as_text(value)
