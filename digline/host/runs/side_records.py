"""What is kept beside a new run, since its document has no place for it."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Self

from msgspec.structs import replace

from digline.core.cases import Case
from digline.core.comparison.edits import Fingerprints
from digline.core.document.parts import CaseNote
from digline.core.events import RunMade
from digline.core.identity import as_text
from digline.core.perimeter.erased_cases import erased_token
from digline.core.refusals import Refusal
from digline.core.validation import storable
from digline.host.activity import Actor, system_user
from digline.host.clock import timestamp
from digline.host.runs.labels import require_label
from digline.run.fingerprints import case_digests, case_fields, suite_fingerprints
from digline.run.suite import Suite
from digline.store.case_notes import write_case_notes
from digline.store.layout import StoredSuite
from digline.store.outlasted import note_outlasting
from digline.store.run_info import RunInfo, StartedWith, write_run_info
from digline.store.run_inputs import write_run_inputs


class SideRecords:
    """Made before the run: a target may change a case's variables, and source files may be edited."""

    def __init__(self, cases: Sequence[Case], rules: Fingerprints, *, with_answers: bool) -> None:
        self._fields = case_fields(cases)
        self._fingerprints = replace(rules, cases=case_digests(self._fields))
        self._with_answers = with_answers
        self._notes = {
            case.id: CaseNote(case.group, None if case.expected is None else as_text(case.expected))
            for case in cases
            if (case.group or case.expected is not None) and erased_token(case.id) is None
        }

    @classmethod
    def of(cls, suite: Suite) -> Self:
        return cls(suite.cases, suite_fingerprints(suite), with_answers=suite.record_responses)

    def write(self, stored: StoredSuite, key: str, info: RunInfo, *, trial: bool = False) -> None:
        """Before the run itself, so that no reader finds it without them."""
        write_case_notes(stored, key, self._notes)
        write_run_inputs(stored, key, self._fingerprints, self._fields, with_answers=self._with_answers)
        write_run_info(stored, key, info)
        if not trial:
            note_outlasting(stored, key)
        enter_run(stored, key, info.started_by, trial=trial)


def enter_run(stored: StoredSuite, key: str, by: str, *, trial: bool) -> None:
    """In the activity log. If that cannot be written, the run is still worth keeping."""
    with suppress(Refusal):
        Actor(stored.root, by).record(stored.tenant, RunMade(suite=stored.name, run=key, trial=trial))


def new_run_info(started_with: StartedWith, label: str = "") -> RunInfo:
    return RunInfo(1, storable(system_user()), started_with, timestamp(), require_label(label))
