"""A judged run with what is stored beside it, for those who may see names."""

from digline.core.comparison.judgement import Judgement
from digline.core.refusals import Refusal, unless_refused
from digline.host.runs.evidence import stored_evidence
from digline.report.pages.run_report import RunReport
from digline.store.baselines import baseline_lost
from digline.store.case_notes import read_case_notes
from digline.store.layout import StoredSuite


def named_report(stored: StoredSuite, judgement: Judgement) -> RunReport:
    """The verdict does not depend on any side file, so one that cannot be read is only named."""
    faults: list[Refusal] = []
    notes = unless_refused(lambda: read_case_notes(stored, judgement.run.key), faults)
    evidence = stored_evidence(stored, judgement.run.key, judgement)
    return RunReport(judgement, notes, evidence, baseline_lost=baseline_lost(stored), faults=faults)
