"""What the leak guard is given to compare a text with."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import accumulate
from typing import NamedTuple

from digline.cases.stored_form import case_to_json
from digline.core.cases import Case
from digline.core.ceilings import MEGABYTE
from digline.core.document.run import Run
from digline.core.perimeter.erased_cases import erased_token, exchanged
from digline.core.perimeter.leak_guard import Known
from digline.core.perimeter.mentions import located_words
from digline.core.perimeter.projection import TokenKind
from digline.core.refusals import Refusal
from digline.core.threads import Subject
from digline.host.requests.given_cases import given_cases
from digline.store.areas import suites_in
from digline.store.base.layout import StoredSuite
from digline.store.base.personal_data import CaseData, words_in
from digline.store.baselines.baseline import read_baseline
from digline.store.cases.queries import reading_cases
from digline.store.name_table.table import erased_cases, stored_names
from digline.store.requests.worker_state import read_served
from digline.store.runs.details import RunDetails
from digline.store.runs.documents import keys_with_trials, read_run, run_file

# Beyond the baseline's run, and the thread's or another suite's newest, since an owner waits for this.
_OTHER_RUNS_BYTES, _OTHER_SUITES_BYTES = 30 * MEGABYTE, 5 * MEGABYTE


class Sources(NamedTuple):
    known: Known
    runs_read: int
    runs: int


def guard_sources(stored: StoredSuite, subject: Subject, case_id: str | None, written: list[str]) -> Sources:
    """A file that cannot be read is refused: the guard would say nothing of what is in it."""
    keys, baseline = sorted(keys_with_trials(stored), reverse=True), read_baseline(stored)
    read = _runs_to_read(stored, keys, {subject.run, baseline.key if baseline else ""}, _OTHER_RUNS_BYTES)
    names, texts, own = stored_case_names(stored), set[str](), set[str]()
    for held in _held(stored, read, baseline):
        if not erased_token(held.case_id):
            names[held.case_id] = "case"
        if held.group:
            names.setdefault(held.group, "group")
        (own if held.case_id == case_id else texts).update(held.texts)
    names |= dict.fromkeys(_erased_ids(stored, written), "case")
    elsewhere = set[str]()
    for other in (each for each in suites_in(stored.root, stored.tenant) if each != stored):
        theirs, approved = sorted(keys_with_trials(other), reverse=True), read_baseline(other)
        also = _runs_to_read(
            other, theirs, {*theirs[:1], approved.key if approved else ""}, _OTHER_SUITES_BYTES
        )
        for held in _held(other, also, approved):
            elsewhere |= {held.case_id, held.group or ""} if not erased_token(held.case_id) else set()
            texts.update(held.texts)
        elsewhere |= {*stored_case_names(other), *_erased_ids(other, written)}
        read, keys = read + also, keys + theirs
    return Sources(Known(names, texts, own, elsewhere), len(read), len(keys))


def stored_case_names(stored: StoredSuite) -> dict[str, TokenKind]:
    """The ids and the groups that have a token already."""
    rows = sorted(stored_names(stored), reverse=True)  # a case comes after a group of the same name, and wins
    return {text: kind for kind, text in rows if kind in ("case", "group")}


def present_cases(stored: StoredSuite) -> list[Case]:
    """Those that are stored, and those of the worker's file if it can be read from here."""
    with reading_cases(stored) as cases:
        found = cases.at(version) if (version := cases.size().version) else []
    if (served := read_served(stored)) and served.cases_file:
        with suppress(Refusal):
            found += given_cases(stored, served).cases
    return found


def _erased_ids(stored: StoredSuite, written: list[str]) -> Iterator[str]:
    """Only a digest is left of each, so it is found only as it was spelt."""
    erased = erased_cases(stored)
    for text in written if erased.tokens else ():
        words = located_words(text)
        stretches = (
            text[first.start : last.end] for n, first in enumerate(words) for last in words[n : n + 6]
        )
        yield from filter(erased.token_of, stretches)


def _runs_to_read(stored: StoredSuite, keys: list[str], always: set[str], most: int) -> list[str]:
    others = [key for key in keys if key not in always]
    sizes = accumulate(run_file(stored, key).stat().st_size for key in others)
    matching = (key for key, size in zip(others, sizes, strict=True) if size <= most)
    return [*always.intersection(keys), *matching]


def _held(stored: StoredSuite, keys: list[str], baseline: Run | None) -> Iterator[CaseData]:
    for case in present_cases(stored):
        yield CaseData(case.id, _texts(case_to_json(case)), group=case.group)
    yield from (CaseData(case.case_id) for case in (baseline.results if baseline else ()))
    for key in keys:
        results, details = read_run(stored, key).results, RunDetails(stored, key)
        yield from (CaseData(case.case_id, list(exchanged(case.responses))) for case in results)
        for case_id, fields in details.fields().items():
            yield CaseData(case_id, _texts(fields))
        for case_id, note in details.notes().items():
            yield CaseData(case_id, [note.expected or ""], group=note.group)
        for case_id, passages in details.passages().items():
            yield CaseData(case_id, [text for each in passages for text in each])


def _texts(fields: Mapping[str, object]) -> list[str]:
    """Each value apart, since a short one is sought whole."""
    values = [value for name, value in fields.items() if name not in ("id", "group", "label", "canary")]
    apart = (each for value in values for each in (value.values() if isinstance(value, dict) else [value]))
    return [words_in(each, keys=False) for each in apart]
