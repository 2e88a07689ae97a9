"""Bringing a file's cases into the stored ones."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from digline.cases.case_files import CaseFile, open_records
from digline.cases.derived_ids import derived_id, variants_of
from digline.cases.stored_form import is_same
from digline.cases.updates import respelt, updated
from digline.clock import timestamp
from digline.core.cases import Case
from digline.core.ceilings import CASES_FILE
from digline.core.phrases import Phrase, say
from digline.core.refusals import Refusal
from digline.host.cases.case_edits import require_unchanged, was_erased
from digline.host.cases.column_roles import suggested_roles, with_roles
from digline.host.cases.drafts import differences, has_right_answer
from digline.inputs.declarations import located
from digline.inputs.text_files import read_bytes
from digline.report.wording.stored_case_wording import (
    left_out_as_erased,
    undoing_changes,
    without_right_answer,
)
from digline.store.base.layout import StoredSuite
from digline.store.case_versions import Counts, add_version, counts_of
from digline.store.cases.queries import Change, StoredCase, StoredCases, Version, reading_cases
from digline.store.erasure.guards import consistent_read
from digline.store.name_table.erased_ids import ErasedCases
from digline.store.name_table.table import erased_cases


@dataclass(slots=True)
class Import:
    """`erased` counts the cases that were left out, and `absent` the stored ones that the file lacks.

    `undoing` has the cases in which the file takes back a person's last change, each with that version.
    """

    version: int
    changes: list[Change] = field(default_factory=list)
    same: int = 0
    erased: int = 0
    absent: int = 0
    undoing: dict[str, Version] = field(default_factory=dict)

    @property
    def counts(self) -> Counts:
        return counts_of(self.changes)

    @property
    def warnings(self) -> list[Phrase]:
        added = [each.case for each in self.changes if each.before is None]
        editors = sorted({version.by for version in self.undoing.values()})
        found = [
            left_out_as_erased(self.erased),
            undoing_changes(len(self.undoing), editors),
            without_right_answer(sum(not has_right_answer(case) for case in added)),
        ]
        return [each for each in found if each.values["n"]]


def file_to_import(stored: StoredSuite, path: Path, sheet: str | None) -> CaseFile:
    records = open_records(read_bytes(path, CASES_FILE), str(path), sheet)
    return with_roles(records, str(path), suggested_roles(stored, records), {})


def preview_import(stored: StoredSuite, file: CaseFile, *, replacing: bool) -> Import:
    with consistent_read(stored), reading_cases(stored) as present:
        return _planned(file, present, erased_cases(stored), replacing)


def import_cases(
    stored: StoredSuite,
    file: CaseFile,
    *,
    replacing: bool,
    by: str,
    reason: str,
    seen: int | None = None,
    at: str = "",
) -> Import:
    """With `replacing`, the cases that the file lacks are removed. `seen` is the version of a preview."""
    done: list[Import] = []

    def plan(present: StoredCases, erased: ErasedCases) -> list[Change]:
        done.append(_planned(file, present, erased, replacing))
        if done[0].changes:
            require_unchanged(present, seen)
        return done[0].changes

    if not file.cases:  # before a database is made for it
        raise _no_cases()
    made = add_version(
        stored, plan, kind="import", reason=reason, by=by, at=at or timestamp(), columns=file.columns
    )
    return replace(done[0], version=made.number) if made else done[0]


def _planned(file: CaseFile, present: StoredCases, erased: ErasedCases, replacing: bool) -> Import:
    if not file.cases:
        raise _no_cases()
    file = respelt(file, [*present.tally("variable"), *present.tally("mirror")])
    plan, kept = Import(present.size().version), set[str]()
    for incoming, stored in _matched(file, present):
        if stored is None and was_erased(erased, incoming, derived=incoming.id in file.derived):
            plan.erased += 1
            continue
        before = stored and stored.present
        with located(say("The case {id}", id=repr(incoming.id))):
            after = updated(before, incoming, file) if before else incoming
        kept.add(after.id)
        if is_same(before, after):
            plan.same += 1
        else:
            plan.changes.append(Change(before, after))
            if stored and (undone := _undone(present, stored, after)):
                plan.undoing[after.id] = undone
    plan.absent = present.size().cases - plan.same - plan.counts.changed
    if replacing and plan.absent:
        lacking = filter(None, (present.find(id) for id in present.ids() if id not in kept))
        plan.changes += [Change(each.case, None) for each in lacking]
    return plan


def _undone(present: StoredCases, stored: StoredCase, after: Case) -> Version | None:
    """A spreadsheet that was downloaded before someone's change still has what they replaced."""
    if stored.version <= present.oldest_version() or not (last := present.last_change(stored)).before:
        return None
    back = {(each.name, each.before) for each in differences(last)}
    now = {(each.name, each.after) for each in differences(Change(stored.present, after))}
    return present.version(stored.version) if back & now else None


def _matched(file: CaseFile, present: StoredCases) -> Iterator[tuple[Case, StoredCase | None]]:
    """Each case, under the id that it is to have, and the stored one that it stands for."""
    taken, matches = {case.id for case in file.cases}, _matches_without_ids(file, present)
    for case in file.cases:
        if case.id not in file.derived:
            yield case, present.find(case.id)
        elif stored := matches.get(case.id):
            yield replace(case, id=stored.case.id), stored
        elif present.find(case.id):  # another row stands for that one
            taken.add(
                free := next(id for id in variants_of(case.id) if id not in taken and not present.find(id))
            )
            yield replace(case, id=free), None
        else:
            yield case, None


def _matches_without_ids(file: CaseFile, present: StoredCases) -> dict[str, StoredCase]:
    """A row is the stored case that asks the same, or else the one that did before it was edited."""
    unnamed = {case.id: derived_id(case) or "" for case in file.cases if case.id in file.derived}
    claimed = {case.id for case in file.cases} - file.derived
    matches: dict[str, StoredCase] = {}

    def claim(row: str, candidates: Iterable[StoredCase | None]) -> None:
        if row not in matches and (
            found := next((c for c in candidates if c and c.case.id not in claimed), None)
        ):
            matches[row] = found
            claimed.add(found.case.id)

    same_id = {row: found for row in unnamed if (found := present.find(row))}
    for row, found in same_id.items():
        claim(row, [found] if derived_id(found.case) == unnamed[row] else [])
    asking = cache(lambda inputs: iter(present.asking(inputs)))  # gone through once, by all rows that ask it
    for row in [row for row in unnamed if row not in matches]:
        claim(row, asking(unnamed[row]))
    for row, found in same_id.items():
        claim(row, [found])
    return matches


def _no_cases() -> Refusal:
    return Refusal(say("The file holds no case."), say("Put the cases below the names of the columns."))
