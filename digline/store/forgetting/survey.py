"""Finding a person in a suite: before an erasure, their cases; and what it would not reach."""

import glob
import json
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import astuple, dataclass, field
from itertools import chain
from pathlib import Path

from digline.core.aggregates import split_grouped_name
from digline.core.document.run import CaseResult, Run
from digline.core.outputs import nfc
from digline.core.perimeter.erased_cases import Mentions, asked_and_answered, erased_token
from digline.store.activity import ActivityLog
from digline.store.approvals import Approval
from digline.store.case_notes import read_case_notes
from digline.store.files import UNFINISHED, read_file, read_record
from digline.store.forgetting.holdings import FOLDERS, documents, files_in, journalled_cases, journals
from digline.store.layout import StoredSuite, suites_in
from digline.store.name_table import known_cases

# A shorter id would be found in the numbers of any file.
_SHORTEST_SOUGHT_IN_FILES = 4


@dataclass(slots=True)
class Found:
    """How much of one case the store holds. Runs include baselines and interrupted runs."""

    runs: int = 0
    answers: int = 0


@dataclass(slots=True)
class Remains:
    """What else holds an erased id or name. An erasure leaves it, as it is not that case's."""

    cases: set[str] = field(default_factory=set)
    groups: int = 0
    artifacts: set[str] = field(default_factory=set)
    run_details: int = 0  # runs whose metadata, settings or names of checks hold it
    reasons: int = 0  # for approvals and decisions, when an id is too short to strike
    suites: set[str] = field(default_factory=set)
    files: set[str] = field(default_factory=set)

    def __bool__(self) -> bool:
        return any(astuple(self))


def find_cases(suite: StoredSuite, ids: Collection[str], matching: str = "") -> dict[str, Found]:
    """By id, or by a text in the id or in what was asked, answered or expected."""
    wanted, sought = {nfc(case_id) for case_id in ids}, nfc(matching).casefold()

    def is_meant(case_id: str, texts: Iterable[str] = ()) -> bool:
        searched = chain([case_id], texts) if sought else ()
        return nfc(case_id) in wanted or any(sought in nfc(text).casefold() for text in searched)

    meant, runs, answers = set[str](), Counter[str](), Counter[str]()
    for case in _every_case(suite):
        runs[case.case_id] += 1
        answers[case.case_id] += sum(not response.withheld for response in case.responses)
        if is_meant(case.case_id, asked_and_answered(case)):
            meant.add(case.case_id)
    for path in files_in(suite, "case-notes"):
        notes = read_case_notes(suite, path.stem)
        meant.update(case_id for case_id, note in notes.items() if is_meant(case_id, [note.expected or ""]))
    meant.update(filter(is_meant, known_cases(suite)))
    return {
        case_id: Found(runs[case_id], answers[case_id])
        for case_id in sorted(meant)
        if not erased_token(case_id)
    }


def reasons_given(suite: StoredSuite) -> set[str]:
    """What people wrote when they approved or decided."""
    approvals = filter(None, (read_record(path, Approval) for path in files_in(suite, "approvals")))
    return {*ActivityLog(suite.root, suite.tenant).texts(suite.name), *(each.reason for each in approvals)}


def find_remains(suite: StoredSuite, ids: Collection[str], words: Collection[str]) -> Remains:
    mentions, remains, groups = Mentions(words), Remains(), set[str]()
    for _, run in documents(suite):
        remains.cases.update(case.case_id for case in run.results if _mentioned_in(case, mentions))
        remains.artifacts.update(
            path for path, file in run.artifacts.items() if mentions(path) or mentions(file.text)
        )
        groups.update(g for v in run.aggregate if (g := split_grouped_name(v.name)[1]) and mentions(g))
        remains.run_details += mentions(_details(run))
    for path in journals(suite):
        remains.cases.update(c.case_id for c in journalled_cases(path) if _mentioned_in(c, mentions))
    for path in files_in(suite, "case-notes"):
        notes = {id: note for id, note in read_case_notes(suite, path.stem).items() if id not in ids}
        remains.cases.update(id for id, note in notes.items() if mentions(note.expected))
        groups.update(note.group for note in notes.values() if note.group and mentions(note.group))
    remains.cases.difference_update(ids)
    remains.groups = len(groups)
    _search_other_files(suite, words, remains)
    return remains


def _every_case(suite: StoredSuite) -> Iterator[CaseResult]:
    for _, run in documents(suite):
        yield from run.results
    for path in journals(suite):
        yield from journalled_cases(path)


def _mentioned_in(case: CaseResult, mentions: Mentions) -> bool:
    said = (_words(verdict.score.metadata) for verdict in case.verdicts)
    return not erased_token(case.case_id) and mentions(
        "\n".join((case.case_id, *asked_and_answered(case), *said))
    )


def _details(run: Run) -> str:
    names = sorted({split_grouped_name(verdict.name)[0] for verdict in run.verdicts()})
    of_aggregates = [verdict.score.metadata for verdict in run.aggregate]
    return _words([run.metadata, run.target_config.values, run.judge_config.values, names, of_aggregates])


def _words(value: object) -> str:
    match value:
        case str():
            return value
        case dict():
            return _words([*value, *value.values()])
        case list() | tuple():
            return "\n".join(map(_words, value))
    return "" if isinstance(value, float) else str(value)


def _search_other_files(suite: StoredSuite, words: Collection[str], remains: Remains) -> None:
    """The tenant's other suites, and files that someone else put among this one's."""
    spellings = [json.dumps(word, ensure_ascii=False) for word in words]
    needles = [
        (s[1:-1] if len(s) - 2 >= _SHORTEST_SOUGHT_IN_FILES else s).encode(errors="replace").lower()
        for s in spellings
    ]

    def holds(path: Path) -> bool:
        content = (read_file(path) or b"").lower()
        return any(needle in content for needle in needles)

    log, mentions = ActivityLog(suite.root, suite.tenant), Mentions(words)
    for other in suites_in(suite.root, suite.tenant):
        if other != suite and (
            any(map(holds, _files_of(other))) or any(map(mentions, log.texts(other.name)))
        ):
            remains.suites.add(other.name)
    ours = {suite.baseline, *journals(suite), *(p for area in FOLDERS for p in files_in(suite, area))}
    strays = (path for path in _files_of(suite) if path not in ours and not path.name.startswith(UNFINISHED))
    remains.files.update(path.relative_to(suite.root).as_posix() for path in strays if holds(path))


def _files_of(suite: StoredSuite) -> Iterator[Path]:
    beside_baseline = suite.area("baselines").glob(f"{glob.escape(suite.baseline.name)}*")
    found = [*beside_baseline, *(path for area in FOLDERS for path in suite.folder(area).rglob("*"))]
    return (path for path in found if path.is_file())
