"""Bringing a file's cases into the stored ones."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from textwrap import shorten
from typing import NamedTuple

from digline.cases.case_files import CaseFile, open_records
from digline.cases.columns import AS_INPUT, ROLES
from digline.cases.derived_ids import derived_id, inputs_of, is_derived, variants_of
from digline.cases.stored_form import case_to_text, is_same
from digline.cases.updates import respelt, updated
from digline.clock import timestamp
from digline.core.cases import Case, folded_name
from digline.core.ceilings import CASES_FILE
from digline.core.perimeter.mentions import STRUCK
from digline.core.phrases import Phrase, say
from digline.core.refusals import Refusal
from digline.core.validation import invalid
from digline.host.cases.case_edits import require_unchanged, was_erased
from digline.host.cases.column_roles import suggested_roles, with_roles
from digline.host.cases.drafts import has_right_answer, question_of
from digline.host.cases.suite_needs import Needs, needs_of
from digline.host.cases.taking_back import without_taking_back, work_lost
from digline.inputs.declarations import located
from digline.inputs.text_files import read_bytes
from digline.report.wording.stored_case_wording import (
    lacking_inputs,
    lacking_labels,
    left_as_struck,
    left_out_as_erased,
    left_out_as_removed,
    new_inputs,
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
    `struck` counts those that stay as they are, since the file would bring back a name.

    `undoing` has the versions whose work the file replaces, by case. `removed` has the file's cases that
    someone had removed, each with that version. They come back only if that is asked for.
    `outdated` is what the file would take back: it has those parts as they were before a later change.
    `changed_by` has the versions that made those changes, by case.
    """

    version: int
    needs: Needs
    changes: list[Change] = field(default_factory=list)
    same: int = 0
    erased: int = 0
    struck: int = 0
    absent: int = 0
    outdated: list[Change] = field(default_factory=list)
    changed_by: dict[str, list[Version]] = field(default_factory=dict)
    undoing: dict[str, list[Version]] = field(default_factory=dict)
    removed: dict[str, Version] = field(default_factory=dict)
    questions: dict[str, str] = field(default_factory=dict)  # of the removed ones with no id of their own

    @property
    def counts(self) -> Counts:
        return counts_of(self.changes)

    @property
    def new_inputs(self) -> list[str]:
        """Those that no stored case has. A column of remarks would be one, and would edit every case."""
        changed = ((before, after) for before, after in self.changes if before and after)
        names = dict.fromkeys(
            n for before, after in changed for n in inputs_of(after) if n not in before.vars
        )
        return [name for name in names if name not in self.needs.inputs]

    @property
    def warnings(self) -> list[Phrase]:
        added = [each.case for each in self.changes if each.before is None]
        editors = sorted({version.by for each in self.undoing.values() for version in each})
        left_out = {id: version for id, version in self.removed.items() if id not in self.undoing}
        lacking = list(filter(None, map(self.needs.lacked_by, added)))
        found = [
            lacking_inputs(len(lacking), list(dict.fromkeys(name for each in lacking for name in each))),
            new_inputs(self.new_inputs),
            lacking_labels(sum(self.needs.label and case.ordinary and not case.label for case in added)),
            left_out_as_erased(self.erased),
            left_as_struck(self.struck),
            left_out_as_removed(
                [self.questions.get(id) or id for id in left_out],
                sorted({version.by for version in left_out.values()}),
            ),
            undoing_changes(len(self.undoing), editors),
            without_right_answer(sum(not has_right_answer(case) for case in added)),
        ]
        return [each for each in found if each.values["n"]]


class _How(NamedTuple):
    replacing: bool  # the stored cases that the file lacks are removed
    bringing_back: bool  # a case that was removed comes back
    taking_back: Collection[str] | None  # the cases whose later changes the file may take back, or all


def file_to_import(
    stored: StoredSuite,
    path: Path,
    sheet: str | None,
    choices: Sequence[str] = (),
    header_line: int = 0,
    *,
    replacing: bool = False,
) -> CaseFile:
    """Each choice is `COLUMN=ROLE`, where anything that is no role is the name of an input.

    A script may add an input on purpose. So only a table of new cases that could not be run is fitted.
    """
    records = open_records(read_bytes(path, CASES_FILE), str(path), sheet, header_line)
    chosen, numbers = {}, {folded_name(name): n for n, name in enumerate(records.names)}
    for name, _, role in (map(str.strip, each.rpartition("=")) for each in choices):
        if folded_name(name) not in numbers or not role:
            raise invalid(
                "--column", name or role, say("Write COLUMN=ROLE, with one of {names}.", names=records.names)
            )
        chosen[numbers[folded_name(name)]] = role if role in ROLES else AS_INPUT + role
    has_an_input = any(folded_name(name) in numbers for name in needs_of(stored).inputs)
    fitting = bool(chosen) or (
        records.is_table and not (has_an_input or replacing or numbers.keys() & {"id", "turns"})
    )
    return with_roles(records, str(path), suggested_roles(stored, records, fitting=fitting), chosen)


