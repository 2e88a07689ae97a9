"""What an erasure would change in a suite, and what it would leave."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import astuple, dataclass, field
from typing import NamedTuple

import msgspec

from digline.core.document.json_text import json_line
from digline.core.outputs import nfc
from digline.core.perimeter.erased_cases import erased_token
from digline.core.perimeter.mentions import Mentions, distinctive, names_in_text, text_digest
from digline.core.refusals import Refusal
from digline.store.areas import PERSONAL_AREAS, area_of
from digline.store.base.files import read_file
from digline.store.base.layout import StoredSuite
from digline.store.base.personal_data import CaseData, TextData, words_in
from digline.store.erasure.search import Snippet, personal_data

# A shorter id would be found in the numbers of any file.
_SHORTEST_SOUGHT_IN_FILES = 4
_ORDINARY_FROM = 3  # other cases that have a name too, as they would a bank's or a product's


@dataclass(frozen=True, slots=True)
class Choice:
    """What to erase in one suite. `terms` found the person, and are struck from what people wrote.

    `texts` has the digests of the typed texts to change. None is every one that has a term or an id.
    """

    ids: Collection[str] = ()
    terms: Collection[str] = ()
    groups: Collection[str] = ()
    texts: Collection[str] | None = None

    @property
    def words(self) -> list[str]:
        return [*self.ids, *self.terms]


@dataclass(slots=True)
class Found:
    """How much of one case the store holds. Runs include baselines and interrupted runs."""

    runs: int = 0
    answers: int = 0


class TypedText(NamedTuple):
    """A reason, a label or a message. Unless it is `certain`, it has only a surname or the like."""

    digest: str
    snippet: Snippet
    certain: bool
    chosen: bool


@dataclass(slots=True)
class Remains:
    """What else holds an erased id or name. An erasure leaves it, as it is not that case's."""

    cases: set[str] = field(default_factory=set)
    groups: set[str] = field(default_factory=set)
    artifacts: set[str] = field(default_factory=set)
    run_details: set[str] = field(default_factory=set)  # the runs whose metadata or settings hold it
    reasons: int = 0
    files: set[str] = field(default_factory=set)

    def __bool__(self) -> bool:
        return any(astuple(self))


@dataclass(frozen=True, slots=True)
class Outcome:
    cases: dict[str, Found]
    groups: list[str]
    texts: list[TypedText]
    remains: Remains

    @property
    def changed_texts(self) -> int:
        return sum(each.chosen for each in self.texts)

    @property
    def changes(self) -> bool:
        return bool(self.cases or self.groups or self.changed_texts)


def preview(suite: StoredSuite, choice: Choice) -> Outcome:
    wanted, mentions = {nfc(each) for each in choice.ids}, Mentions([*choice.words, *choice.groups])
    cases, remains = defaultdict[str, Found](Found), Remains()
    labels, reasons, theirs = set[str](), set[str](), set[str]()
    for held in personal_data(suite):
        if isinstance(held, TextData):
            if held.kind in ("reason", "group"):
                (reasons if held.kind == "reason" else labels).add(held.text)
            elif mentions(held.text):
                (remains.artifacts if held.kind == "artifact" else remains.run_details).add(held.label)
        elif nfc(held.case_id) in wanted and not erased_token(held.case_id):
            cases[held.case_id].runs += held.runs
            cases[held.case_id].answers += held.answers
            theirs.update(held.texts)
        else:
            labels.add(held.group or "")
            remains.cases |= {held.case_id} if _is_mentioned_in(held, mentions) else set()
    surnames = distinctive(part for term in choice.terms for part in term.split())
    names = Mentions([*surnames, *_names_of_theirs(suite, theirs, reasons, wanted)])
    texts = _typed_texts(reasons, choice, names)
    remains.groups = set(filter(mentions, labels)) - set(choice.groups)
    remains.reasons = sum(not each.chosen for each in texts)
    remains.files = _stray_files(suite, choice.words)
    return Outcome(dict(sorted(cases.items())), sorted(labels & set(choice.groups)), texts, remains)


def mentions_them(suite: StoredSuite, words: Iterable[str]) -> bool:
    """A suite that cannot be read may."""
    mentions = Mentions(words)
    try:
        return any(
            mentions(held.text) if isinstance(held, TextData) else _is_mentioned_in(held, mentions)
            for held in personal_data(suite)
        )
    except Refusal:
        return True


def _typed_texts(reasons: Collection[str], choice: Choice, names: Mentions) -> list[TypedText]:
    words = [*choice.words, *choice.groups]
    struck, reported, found = Mentions(distinctive(words)), Mentions(words), []
    for text in sorted(reasons):
        certain = struck.found_in(text)
        if spans := certain or reported.found_in(text) or names.found_in(text):
            digest, snippet = text_digest(text), Snippet.of(text, spans[0].start, spans[0].end)
            chosen = bool(certain) if choice.texts is None else digest in choice.texts
            found.append(TypedText(digest, snippet, bool(certain), chosen))
    return found


def _names_of_theirs(
    suite: StoredSuite, theirs: Collection[str], reasons: Collection[str], ids: Collection[str]
) -> set[str]:
    """The names in the erased cases' texts that someone also typed. An id alone would not find those."""
    candidates = Mentions(name for text in theirs for name in names_in_text(text))
    if not (typed := {each.name for text in reasons for each in candidates.found_in(text)}):
        return set()
    mentions = Mentions(typed)
    others = (
        held for held in personal_data(suite) if isinstance(held, CaseData) and nfc(held.case_id) not in ids
    )
    shared = {
        (each.name, held.case_id) for held in others for each in mentions.found_in("\n".join(held.texts))
    }
    times = Counter(name for name, _ in shared)
    return {name for name in typed if times[name] < _ORDINARY_FROM}


def _is_mentioned_in(case: CaseData, mentions: Mentions) -> bool:
    texts, details = [case.case_id, *case.texts], json_line(case.details)
    if mentions.may_be_in(details.decode(errors="replace")):
        texts.append(words_in(msgspec.json.decode(details)))
    return mentions("\n".join(texts)) and not erased_token(case.case_id)


def _stray_files(suite: StoredSuite, words: Collection[str]) -> set[str]:
    """Files that someone else put among the suite's."""
    contents = {path for area in PERSONAL_AREAS for path in area.contents(suite)}
    strays = (path for path in contents if area_of(suite.root, path) is None)
    sought = Mentions(word for word in words if len(word) >= _SHORTEST_SOUGHT_IN_FILES)
    return {
        path.relative_to(suite.root).as_posix()
        for path in strays
        if sought((read_file(path) or b"").decode(errors="replace"))
    }
