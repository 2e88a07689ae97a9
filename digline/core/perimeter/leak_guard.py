"""Reading a text before an owner releases it. This helps, and cannot prove a text safe."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, groupby, pairwise, permutations
from typing import Literal, NamedTuple, TypeVar, cast

from digline.core.checks.pii import ITALIAN_PII
from digline.core.checks.scripts import latin_forms
from digline.core.perimeter.mentions import WORD, Mentions, fine_words, located_words, plain_words, unescaped
from digline.core.perimeter.projection import TokenKind
from digline.core.spelling import plain

T = TypeVar("T")
Kind = Literal["kept", "name", "personal", "shared"]
PASSAGE_WORDS = 4
_SHORTEST_CODE = 5  # of a word with a digit in it, such as an order's number
_WITHIN_A_SENTENCE = re.compile(r"(?<=[^\W_][ '’]|, )[^\W\d_]{3,}")

_CALLED = re.compile(
    r"\b(?i:my name is|mi chiamo) (?P<called>[^\W\d_]{3,})"
    r"|\b(?P<here>[A-Z][^\W\d_]{2,})(?= (?:here|speaking)[.,!:])"
    r"|\b(?P<first>[^\W\d_]{3,})(?= (?P<second>[^\W\d_]))"
)
_IN_AN_ID = re.compile(r"[A-Z]?[^\W\d_A-Z]+")  # as in `AnnaRossi84`
_NUMBER = re.compile(r"\d[\d.,/]{2,}\d|\d{3}")


class Piece(NamedTuple):
    """A stretch of what the house would get. It is plain, or a name's token, or in need of a tick."""

    text: str
    mark: Kind | Literal["token", ""] = ""


class Replaced(NamedTuple):
    kind: TokenKind
    name: str
    token: str
    kept: bool  # the owner says that here it is an ordinary word


@dataclass(frozen=True, slots=True)
class Guarded:
    """`pieces` has a list for each of the texts."""

    pieces: list[list[Piece]]
    names: list[Replaced]

    @property
    def texts(self) -> list[str]:
        return ["".join(piece.text for piece in each) for each in self.pieces]

    @property
    def findings(self) -> list[Piece]:
        """Each once."""
        every = (piece for each in self.pieces for piece in each)
        return list(dict.fromkeys(piece for piece in every if piece.mark not in ("", "token")))


class Known(NamedTuple):
    """What the suite holds. `own` are the texts of the case that is being talked about.

    `elsewhere` are the ids and groups of the tenant's other suites, which have no token in this one.
    """

    names: Mapping[str, TokenKind]
    texts: Iterable[str] = ()
    own: Collection[str] = ()
    elsewhere: Collection[str] = ()


def guard(
    texts: Sequence[str], known: Known, mint: Callable[[TokenKind, str], str], keep: Collection[str] = ()
) -> Guarded:
    """Names become tokens, unless `keep` has the token. What may be someone's is marked."""
    mentions = Mentions(filter(_could_name_someone, known.names))
    shared = _Shared(texts, known)
    ids = [*(name for name, kind in known.names.items() if kind == "case"), *known.elsewhere]
    parts, others = _parts_of(ids), Mentions(filter(_could_name_someone, known.elsewhere))
    names: dict[str, Replaced] = {}

    def guarded(text: str) -> list[Piece]:
        marks: list[str] = [""] * len(text)
        named = [*_among(parts, text), *_apart(ids, text), *(each[:2] for each in others.found_in(text))]
        found = {"name": named, "shared": shared.spans_in(text), "personal": _personal(text)}
        for kind, spans in found.items():
            for start, end in spans:
                marks[start:end] = [kind] * (end - start)
        letters = list(text)
        for start, end, name in mentions.found_in(text):
            token = mint(known.names[name], name)
            names[token] = Replaced(known.names[name], name, token, token in keep)
            marks[start:end] = ["kept" if token in keep else "token"] * (end - start)
            if token not in keep:
                # Without a space, two tokens that meet would read as neither.
                apart = " " if start and not letters[start - 1] else ""
                letters[start:end] = [apart + token, *[""] * (end - start - 1)]
        runs = groupby(zip(letters, marks, strict=True), key=lambda each: each[1])
        return [Piece("".join(letter for letter, _ in run), cast(Kind, mark)) for mark, run in runs]

    return Guarded(list(map(guarded, texts)), list(names.values()))


def _could_name_someone(name: str) -> bool:
    """A row number or a letter cannot, and is in most texts."""
    return len(name) > 1 and not (name.isdigit() and len(name) < _SHORTEST_CODE)


def _parts_of(ids: Iterable[str]) -> dict[str, bool]:
    """The words of the ids, such as a surname, and whether any id has that one with a capital."""
    pieces = (word for each in ids for word in (*WORD.findall(each), *_IN_AN_ID.findall(each)))
    words = {word for word in pieces if len(word) > 2 and not word[0].isdigit()}
    return {_plain(word): False for word in words} | {_plain(word): True for word in words if word.istitle()}


