"""Whether a report's result still counts, and what else its reader has to know of it."""

from collections.abc import Callable

from digline.host.baselines.acceptance import acceptance_in_force
from digline.host.requests.superseded import run_superseded_by
from digline.report.pages.run_report import RunReport
from digline.report.pages.standing import ALONE, Standing
from digline.store.base.layout import StoredSuite
from digline.store.runs.details import RunDetails
from digline.store.runs.documents import run_file
from digline.store.runs.proposed import proposed_key


def standing_of(stored: StoredSuite, report: RunReport) -> Standing:
    """As anyone may know it."""
    if not report.is_trial:
        return ALONE
    accepted = acceptance_in_force(stored, report.run.key, report.baseline, report.verdict)
    return Standing(run_superseded_by(stored, report.run.key), accepted is not None)


def named_standing(
    stored: StoredSuite, report: RunReport, report_on: Callable[[str], RunReport | None]
) -> Standing:
    """`report_on` gives another run's report against the present baseline, if that can be read."""
    waits = report.verdict.edits.proposes or not report.baseline
    key = proposed_key(stored, report.run.key) if waits else ""
    return standing_of(stored, report)._replace(
        info=RunDetails(stored, report.run.key).info(),
        by_own_checks=report_on(key) if key and run_file(stored, key).exists() else None,
    )
