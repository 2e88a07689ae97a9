"""Narrowing a tenant's activity log, and writing it out."""

import csv
import io
from collections.abc import Iterable
from datetime import UTC, date, datetime, time, timedelta
from pathlib import Path
from typing import NamedTuple

from digline.cases.cells import BYTE_ORDER_MARK, guarded
from digline.clock import parse_moment, timestamp
from digline.core.events import EVENTS, Downloaded, Read
from digline.core.phrases import say
from digline.core.refusals import NotFound, Refusal
from digline.core.validation import invalid
from digline.host.activity import NamedEntry
from digline.report.language import Language
from digline.report.visible import on_a_page
from digline.store.activity_log import ActivityLog, Entry, Sought
from digline.store.areas import suites_in
from digline.store.base.layout import StoredSuite
from digline.store.erasure.search import find
from digline.store.index.scores import CaseInRun, case_scores
from digline.store.index.summaries import Summaries
from digline.store.name_table.table import erased_cases, has_table
from digline.store.name_table.tokens import minting, resolving
from digline.store.runs.documents import keys_with_trials


class LogFilter(NamedTuple):
    """As it was typed. `case` is a token."""

    topic: str = ""
    person: str = ""
    suite: str = ""
    since: str = ""
    until: str = ""
    case: str = ""


def period_of(since: str, until: str) -> tuple[str, str]:
    """Of whole days in this machine's time zone: the first moment that is in, and the first after that."""
    start, end = _midnight("since", since, 0), _midnight("until", until, 1)
    if start and end and start >= end:
        raise Refusal(say("The period ends before it begins."), say("Swap the two dates."))
    return start, end


def sought(store: Path, tenant: str, asked: LogFilter) -> Sought:
    kinds = [kind for kind in EVENTS.values() if asked.topic in kind.topics]
    found = Sought(kinds, asked.person, asked.suite, *period_of(asked.since, asked.until))
    if not asked.case:
        return found
    stored, _ = case_with_token(store, tenant, asked.case)
    read = ActivityLog(store, tenant).distinct("run", Sought([Read, Downloaded], suite=stored.name))
    return found._replace(suite=stored.name, case=asked.case, runs=_showing(stored, asked.case, read))


def case_with_token(store: Path, tenant: str, token: str) -> tuple[StoredSuite, str | None]:
    """Its suite, and its id unless it was erased."""
    for stored in filter(has_table, suites_in(store, tenant)):
        with resolving(stored) as names:
            if (case_id := names("case", token)) or names.was_erased(token):
                return stored, case_id
    raise NotFound(say("No suite has this case."))


def token_of_case(store: Path, tenant: str, suite: str, case_id: str) -> str:
    suites = (each for each in suites_in(store, tenant) if suite in ("", each.name))
    having = [
        each for each in suites if erased_cases(each).token_of(case_id) or find(each, [case_id], ()).cases
    ]
    if not having:
        raise NotFound(say("No suite has this case."))
    if having[1:]:
        raise Refusal(say("Several suites have this case."), say("Choose one with --name."))
    with minting(having[0]) as mint:
        return mint("case", case_id)


def as_stored(entries: Iterable[Entry]) -> dict[str, object]:
    def stored(entry: Entry) -> dict[str, object]:
        own = {name: getattr(entry, name) for name in ("number", "at", "actor", "action", "details", "hash")}
        event = entry.event
        return own | {
            "suite": event.suite,
            "run": event.run,
            "text": event.reason,
            "text_erased": entry.reason_erased,
        }

    return {"activity_version": 1, "entries": list(map(stored, entries))}


def as_table(entries: Iterable[NamedEntry], words: Language) -> str:
    writer = csv.writer(file := io.StringIO())
    titles = (say("Entry"), say("When"), say("Who"), say("Action"), say("What"), say("Suite"), say("Run"))
    writer.writerow(map(words, (*titles, say("Cases"), say("Why"))))
    for named in entries:
        entry, event = named.entry, named.entry.event
        cells = (
            *(str(entry.number), parse_moment(entry.at).astimezone().isoformat(timespec="seconds")),
            *(entry.actor, entry.action, words(event.words()), event.suite, event.run),
            "\n".join(name or token for token, name in named.cases.items()),
            words(say("The reason was erased.")) if entry.reason_erased else event.reason,
        )
        writer.writerow(guarded(on_a_page(cell)) for cell in cells)
    return BYTE_ORDER_MARK + file.getvalue()


def _midnight(name: str, text: str, days_later: int) -> str:
    if not text.strip():
        return ""
    try:
        day = date.fromisoformat(text.strip()) + timedelta(days_later)
        return timestamp(datetime.combine(day, time()).astimezone(UTC))
    except (ValueError, OverflowError):
        raise invalid(name, text, say("Give a date such as 2026-03-31.")) from None


def _showing(stored: StoredSuite, token: str, keys: list[str]) -> list[str]:
    """A report has its run's cases and its baseline's. A run that is gone may have had it."""
    baselines = [promotion.run_key for promotion in Summaries(stored).promotions.chain]
    kept = set(keys_with_trials(stored)).intersection([*keys, *baselines])
    found = case_scores(stored, token, sorted(kept), timeout_s=10).found
    lacking = {key for key, each in found.items() if isinstance(each, CaseInRun) and each.status == "absent"}
    first = min((key for key in baselines if key not in lacking), default=None)
    return [key for key in keys if key not in lacking or (first and first < key)]
