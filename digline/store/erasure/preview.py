"""What an erasure would change in a suite, and what it would leave."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import asdict, astuple, dataclass, field
from typing import NamedTuple

from digline.core.checks.pii import ITALIAN_PII
from digline.core.outputs import nfc
from digline.core.perimeter.erased_cases import erased_token
from digline.core.perimeter.mentions import WORD, Mentions, distinctive, names_in_text, text_digest, unescaped
from digline.core.perimeter.person import Person
from digline.core.refusals import Refusal
from digline.store.areas import PERSONAL_AREAS, area_of
from digline.store.base.files import read_file
from digline.store.base.layout import StoredSuite
from digline.store.base.personal_data import CaseData, TextData
from digline.store.erasure.search import Snippet, personal_data, texts_of
from digline.store.receipts.receipt import Left

# A shorter id would be found in the numbers of any file.
_SHORTEST_SOUGHT_IN_FILES = 4
_SHORTEST_CODE = 6
_ORDINARY_FROM = 3  # other cases that have a name too, as they would a bank's or a product's


@dataclass(frozen=True, slots=True)
class Choice:
    """What to erase in one suite. `terms` found the person, and are struck from what people wrote.

    The cases in `ids` go, and those in `struck` only lose the name. `texts` has the digests of the typed
    texts and the records to change. None is every one that has a term, and each typed one that has an id.
    """

    ids: Collection[str] = ()
    terms: Collection[str] = ()
    groups: Collection[str] = ()
    texts: Collection[str] | None = None
    struck: Collection[str] = ()
    undecided: Collection[str] = ()  # cases that may be theirs, whose codes are looked for already

    @property
    def words(self) -> list[str]:
        return [*self.ids, *self.terms]


@dataclass(slots=True)
class Found:
    """How much of one case the store holds. Runs include baselines and interrupted runs."""

    runs: int = 0
    answers: int = 0


class FoundText(NamedTuple):
    """A text that is no case's. Unless it is `certain`, it has only a surname or the like."""

    digest: str
    snippet: Snippet
    certain: bool
    chosen: bool


@dataclass(slots=True)
class Remains:
    """What holds an erased id or name afterwards. The `possible` cases have only a part of the name."""

    cases: set[str] = field(default_factory=set)
    possible: set[str] = field(default_factory=set)
    groups: set[str] = field(default_factory=set)
    records: int = 0
    run_details: set[str] = field(default_factory=set)  # the names of checks
    reasons: int = 0
    files: set[str] = field(default_factory=set)

    def __bool__(self) -> bool:
        return any(astuple(self))


@dataclass(frozen=True, slots=True)
class Outcome:
    """`codes` are what else of the erased cases someone has typed, such as a tax code."""

    cases: dict[str, Found]
    struck: list[str]
    groups: list[str]
    texts: list[FoundText]
    records: list[FoundText]
    codes: set[str]
    unread: int
    remains: Remains

    @property
    def changed_texts(self) -> int:
        return sum(each.chosen for each in self.texts)

    @property
    def changed_records(self) -> int:
        return sum(each.chosen for each in self.records)

    @property
    def left(self) -> Left:
        """The remains as a receipt has them."""
        return Left(**{name: n if isinstance(n, int) else len(n) for name, n in asdict(self.remains).items()})

    @property
    def changes(self) -> bool:
        return bool(self.cases or self.struck or self.groups or self.changed_texts or self.changed_records)


