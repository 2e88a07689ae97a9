"""An input that the stored cases have under one name, and the application reads under another.

Before a suite's first run nothing says what it reads, so a file's heading becomes the name.
"""

from dataclasses import replace
from typing import NamedTuple

from digline.cases.columns import is_question
from digline.clock import timestamp
from digline.core.cases import Case, folded_name
from digline.host.cases.suite_needs import needs_of
from digline.store.base.layout import StoredSuite
from digline.store.case_versions import add_version
from digline.store.cases.queries import Change, StoredCases, reading_cases
from digline.store.name_table.erased_ids import ErasedCases


class Misnamed(NamedTuple):
    stored: str
    read: str
    cases: int

    def mended(self, case: Case) -> Case:
        return replace(case, vars={self.read if n == self.stored else n: v for n, v in case.vars.items()})


def misnamed_input(stored: StoredSuite) -> Misnamed | None:
    """The key that was missed may be of any dictionary, so one of the two names has to point to an input."""
    needs = needs_of(stored)
    if not (needs.runs_these and needs.missed) or needs.missed in needs.required:
        return None
    with reading_cases(stored) as present:
        tally, size = present.tally("variable"), present.size().cases
    lacking = size - tally.get(needs.missed, 0)  # an input that more cases have stands beside it
    others = [name for name in needs.inputs if name != needs.missed and tally.get(name, 0) <= lacking]
    respelt = [name for name in others if folded_name(name) == folded_name(needs.missed)]
    questions = list(filter(is_question, others)) or others
    found = respelt or [n for n in questions if is_question(needs.missed) or not n.islower()]
    is_clear = len(respelt or questions) == 1 == len(found)
    return Misnamed(found[0], needs.missed, tally.get(found[0], 0)) if is_clear else None


def mend_input(stored: StoredSuite, *, by: str) -> None:
    """In one version, which can be undone as one."""
    if not (names := misnamed_input(stored)):
        return

    def plan(present: StoredCases, erased: ErasedCases) -> list[Change]:
        cases = present.at(present.size().version)
        having = (case for case in cases if names.stored in case.vars and names.read not in case.vars)
        return [Change(case, names.mended(case)) for case in having]

    add_version(stored, plan, kind="edit", reason=f"{names.stored} → {names.read}", by=by, at=timestamp())
