"""What a run is held against: the baseline, with other answers in the place of some of its record.

Those are *side runs*, which the worker keeps among the trials. `accepted.py` adds those of accepted trials.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from digline.core.comparison.edits import Fingerprints
from digline.core.document.run import CaseResult, Run
from digline.core.evidence.controls import with_results
from digline.core.perimeter.erased_cases import erased_token
from digline.core.run_details import RunInfo
from digline.store.base.layout import StoredSuite
from digline.store.runs.details import RunDetails
from digline.store.runs.documents import is_trial, read_run, run_file

Digests = Mapping[str, Mapping[str, str]]  # of each case's fields, by its id


def alike_results(suite: StoredSuite, key: str, digests: Digests) -> list[CaseResult]:
    """A stored run's results for the cases that are still as it had them."""
    if not (key and run_file(suite, key).exists()):
        return []
    results = read_run(suite, key).results
    had = {**_of_erased(results), **RunDetails(suite, key).digests([case.case_id for case in results])}
    return [
        c for c in results if c.case_id in had and had[c.case_id] == digests.get(c.case_id) and not c.errored
    ]


def digests_in(run: Run, fingerprints: Fingerprints) -> Digests:
    """An erased case has lost its own, here and in every side run, and is still the same case in each."""
    return {**_of_erased(run.results), **fingerprints.cases}


def added_key(suite: StoredSuite, baseline: Run) -> str:
    info = RunDetails(suite, baseline.key).info()
    return info.added if info else ""


def added_results(
    suite: StoredSuite, baseline: Run, digests: Digests, info: RunInfo | None = None
) -> list[CaseResult]:
    """The approved commit's, for cases that are new or were edited since.

    The run that has this `info` keeps those that it was held to, whatever was edited after it.
    """
    own = info.control.added if info and info.control.against == baseline.key else ""
    found = alike_results(suite, own, digests)
    if (newest := added_key(suite, baseline)) != own:  # in which an erased case may have been edited since
        found = [*(c for c in alike_results(suite, newest, digests) if not erased_token(c.case_id)), *found]
    return list({case.case_id: case for case in found}.values())


def control_results(
    suite: StoredSuite, baseline: Run, run: Run, info: RunInfo, digests: Digests
) -> list[CaseResult]:
    """A trial answers for its own change. The branch answers for all that differs from the baseline."""
    if info.control.against != baseline.key or not is_trial(suite, run.key):
        return []
    return alike_results(suite, info.control.run, digests)


def excusing(reference: Run, run: Run, results: list[CaseResult]) -> Run:
    """The baseline's measures are of the record that was replaced, so the cases alone then decide."""
    return replace(with_results(reference, results), aggregate=run.aggregate) if results else reference


def _of_erased(results: Iterable[CaseResult]) -> Digests:
    return {case.case_id: {} for case in results if erased_token(case.case_id)}