def preview(suite: StoredSuite, choice: Choice) -> Outcome:
    wanted, mentions = {nfc(each) for each in choice.ids}, Mentions([*choice.words, *choice.groups])
    person, to_strike = Person(distinctive(choice.terms)), set(choice.struck)
    cases, remains = defaultdict[str, Found](Found), Remains()
    others, theirs, struck = defaultdict[str, set[str]](set), set[str](), set[str]()
    for held in personal_data(suite):
        if isinstance(held, TextData):
            others[held.kind].add(held.text)
        elif erased_token(held.case_id):
            continue
        elif nfc(held.case_id) in wanted:
            cases[held.case_id].runs += held.runs
            cases[held.case_id].answers += held.answers
            theirs.update(held.texts)
        else:
            others["group"].add(held.group or "")
            theirs.update(held.texts if held.case_id in choice.undecided else ())
            texts = [
                *texts_of(held, mentions),
                *(texts_of(held._replace(texts=()), person) if choice.terms else ()),
            ]
            left = person.struck(texts) if held.case_id in to_strike else texts
            struck |= {held.case_id} if left != texts else set()
            text = " | ".join((held.case_id, *left))
            if mentions(text):
                remains.cases.add(held.case_id)
            elif person.parts_in(text):
                remains.possible.add(held.case_id)
    codes = _typed_of_theirs(suite, theirs, others["reason"], wanted)
    typed = _typed_texts(others["reason"], choice, codes)
    records = _records(others["record"], choice, person)
    remains.possible -= remains.cases
    remains.groups = set(filter(Person(choice.terms), others["group"])) | set(
        filter(mentions, others["group"])
    )
    remains.groups -= set(choice.groups)
    remains.reasons = sum(not each.chosen for each in typed)
    chosen = {each.digest for each in records if each.chosen}
    after = (person.strike(text) if text_digest(text) in chosen else text for text in others["record"])
    remains.records = sum(mentions(text) or person(text) for text in after)
    remains.run_details = set(filter(mentions, others["fixed"]))
    remains.files = _stray_files(suite, choice.words)
    groups = sorted(others["group"] & set(choice.groups))
    unread = len(others["unread"]) if choice.terms else 0
    return Outcome(
        dict(sorted(cases.items())), sorted(struck), groups, typed, records, codes, unread, remains
    )


def mentions_them(suite: StoredSuite, words: Iterable[str]) -> bool:
    """A suite that cannot be read may."""
    mentions = Mentions(words)
    try:
        return any(
            mentions(held.text)
            if isinstance(held, TextData)
            else not erased_token(held.case_id)
            and mentions(" | ".join((held.case_id, *texts_of(held, mentions))))
            for held in personal_data(suite)
        )
    except Refusal:
        return True


def _typed_texts(reasons: Collection[str], choice: Choice, codes: Collection[str]) -> list[FoundText]:
    words = [*choice.words, *choice.groups]
    surnames = distinctive(part for term in choice.terms for part in term.split())
    perhaps = Mentions(words), Mentions([*surnames, *codes]), Person(choice.terms)
    return _found(reasons, choice, Mentions(distinctive(words)), perhaps)


def _records(records: Collection[str], choice: Choice, person: Person) -> list[FoundText]:
    """An id is left in them, since it may be an ordinary word of a prompt."""
    return [each for each in _found(records, choice, person.certain, [person]) if each.snippet.match]


def _found(
    texts: Collection[str], choice: Choice, sure: Mentions, perhaps: Sequence[Mentions]
) -> list[FoundText]:
    found = []
    for text in sorted(texts):
        certain, digest = sure.found_in(text), text_digest(text)
        chosen = bool(certain) if choice.texts is None else digest in choice.texts
        spans = certain or [mention for each in perhaps for mention in each.found_in(text)]
        if spans or chosen:
            snippet = Snippet.of(text, *(spans[0][:2] if spans else (0, 0)))
            found.append(FoundText(digest, snippet, bool(certain), chosen))
    return found


def _typed_of_theirs(
    suite: StoredSuite, theirs: Collection[str], reasons: Collection[str], ids: Collection[str]
) -> set[str]:
    """The names and codes in the erased cases that someone also typed. A search would not find those."""
    candidates = Mentions(each for text in theirs for each in (*names_in_text(text), *_codes_in(text)))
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


def _codes_in(text: str) -> Iterator[str]:
    """A tax code, an account, an e-mail address, a telephone number, or a customer's number."""
    text = unescaped(text)
    yield from (found[0] for pattern in ITALIAN_PII for found in pattern.compiled.finditer(text))
    yield from (word for word in WORD.findall(text) if len(word) >= _SHORTEST_CODE and not word.isalpha())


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
