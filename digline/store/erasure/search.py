"""Finding a person in a suite: their cases, and what an erasure would leave."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import astuple, dataclass, field
from pathlib import Path

from digline.core.outputs import nfc
from digline.core.perimeter.erased_cases import erased_token
from digline.core.perimeter.mentions import Mentions, distinctive
from digline.store.areas import PERSONAL_AREAS, area_of, suites_in
from digline.store.files import read_file
from digline.store.holdings import HeldCase, HeldText, Holding, words_in
from digline.store.layout import StoredSuite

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


@dataclass(frozen=True, slots=True)
class Receipt:
    cases: dict[str, Found]
    notes: int  # reasons for approvals and decisions that mention them
    remains: Remains


def find_cases(suite: StoredSuite, ids: Collection[str], matching: str = "") -> list[str]:
    """By id, or by a text in the id or in what was asked, answered or expected. Sorted."""
    wanted, sought = {nfc(case_id) for case_id in ids}, nfc(matching).casefold()

    def is_meant(case: HeldCase) -> bool:
        searched = (case.case_id, *case.texts) if sought else ()
        return nfc(case.case_id) in wanted or any(sought in nfc(text).casefold() for text in searched)

    found = {held.case_id for held in _holdings(suite) if isinstance(held, HeldCase) and is_meant(held)}
    return sorted(case_id for case_id in found if not erased_token(case_id))


def preview(suite: StoredSuite, ids: Collection[str], matching: str = "") -> Receipt:
    """What erasing these cases would do. `matching` is the text by which they were found."""
    words = search_words(ids, matching)
    wanted, mentions, struck = {nfc(each) for each in ids}, Mentions(words), Mentions(distinctive(words))
    cases, texts, remains = defaultdict[str, Found](Found), list[HeldText](), Remains()
    for held in _holdings(suite):
        if isinstance(held, HeldText):
            texts += [held] if mentions(held.text) else []
        elif nfc(held.case_id) in wanted and not erased_token(held.case_id):
            cases[held.case_id].runs += held.runs
            cases[held.case_id].answers += held.answers
        else:
            if _is_mentioned_in(held, mentions):
                remains.cases.add(held.case_id)
            if held.group and mentions(held.group):
                texts.append(HeldText("group", held.group))

    reasons = {held.text for held in texts if held.kind == "reason"}
    remains.reasons = sum(mentions(struck.strike(reason)) for reason in reasons)
    remains.groups = len({held.text for held in texts if held.kind == "group"})
    remains.artifacts = {held.label for held in texts if held.kind == "artifact"}
    remains.run_details = sum(held.kind == "run_details" for held in texts)
    remains.suites, remains.files = _other_suites(suite, words), _stray_files(suite, words)
    return Receipt(dict(sorted(cases.items())), sum(map(struck, reasons)), remains)


def search_words(ids: Collection[str], matching: str) -> tuple[str, ...]:
    return (*ids, matching.strip()) if matching.strip() else tuple(ids)


def _holdings(suite: StoredSuite) -> Iterator[Holding]:
    for area in PERSONAL_AREAS:
        yield from area.holdings(suite)


def _is_mentioned_in(case: HeldCase, mentions: Mentions) -> bool:
    texts = (case.case_id, *case.texts, *map(words_in, case.details))
    return not erased_token(case.case_id) and mentions("\n".join(texts))


def _other_suites(suite: StoredSuite, words: Collection[str]) -> set[str]:
    """Their own files are searched as bytes, which is quick, and works on a damaged one."""
    shared, mentions = [area for area in PERSONAL_AREAS if "{suite}" not in area.path], Mentions(words)

    def mentions_them(other: StoredSuite) -> bool:
        texts = (held.text for area in shared for held in area.holdings(other) if isinstance(held, HeldText))
        return any(_file_holds(path, words) for path in _contents(other)) or any(map(mentions, texts))

    others = (other for other in suites_in(suite.root, suite.tenant) if other != suite)
    return {other.name for other in others if mentions_them(other)}


def _stray_files(suite: StoredSuite, words: Collection[str]) -> set[str]:
    """Files that someone else put among the suite's."""
    strays = (path for path in _contents(suite) if area_of(suite.root, path) is None)
    return {path.relative_to(suite.root).as_posix() for path in strays if _file_holds(path, words)}


def _contents(suite: StoredSuite) -> set[Path]:
    return {path for area in PERSONAL_AREAS for path in area.contents(suite)}


def _file_holds(path: Path, words: Collection[str]) -> bool:
    content = (read_file(path) or b"").lower()
    quoted = (json.dumps(word, ensure_ascii=False) for word in words)
    needles = (each[1:-1] if len(each) - 2 >= _SHORTEST_SOUGHT_IN_FILES else each for each in quoted)
    return any(needle.encode(errors="replace").lower() in content for needle in needles)