def preview_import(
    stored: StoredSuite,
    file: CaseFile,
    *,
    replacing: bool,
    bringing_back: bool = False,
    taking_back: Collection[str] | None = None,
) -> Import:
    needs = needs_of(stored)
    with consistent_read(stored), reading_cases(stored) as present:
        return _planned(
            file, needs, present, erased_cases(stored), _How(replacing, bringing_back, taking_back)
        )


def import_cases(
    stored: StoredSuite,
    file: CaseFile,
    *,
    replacing: bool,
    by: str,
    reason: str,
    bringing_back: bool = False,
    taking_back: Collection[str] | None = None,
    seen: int | None = None,
    at: str = "",
) -> Import:
    """`seen` is the version of a preview."""
    done, needs = list[Import](), needs_of(stored)

    def plan(present: StoredCases, erased: ErasedCases) -> list[Change]:
        done.append(_planned(file, needs, present, erased, _How(replacing, bringing_back, taking_back)))
        if done[0].changes:
            require_unchanged(present, seen)
        return done[0].changes

    if not file.cases:  # before a database is made for it
        raise _no_cases()
    made = add_version(
        stored, plan, kind="import", reason=reason, by=by, at=at or timestamp(), columns=file.columns
    )
    return replace(done[0], version=made.number) if made else done[0]


def _planned(file: CaseFile, needs: Needs, present: StoredCases, erased: ErasedCases, how: _How) -> Import:
    if not file.cases:
        raise _no_cases()
    file = respelt(file, [*present.tally("variable"), *present.tally("mirror")])
    plan, kept = Import(present.size().version, needs), set[str]()
    for incoming, stored in _matched(file, present):
        if stored is None and was_erased(erased, incoming, derived=incoming.id in file.derived):
            plan.erased += 1
            continue
        before = stored and stored.present
        if stored and not before:
            plan.removed[incoming.id] = present.version(max(stored.version, present.oldest_version()))
            plan.questions[incoming.id] = (
                shorten(question_of(incoming), 100, placeholder="…") if is_derived(incoming.id) else ""
            )
            if not how.bringing_back:
                continue
        with located(say("The case {id}", id=repr(incoming.id))):
            after = updated(before, incoming, file) if before else incoming
        kept.add(after.id)
        if (
            before
            and STRUCK in (had := case_to_text(before))
            and case_to_text(after).count(STRUCK) < had.count(STRUCK)
        ):
            plan.struck += 1
            after = before
        if before and not is_same(before, after):
            newer = without_taking_back(present, before, after)
            plan.outdated += [Change(newer, after)] if newer is not after else []
            after = after if how.taking_back is None or after.id in how.taking_back else newer
        if is_same(before, after):
            plan.same += 1
        else:
            plan.changes.append(Change(before, after))
    _require_usable(plan, has_inputs=bool(present.size().cases and file.is_table and not how.replacing))
    plan.absent = present.size().cases - plan.same - plan.counts.changed
    if how.replacing and plan.absent:
        lacking = filter(None, (present.find(id) for id in present.ids() if id not in kept))
        plan.changes += [Change(each.case, None) for each in lacking]
    stored_already = (each for each in plan.changes if each.before or each.case.id in plan.removed)
    plan.undoing = {each.case.id: lost for each in stored_already if (lost := work_lost(present, each))}
    plan.changed_by = {each.case.id: work_lost(present, each) for each in plan.outdated}
    return plan


def _require_usable(plan: Import, *, has_inputs: bool) -> None:
    """Refuse what would make every run fail. With `has_inputs`, a new case needs one of the stored inputs."""
    needs = plan.needs
    if needs.runs_these:
        needs.require_labels(each.after for each in plan.changes if each.before is None or each.before.label)
    for case in (each.case for each in plan.changes if has_inputs and each.before is None):
        if needs.lacked_by(case) and not any(name in case.vars for name in needs.inputs):
            raise Refusal(
                say(
                    "The suite's cases have the input {names}, and this file lacks it.",
                    names=list(map(repr, needs.required)),
                ),
                say(
                    "Choose the column that holds it, or have this file replace the stored cases. "
                    "A command takes --column COLUMN={name}, or --replace.",
                    name=needs.required[0],
                ),
            )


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
