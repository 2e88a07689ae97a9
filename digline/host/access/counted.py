"""Runs as the house sees them when it may not see their scores."""

from contextlib import suppress
from typing import NamedTuple

import msgspec

from digline.core.document.classification import is_run_key
from digline.core.findings.finding import Finding
from digline.core.gate.bound import WorseCase
from digline.core.gate.opaque_ids import is_opaque_id, opaque_id
from digline.core.gate.verdict import EXIT_UNJUDGED, Tally
from digline.core.refusals import NotFound
from digline.host.access.its_day import baseline_of_its_day
from digline.host.requests.standing import standing_of
from digline.host.requests.superseded import trial_lapse
from digline.host.requests.told import told_discounted, told_findings, told_of_cases
from digline.host.runs.lookup import LATEST, judge_in_its_day, judge_run, key_to_gate
from digline.host.runs.run_list import Listing
from digline.report.pages.standing import ALONE, Standing
from digline.store.base.layout import StoredSuite, no_such_run
from digline.store.cache.disk import Damaged
from digline.store.index.summaries import RunSummary, Summaries
from digline.store.runs.details import RunDetails
from digline.store.runs.documents import is_trial
from digline.store.runs.proposed import is_side_run


class CountedRun(NamedTuple):
    """A run as the house sees it under `counts` and `findings`.

    `tally` is None if something that it needs cannot be read.
    """

    id: str
    created_at: str
    commit: str | None
    tally: Tally | None
    is_baseline: bool = False
    is_trial: bool = False
    worse: tuple[WorseCase, ...] = ()  # only where one run was asked for
    findings: tuple[Finding, ...] = ()  # likewise
    standing: Standing = ALONE  # likewise
    is_earlier: bool = False  # likewise: it has the verdict of its day
    discounted: tuple[str, ...] = ()  # likewise


def counted_key(stored: StoredSuite, reference: str) -> str:
    """Resolve `latest`, an opaque id or the baseline's key.

    No key or part of one is looked up: the answer would confirm a guess at its digest.
    """
    if reference == LATEST or is_opaque_id(reference):
        if not is_side_run(stored, key := key_to_gate(stored, reference)):
            return key
    elif (baseline := Summaries(stored).baseline) and baseline.key == reference:
        return reference
    raise no_such_run(reference)


def key_made_by_hand(stored: StoredSuite, reference: str) -> str | None:
    """Of a run that was made outside the worker, which `findings` does not govern."""
    is_whole = reference == LATEST or is_opaque_id(reference) or is_run_key(reference)
    with suppress(NotFound):
        if is_whole and (info := RunDetails(stored, key := key_to_gate(stored, reference)).info()):
            return key if info.started_with in ("run", "mcp", "import") else None
    return None


def counted_run(stored: StoredSuite, reference: str, *, historical: bool = False) -> CountedRun:
    """With `historical`, an earlier run has the verdict of its day, as a lapsed trial has."""
    trial = is_trial(stored, key := counted_key(stored, reference))
    lapsed = trial_lapse(stored, key)
    is_earlier = historical and not trial and baseline_of_its_day(stored, key) is not None
    is_past = lapsed or is_earlier
    judgement = (judge_in_its_day if is_past else judge_run)(stored, key)
    run, baseline = judgement.run, judgement.baseline
    return CountedRun(
        opaque_id(run.key),
        run.created_at,
        run.git_commit,
        judgement.verdict.tally,
        not is_past and baseline is not None and baseline.key == run.key,
        trial,
        told_of_cases(stored, judgement),
        told_findings(stored, judgement),
        standing_of(stored, judgement),
        is_earlier,
        told_discounted(stored, judgement),
    )


def counted_runs(listing: Listing) -> list[CountedRun]:
    def counted(run: RunSummary | Damaged) -> CountedRun:
        if isinstance(run, Damaged):
            return CountedRun(opaque_id(run.key), "", None, None)
        is_baseline = listing.baseline is not None and listing.baseline.key == run.key
        return CountedRun(opaque_id(run.key), run.created_at, run.git_commit, run.verdict.tally, is_baseline)

    return list(map(counted, listing.runs))


def counted_json(run: CountedRun) -> dict[str, object]:
    known: dict[str, object] = {
        "key": run.id,
        "created_at": run.created_at,
        "git_commit": run.commit,
        "is_baseline": run.is_baseline,
    }
    unknown = {"state": "unjudged", "exit_code": EXIT_UNJUDGED}
    known |= {"worse": msgspec.to_builtins(run.worse)} if run.worse else {}
    known |= {"findings": msgspec.to_builtins(run.findings)} if run.findings else {}
    known |= msgspec.to_builtins(run.tally) if run.tally else unknown
    return known | run.standing.as_json(run.tally.exit_code if run.tally else EXIT_UNJUDGED)
