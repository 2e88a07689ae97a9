"""A judged run, with what is stored beside the documents. None of that is ever given to the house."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TypeVar

from digline.core.comparison.judgement import Judgement
from digline.core.document.parts import CaseNote
from digline.core.document.run import Run
from digline.core.refusals import Refusal, Unreadable
from digline.store.approvals import Approval, read_approval
from digline.store.baselines import promotion_of, source_run
from digline.store.case_notes import read_case_notes
from digline.store.layout import StoredSuite

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Reading:
    """A side file that cannot be read is named in `faults`. The verdict does not depend on any."""

    judgement: Judgement
    notes: Mapping[str, CaseNote] = field(default_factory=dict)
    approved_run: Run | None = None
    approval: Approval | None = None
    faults: tuple[Refusal, ...] = ()


def read_beside(stored: StoredSuite, judgement: Judgement, *, answers: bool = True) -> Reading:
    faults: list[Refusal] = []

    def attempt(read: Callable[[], T]) -> T | None:
        try:
            return read()
        except Unreadable as refusal:
            faults.append(refusal)
            return None

    baseline = judgement.baseline
    notes = attempt(lambda: read_case_notes(stored, judgement.run.key))
    approval = attempt(lambda: read_approval(stored, promotion_of(baseline))) if baseline else None
    approved_run = source_run(stored, baseline) if baseline and answers else None
    return Reading(judgement, notes or {}, approved_run, approval, tuple(faults))
