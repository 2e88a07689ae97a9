"""The details of a run that is about to be made."""

from collections.abc import Iterable

from digline.clock import timestamp
from digline.core.cases import Case
from digline.core.comparison.edits import RuleFingerprints
from digline.core.run_details import Details, RunInfo, StartedWith
from digline.core.validation import storable
from digline.host.activity import system_user
from digline.host.runs.labels import require_label
from digline.run.fingerprints import case_details


def details_of(cases: Iterable[Case], rules: RuleFingerprints, *, with_answers: bool) -> Details:
    """Call it before the run, in which a target may change a case. Without answers, no question is kept."""
    return Details(rules=rules, cases=[case_details(case, with_inputs=with_answers) for case in cases])


def new_run_info(started_with: StartedWith, label: str = "") -> RunInfo:
    return RunInfo(storable(system_user()), started_with, timestamp(), require_label(label))
