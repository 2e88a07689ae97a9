"""What an owner's acceptances excuse in the later runs of a change: these cases, on these checks."""

from collections.abc import Iterable, Iterator
from itertools import zip_longest

from digline.core.answers import usually_fails
from digline.core.document.run import CaseResult, Run
from digline.core.evidence.controls import with_verdicts
from digline.core.run_details import RunInfo
from digline.store.base.layout import StoredSuite
from digline.store.baselines.acceptances import ACCEPTANCES, read_acceptance
from digline.store.baselines.approvals import Promotion
from digline.store.baselines.reference import Digests
from digline.store.runs.details import RunDetails
from digline.store.runs.documents import read_run, run_file

_Excused = tuple[CaseResult, set[str]]  # and the identities of the checks on which


def acceptances_for(suite: StoredSuite, info: RunInfo, key: str, baseline: Promotion) -> list[str]:
    """The accepted trials of a trial's change, or of the changes that a run of the branch holds."""

    def holds(other: str) -> bool:
        if other == key:  # against the baseline that it was accepted against, it is shown as it was then
            return (own := read_acceptance(suite, key)) is not None and own.against != baseline
        of_other = RunDetails(suite, other).info() if info.change else None
        return other in info.merged or (of_other is not None and of_other.change == info.change)

    return sorted(filter(holds, ACCEPTANCES.keys(suite)))


def accepting_its_checks(suite: StoredSuite, keys: Iterable[str], info: RunInfo) -> list[str]:
    """The accepted trials whose changes of the checks are, together, just those that a run proposes."""
    own = set(info.checks.moves)
    found = (
        (key, RunDetails(suite, key).info()) for key in keys if own and ACCEPTANCES.file(suite, key).exists()
    )
    parts = {key: each.checks.moves for key, each in found if each and own.issuperset(each.checks.moves)}
    return [key for key in parts if parts[key]] if own == set().union(*parts.values()) else []


def accepted_results(
    suite: StoredSuite, keys: list[str], reference: Run, digests: Digests, run: Run | None, info: RunInfo
) -> list[CaseResult]:
    """The reference's results for the accepted cases, with the accepted answers on the accepted checks.

    `digests` are those of the cases as the run has them. `run` is None while it is being made.
    """
    excused, with_its_checks = list[_Excused](), accepting_its_checks(suite, keys, info)
    for key in keys:
        had = RunDetails(suite, key).digests(list(digests))
        edited = {id for id, fields in digests.items() if had.get(id, {}) != fields}
        worse = list(_worse_in(suite, key, edited))
        new = (
            [case for case in run.results if case.case_id in edited] if run and key in with_its_checks else []
        )
        # The accepted answers go last, and so prevail: only they are sure to be a whole record.
        excused = [*_failing_as_accepted(suite, worse, new, info), *excused, *worse]
    record, found = {case.case_id: case for case in reference.results}, dict[str, CaseResult]()
    for result, checks in excused:
        if (id := result.case_id) in record:
            found[id] = with_verdicts(found.get(id, record[id]), result, checks)
    return list(found.values())


def _worse_in(suite: StoredSuite, key: str, edited: set[str]) -> Iterator[_Excused]:
    """An edited case may still fail what it failed. What it passed says nothing of the new question."""
    acceptance = read_acceptance(suite, key)
    if not (acceptance and acceptance.worse and run_file(suite, key).exists()):
        return
    results = dict(enumerate(read_run(suite, key).results))
    for place, checks in zip_longest(acceptance.worse, acceptance.checks):
        if case := results.get(place):
            kept = {v.assertion_id for v in case.verdicts if case.case_id not in edited or usually_fails(v)}
            yield case, kept.intersection(checks or kept)


def _failing_as_accepted(
    suite: StoredSuite, accepted: list[_Excused], new: list[CaseResult], info: RunInfo
) -> list[_Excused]:
    """A change that was accepted for failing a check that it replaces fails it on every new case too.

    That is excused where the case passes the check in its new form, if it has one.
    """
    replaced = {
        each.assertion_id
        for case, checks in accepted
        for each in case.verdicts
        if each.assertion_id in checks and each.name in info.checks.changed
    }
    if not (new and replaced and run_file(suite, info.checks.proposed).exists()):
        return []
    own = {case.case_id: case.verdicts for case in read_run(suite, info.checks.proposed).results}

    def excused(case: CaseResult) -> set[str]:
        unmet = {each.name for each in own[case.case_id] if each.errored or usually_fails(each)}
        return replaced & {v.assertion_id for v in case.verdicts if usually_fails(v) and v.name not in unmet}

    return [(case, checks) for case in new if case.case_id in own and (checks := excused(case))]
