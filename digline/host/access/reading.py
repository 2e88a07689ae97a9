"""A judged run, with what is stored beside the documents. None of that is ever given to the house."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import TypeVar

from digline.core.comparison.judgement import Judgement
from digline.core.document.run import CaseResult, Run
from digline.core.perimeter.projection import project, resolve_tokens
from digline.core.phrases import say
from digline.core.refusals import NotFound, Refusal, Unreadable
from digline.host.access.memory_cache import remembered
from digline.host.privacy.projections import BASELINE, project_stored
from digline.host.runs.evidence import stored_evidence
from digline.host.runs.run_list import Listing
from digline.report.pages.run_pair import RunPair
from digline.report.pages.run_report import RunReport
from digline.report.wording.verdict_wording import BASELINE_LOST
from digline.store.approvals import Approval, read_approval
from digline.store.baselines import baseline_lost, promotion_of, read_baseline
from digline.store.case_notes import notes_file, read_case_notes
from digline.store.index import RunSummary
from digline.store.layout import StoredSuite
from digline.store.name_table import minting, resolving
from digline.store.runs import read_run

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Reading:
    """A side file that cannot be read is named in `faults`. The verdict does not depend on any."""

    judgement: Judgement
    report: RunReport
    approval: Approval | None = None
    faults: tuple[Refusal, ...] = ()


@dataclass(frozen=True, slots=True)
class Reference:
    """The projected baseline. With names joined, `tokens` gives each case's token."""

    report: RunReport
    tokens: Mapping[str, str] = field(default_factory=dict)


def read_beside(stored: StoredSuite, judgement: Judgement) -> Reading:
    faults: list[Refusal] = []
    notes = attempt(lambda: read_case_notes(stored, judgement.run.key), faults) or {}
    evidence = stored_evidence(stored, judgement.run.key, judgement)
    return Reading(
        judgement,
        RunReport(judgement, notes, evidence, baseline_lost=baseline_lost(stored)),
        faults=tuple(faults),
    )


def read_named(stored: StoredSuite, key: str) -> Reading:
    files = (stored.run(key), stored.baseline, notes_file(stored, key))
    reading = remembered((stored, key, "named"), files, lambda: read_beside(stored, _judge(stored, key)))
    faults, baseline = list(reading.faults), reading.judgement.baseline
    approval = attempt(lambda: read_approval(stored, promotion_of(baseline)), faults) if baseline else None
    return replace(reading, approval=approval, faults=tuple(faults))


def read_projected(stored: StoredSuite, key: str) -> Reading:
    def make() -> Reading:
        clear = _judge(stored, key)
        with minting(stored) as mint:
            judgement = clear.projected(mint)
        return Reading(
            judgement,
            RunReport(
                judgement, None, stored_evidence(stored, key, clear), baseline_lost=baseline_lost(stored)
            ),
        )

    return remembered((stored, key, _table_id(stored)), (stored.run(key), stored.baseline), make)


def approved_case(stored: StoredSuite, baseline: Run, case_id: str) -> CaseResult | None:
    """From the run that became the baseline, which still has its answers."""

    def cases() -> dict[str, CaseResult]:
        return {case.case_id: case for case in read_run(stored, baseline.key).results}

    try:
        return remembered((stored, baseline.key, "cases"), [stored.run(baseline.key)], cases).get(case_id)
    except NotFound:
        return None


def read_pair(stored: StoredSuite, keys: tuple[str, str], *, names: bool) -> RunPair | Refusal:
    """Why two runs cannot be compared is said of the documents that are shown, so it hides what they do."""

    def make() -> RunPair | Refusal:
        runs = [read_run(stored, key) for key in keys]
        if not names:
            with minting(stored) as mint:
                runs = [project(run, mint) for run in runs]
        try:
            return RunPair(*runs)
        except Refusal as refusal:
            return Refusal(refusal.message)

    return remembered((stored, keys, names or _table_id(stored)), [stored.run(key) for key in keys], make)


def partner_of(listing: Listing, key: str | None) -> str | None:
    """By preference the nearest earlier run with the same rules and no case unjudged."""
    if key is None:
        return None
    others = [run for run in listing.runs if isinstance(run, RunSummary) and run.key != key]
    others.sort(
        key=lambda run: (not key.endswith(run.config_hash), bool(run.headline.unjudged), run.key > key)
    )
    return others[0].key if others else None


def read_reference(stored: StoredSuite, *, names: bool) -> Reference:
    def make() -> Reference:
        if baseline_lost(stored):
            raise Unreadable(BASELINE_LOST, say("Restore it from a backup, or approve a run again."))
        projected = project_stored(stored, BASELINE)
        if not names:
            return Reference(RunReport(Judgement.of(projected, None)))
        with resolving(stored, markers=True) as table:
            tokens = {table("case", case.case_id) or case.case_id: case.case_id for case in projected.results}
            return Reference(RunReport(Judgement.of(resolve_tokens(projected, table), None)), tokens)

    return remembered((stored, "reference", names, _table_id(stored)), [stored.baseline], make)


def attempt(read: Callable[[], T], faults: list[Refusal]) -> T | None:
    """For what a page can do without."""
    try:
        return read()
    except Refusal as refusal:
        faults.append(refusal)
        return None


def _judge(stored: StoredSuite, key: str) -> Judgement:
    run = read_run(stored, key)
    return Judgement.of(
        run, remembered((stored, "baseline"), [stored.baseline], lambda: read_baseline(stored))
    )


def _table_id(stored: StoredSuite) -> str:
    with resolving(stored) as names:
        return names.table_id
