"""What an auditor is told of one tenant and one period."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC
from functools import partial
from pathlib import Path
from typing import NamedTuple

from msgspec import structs

from digline.clock import parse_moment, timestamp
from digline.core.document.classification import is_run_key
from digline.core.events import Failed, NameReleased, Released, RunMade
from digline.core.gate.judgement import Judgement
from digline.core.gate.verdict import Tally
from digline.core.perimeter.leak_guard import Known, guard
from digline.core.refusals import unless_refused
from digline.host.activity import NamedEntry, with_names
from digline.host.audit.log_search import period_of
from digline.host.runs.reports import named_report
from digline.host.threads.guard_sources import stored_case_names
from digline.report.pages.build_report import report_of
from digline.report.pages.run_report import RunReport
from digline.store.activity_log import ActivityLog, ChainCheck, Entry, Link, Sought
from digline.store.areas import suites_in
from digline.store.base.layout import StoredSuite
from digline.store.baselines.approvals import Approval, Promotion, intact_approval
from digline.store.baselines.baseline import read_baseline, read_earlier_baseline, read_judgement
from digline.store.baselines.policies import read_policies
from digline.store.cache.disk import Damaged
from digline.store.erasure.guards import consistent_read
from digline.store.index.summaries import RunSummary, Summaries
from digline.store.name_table.tokens import minting
from digline.store.receipts.receipt import Receipt, receipts_of
from digline.store.runs.details import RunDetails
from digline.store.runs.documents import RUNS, is_trial, keys_with_trials
from digline.store.threads.notes import NOTES


class BaselineInForce(NamedTuple):
    """`tally` is against the baseline that it replaced. It and `report` are None if its run is gone."""

    promotion: Promotion
    until: str | None
    approval: Approval | None
    tally: Tally | None
    report: RunReport | None


class RunOfItsDay(NamedTuple):
    """`summary` is None for one that was deleted or cannot be read."""

    key: str
    summary: RunSummary | None
    trial: bool


class SuiteRecord(NamedTuple):
    name: str
    baselines: list[BaselineInForce]
    runs: list[RunOfItsDay]


@dataclass(frozen=True)
class Contents:
    """`released` has the text of each release that may be shown, by the number of its entry."""

    tenant: str
    since: str
    until: str
    names: bool
    suites: list[SuiteRecord]
    entries: list[NamedEntry]
    failed: set[int]
    released: dict[int, str]
    receipts: list[Receipt]
    chain: ChainCheck
    previous_hash: str
    links: list[Link]

    def about(self, *actions: str, topic: str = "") -> list[NamedEntry]:
        """Those that took effect."""
        return [
            each
            for each in self.entries
            if each.entry.number not in self.failed
            and (each.entry.action in actions or topic in getattr(each.entry.event, "topics", ()))
        ]


def gather(store: Path, tenant: str, since: str, until: str, *, names: bool) -> Contents:
    start, end = period_of(since, until)
    log = ActivityLog(store, tenant)
    entries = log.found(Sought(since=start, until=end))[::-1]
    within = partial(_within, start, end)
    return Contents(
        tenant,
        since,
        until,
        names,
        [_suite(stored, start, end, entries, names=names) for stored in suites_in(store, tenant)],
        with_names(store, tenant, entries) if names else list(map(_nameless, entries)),
        {entry.event.entry for entry in log.entries([Failed]) if isinstance(entry.event, Failed)},
        {each.number: text for each in entries if (text := _released(store, tenant, each, names=names))},
        [each for each in receipts_of(store, tenant)[::-1] if within(each.at)],
        log.check_chain(),
        *(log.links(entries[0].number, entries[-1].number) if entries else ("", [])),
    )


def _within(start: str, end: str, moment: str) -> bool:
    return start <= _in_utc(moment) and not (end and _in_utc(moment) >= end)


def _in_utc(moment: str) -> str:
    return moment and timestamp(parse_moment(moment).astimezone(UTC))


def _nameless(entry: Entry) -> NamedEntry:
    event = structs.replace(entry.event, reason="")
    return NamedEntry(replace(entry, event=event), dict.fromkeys(getattr(event, "cases", ())))


def _suite(stored: StoredSuite, start: str, end: str, entries: list[Entry], *, names: bool) -> SuiteRecord:
    with consistent_read(stored):
        summaries = Summaries(stored)
        if isinstance(summaries.baseline, Damaged):
            raise summaries.baseline.refusal
        keys = [key for key in keys_with_trials(stored) if is_run_key(key) and not _is_aside(stored, key)]
        found = summaries.of(keys, historical=True).found
        runs = {
            key: RunOfItsDay(key, run if isinstance(run, RunSummary) else None, is_trial(stored, key))
            for key, run in found.items()
            if isinstance(run, Damaged) or _within(start, end, run.created_at)
        }
        for event in (each.event for each in entries if each.event.suite == stored.name):
            if isinstance(event, RunMade) and event.run not in found:
                runs[event.run] = RunOfItsDay(event.run, None, event.trial)
        baselines = list(_baselines(stored, summaries.promotions.chain, start, end, names=names))
    return SuiteRecord(stored.name, baselines[::-1], [runs[key] for key in sorted(runs)])


def _is_aside(stored: StoredSuite, key: str) -> bool:
    """A control's answers, or the approved commit's to new cases, have no verdict of their own."""
    info = unless_refused(RunDetails(stored, key).info, []) if is_trial(stored, key) else None
    return bool(info and info.is_side_run)


def _baselines(
    stored: StoredSuite, chain: Sequence[Promotion], start: str, end: str, *, names: bool
) -> Iterator[BaselineInForce]:
    for n, promotion in enumerate(chain):
        until = chain[n - 1].promoted_at if n else None
        if (end and _in_utc(promotion.promoted_at) >= end) or (until and _in_utc(until) < start):
            continue
        approval = intact_approval(stored, promotion)
        judgement = unless_refused(partial(_as_approved, stored, promotion, chain[n + 1 : n + 2]), [])
        yield BaselineInForce(
            promotion,
            until,
            approval if names or not approval else structs.replace(approval, reason=""),
            judgement.verdict.tally if judgement else None,
            _report(stored, judgement, names=names) if judgement else None,
        )


def _as_approved(stored: StoredSuite, promotion: Promotion, replaced: Sequence[Promotion]) -> Judgement:
    before = read_earlier_baseline(stored, replaced[0]) if replaced else None
    policy, present = read_policies(stored).at(promotion.promoted_at), read_baseline(stored)
    if RUNS.file(stored, promotion.run_key).exists():
        return read_judgement(stored, promotion.run_key, before, policy)
    is_present = present and present.key == promotion.run_key
    return Judgement.of(
        present if present and is_present else read_earlier_baseline(stored, promotion), before, policy
    )


def _report(stored: StoredSuite, judgement: Judgement, *, names: bool) -> RunReport:
    if names:
        return named_report(stored, judgement, historical=True)
    with minting(stored) as mint:
        return report_of(judgement.projected(mint), historical=True)


def _released(store: Path, tenant: str, entry: Entry, *, names: bool) -> str | None:
    """What an owner ticked past the leak guard may hold a name, though the house has it."""
    event = entry.event
    if isinstance(event, NameReleased):
        known = Known(stored_case_names(StoredSuite(store, tenant, event.suite)))
        [pieces] = guard([event.reason], known, lambda kind, name: name).pieces
        return event.reason if names or not any(piece.mark for piece in pieces) else None
    if not isinstance(event, Released) or (event.ticked and not names):
        return None
    with NOTES.reading(StoredSuite(store, tenant, event.suite)) as notes:
        found = notes.find(event.message)
    return found[1].release.text if found and found[1].release else None