def _among(parts: Mapping[str, bool], text: str) -> Iterator[tuple[int, int]]:
    """With no capital on either side, a word such as the `card` of `lost-card` is an ordinary one."""
    for start, end, word in located_words(text):
        if any(each in parts and (parts[each] or text[start].isupper()) for each in _singulars(word)):
            yield start, end


def _singulars(word: str) -> set[str]:
    """As a family is named: `the Rossis`, `the Joneses`."""
    return {word, word.removesuffix("s"), word.removesuffix("es")}


def _apart(ids: Iterable[str], text: str) -> Iterator[tuple[int, int]]:
    """The words of an id, where the text has them all or has them as words of their own.

    So `annarossi84` is found in `Anna Rossi`, and `rossi-anna` in `anna, whose surname is rossi`.
    """
    words = [word for word in located_words(text) if len(word.plain) > 2 and word.plain.isalpha()]
    present = {word.plain for word in words}
    joined = {a.plain + b.plain: (a, b) for pair in pairwise(words) for a, b in (pair, pair[::-1])}
    for id in ids:
        own = {
            word.plain
            for word in fine_words(id, located_words(id))
            if len(word.plain) > 2 and word.plain.isalpha()
        }
        found = [word for word in words if word.plain in own] if len(own) > 1 and own <= present else []
        yield from (word[:2] for word in (*found, *(each for name in own for each in joined.get(name, ()))))


def _personal(text: str) -> Iterator[tuple[int, int]]:
    """Sought with each letter in its plainest form, so that a no-break space hides nothing."""
    forms = [latin_forms(letter) for letter in text]
    places = [place for place, form in enumerate(forms) for _ in form]
    for reading, at in ((text, range(len(text))), ("".join(forms), places)):
        for pattern in ITALIAN_PII:
            for found in pattern.compiled.finditer(reading):
                if pattern.verify is None or pattern.verify(found[0]):
                    yield at[found.start()], at[found.end() - 1] + 1


class _Shared:
    """The stretches of some texts that a stored one has too.

    A stretch is a few words in a row, a pair with capitals, a code, or the whole of a short stored text.
    Of the case's own texts it is also a word with a capital within a sentence, or an amount or a date.
    """

    def __init__(self, texts: Sequence[str], known: Known) -> None:
        own = [tuple(word.plain for word in located_words(text)) for text in texts]
        self._sought = {
            each for words in own for n in range(1, PASSAGE_WORDS + 1) for each in _runs(words, n)
        }
        self._words = {word for words in own for word in words}
        self._found: set[tuple[str, ...]] = set()
        for stored in chain(known.own, known.texts):
            self._read(unescaped(stored))
        names = (word for text in known.own for word in _WITHIN_A_SENTENCE.findall(unescaped(text)))
        self._found |= {(plain(word),) for word in names if word[0].isupper()}
        # One that begins a sentence there is a name if it has its capital within a sentence here.
        everywhere = {plain(word) for text in known.own for word in WORD.findall(unescaped(text))}
        within = {plain(w) for text in texts for w in _WITHIN_A_SENTENCE.findall(text) if w[0].isupper()}
        self._found |= {(word,) for word in within if not everywhere.isdisjoint(_singulars(word))}
        self._found |= {
            (word,) for word in self._words if any((each,) in self._found for each in _singulars(word))
        }
        self._found |= {(word,) for text in known.own for word in _first_names(unescaped(text))}
        self._found |= {plain_words(number) for text in known.own for number in _NUMBER.findall(text)}

    def spans_in(self, text: str) -> Iterator[tuple[int, int]]:
        words = located_words(text)
        for n in range(1, PASSAGE_WORDS + 1):
            for run in _runs(words, n):
                if tuple(word.plain for word in run) in self._found:
                    yield run[0].start, run[-1].end

    def _read(self, stored: str) -> None:
        spelt = WORD.findall(stored)
        words = list(map(_plain, spelt))
        self._found |= self._sought.intersection(_runs(words, PASSAGE_WORDS))
        if 0 < len(words) < PASSAGE_WORDS and (len(words) > 1 or stored.istitle()):
            self._found |= self._sought.intersection(permutations(words))
        common = self._words.intersection(words)
        self._found |= {(word,) for word in common if len(word) >= _SHORTEST_CODE and not word.isalpha()}
        if len(common) > 1:
            for first, second in _runs(spelt, 2):
                if first[0].isupper() and second[0].isupper():
                    self._found |= self._sought.intersection(permutations(map(_plain, (first, second))))


def _first_names(text: str) -> Iterator[str]:
    """The first of two words with capitals, or a word that someone is called by: `mi chiamo anna`."""
    for found in _CALLED.finditer(text):
        if not found["first"] or (found["first"][0].isupper() and found["second"][0].isupper()):
            yield plain(found["first"] or found["called"] or found["here"])


_plain = lru_cache(maxsize=2**16)(plain)


def _runs(items: Sequence[T], length: int) -> Iterator[tuple[T, ...]]:
    return zip(*(items[start:] for start in range(length)), strict=False)
