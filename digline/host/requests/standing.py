"""Whether a run's result still counts, and what else its reader has to know of it."""

from collections.abc import Callable

from digline.core.decisions import RecordedDecision
from digline.core.gate.judgement import Judgement
from digline.core.phrases import say
from digline.core.refusals import Conflict
from digline.host.baselines.acceptance import acceptance_behind
from digline.host.requests.rejections import Rejections
from digline.host.requests.superseded import run_superseded_by
from digline.report.pages.run_report import RunReport
from digline.report.pages.standing import ALONE, Standing
from digline.report.wording.request_wording import REJECTED, SUPERSEDED
from digline.store.base.layout import StoredSuite
from digline.store.runs.details import RunDetails
from digline.store.runs.documents import is_trial, run_file
from digline.store.runs.proposed import proposed_key


def standing_of(stored: StoredSuite, judged: Judgement | RunReport) -> Standing:
    """As anyone may know it."""
    return _decided(stored, judged)._replace(decision=None)


def require_standing(stored: StoredSuite, judgement: Judgement) -> None:
    standing = standing_of(stored, judgement)
    if standing.lapsed or standing.rejected:
        fix = say(
            "For its verdict at the time, use: digline report --locale en --run {key}", key=judgement.run.key
        )
        raise Conflict(SUPERSEDED[standing.lapsed] if standing.lapsed else REJECTED, fix)


def named_standing(
    stored: StoredSuite, report: RunReport, report_on: Callable[[str], RunReport | None]
) -> Standing:
    """`report_on` gives another run's report against the present baseline, if that can be read."""
    waits = report.verdict.edits.proposes or not report.baseline
    key = proposed_key(stored, report.run.key) if waits else ""
    return _decided(stored, report)._replace(
        info=RunDetails(stored, report.run.key).info(),
        by_own_checks=report_on(key) if key and run_file(stored, key).exists() else None,
    )


def _decided(stored: StoredSuite, judged: Judgement | RunReport) -> Standing:
    if not is_trial(stored, key := judged.run.key):
        return ALONE
    superseded = run_superseded_by(stored, key)
    if rejection := Rejections(stored).of_run(key):
        return Standing(superseded, rejected=True, decision=rejection)
    if not (found := acceptance_behind(stored, key, judged.baseline, judged.verdict)):
        return Standing(superseded)
    decision = RecordedDecision(key, "accepted", found.at, found.by, found.reason)
    return Standing(
        superseded, accepted=True, decision=None if superseded in ("merged", "run_again") else decision
    )
