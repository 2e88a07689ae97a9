"""Finding a name in free text, however it is spelt. Erasure and the leak guard both go by this."""

import hashlib
import html
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise, permutations
from typing import NamedTuple
from urllib.parse import unquote

from digline.core.spelling import plain

ERASED = "erased"  # stands where an erased name, or an erased case's reason, was
STRUCK = f"[{ERASED}]"  # in a text, in place of what was struck
_SHORTEST_WORD, _SHORTEST_NUMBER = 4, 6
_FEW, _LONGEST_CELL = 50, 60
_DIGIT = re.compile(r"\d")

# In these scripts each sign counts as a word. U+02BC is an apostrophe that passes for a letter.
_UNSPACED = "\u0e00-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uff66-\uff9f"
_WITHIN_A_WORD = "\u0300-\u036f\u00ad\u200b\u2060\ufeff"  # accents on their own, and what nobody sees
_LETTERS = rf"[^\W_\u02bc{_UNSPACED}]+"
WORD = re.compile(rf"{_LETTERS}(?:[{_WITHIN_A_WORD}]+(?:{_LETTERS})?)*|[{_UNSPACED}]")
# How JSON, an address and a web page write one character, and a web page's plainest tags.
_ESCAPE = re.compile(
    r"\\u[dD][89abAB][0-9a-fA-F]{2}\\u[0-9a-fA-F]{4}|\\u[0-9a-fA-F]{4}|\\[bfnrt]"
    r"|(?i:%[0-7][0-9a-f]|%[cd][0-9a-f]%[89ab][0-9a-f]|%e[0-9a-f](?:%[89ab][0-9a-f]){2})"
    r"|&#?\w{2,8};|</?[a-z]{1,6} ?/?>"
)
_VALUE = re.compile(r'[^\n\r\t",;:|=&·{}\[\]]+')  # of a cell, or of a key
_JOINERS = (" ", "\xa0", ". ", ".", "_", "-")
_Words = tuple[str, ...]


class Word(NamedTuple):
    start: int
    end: int
    plain: str


class Mention(NamedTuple):
    start: int
    end: int
    name: str  # as it was given


class Reading(NamedTuple):
    """A text as it stands, or with its escapes decoded. `places` then gives each character's place before."""

    text: str
    places: Sequence[int]

    def located(self, mention: Mention) -> Mention:
        return Mention(self.places[mention.start], self.places[mention.end], mention.name)


class Mentions:
    """Finds names as whole words, so `c1` is not in `c10`.

    Capitals, accents, escapes and what stands between the words do not count. Nor does their order, except
    that of numbers. A name of several words is also found in a user name such as `RossiAnna84`, and one
    with a space in it also around a middle name, or in separate cells.
    """

    def __init__(self, names: Iterable[str]) -> None:
        self._in_order: dict[_Words, str] = {}
        self._wordless: list[str] = []
        for name in (names := sorted(set(names))):
            if words := plain_words(name):
                self._in_order.setdefault(words, name)
            elif name.strip():
                self._wordless.append(name)
        for name in names:
            for words in run_together(name):
                self._in_order.setdefault(words, name)
        self._in_any_order = {_unordered(words): name for words, name in reversed(self._in_order.items())}
        self._known = {word for words in self._in_order for word in words}
        self._lengths = sorted(set(map(len, self._in_order)), reverse=True)
        self._compound = {name for name in names if plain_words(name)[1:] and not _DIGIT.search(name)}
        self._full = {words: name for words, name in self._in_any_order.items() if self._is_full(name)}

    def __call__(self, text: object) -> bool:
        return text is not None and bool(self.found_in(str(text)))

    def found_in(self, text: str) -> list[Mention]:
        """In order, and none within another."""
        found = [
            reading.located(mention)
            for reading in (readings(text) if self.may_be_in(text) else ())
            for mention in self._in(reading.text)
        ]
        for name in self._wordless:
            found += [Mention(*each.span(), name) for each in re.finditer(re.escape(name), text)]
        return apart(found)

    def strike(self, text: str) -> str:
        """JSON stays JSON, since a quotation mark within a name is kept."""
        for start, end, _ in reversed(self.found_in(text)):
            pieces = re.split(r'(\\*")', text[start:end])
            struck = (STRUCK if WORD.search(each) or not pieces[1:] else each for each in pieces)
            text = "".join((text[:start], *struck, text[end:]))
        return text

    def may_be_in(self, text: str) -> bool:
        """Wrong only by saying yes. With a few names, most texts need not be split into words."""
        if len(self._in_order) > _FEW or self._wordless:
            return True
        flat = flattened(text)
        return any(all(map(flat.__contains__, words)) for words in self._in_order)

    def _is_full(self, name: str) -> bool:
        return name in self._compound and bool(name.split()[1:])

    def _in(self, text: str) -> Iterator[Mention]:
        words = located_words(text)
        yield from self._among(words)
        if self._compound and (fine := fine_words(text, words)) != words:
            yield from (each for each in self._among(fine) if each.name in self._compound)
        if self._full:
            yield from self._around_a_middle_name(text, words)
            yield from self._in_cells(text)

    def _around_a_middle_name(self, text: str, words: Sequence[Word]) -> Iterator[Mention]:
        for first in (place for place, word in enumerate(words) if word.plain in self._known):
            for length in self._lengths:
                window = words[first : first + length + 1]
                for n, middle in enumerate(window[1:-1], 1):
                    gaps = text[window[n - 1].end : middle.start], text[middle.end : window[n + 1].start]
                    is_a_name = text[middle.start].isupper() or not any(map(str.isspace, gaps))
                    others = tuple(word.plain for word in window if word is not middle)
                    if is_a_name and {*gaps} <= {*_JOINERS} and (name := self._full.get(_unordered(others))):
                        yield Mention(window[0].start, window[-1].end, name)

    def _in_cells(self, text: str) -> Iterator[Mention]:
        cells = [each for each in cells_of(text) if all(word.plain in self._known for word in each)]
        for words, name in self._full.items() if cells[1:] else ():
            own = [each for each in cells if all(word.plain in words for word in each)]
            if {word.plain for each in own for word in each} == set(words):
                yield from (Mention(each[0].start, each[-1].end, name) for each in own)

    def _among(self, words: Sequence[Word]) -> Iterator[Mention]:
        for first in (place for place, word in enumerate(words) if word.plain in self._known):
            for length in self._lengths:
                window = tuple(word.plain for word in words[first : first + length])
                if name := self._in_order.get(window) or self._in_any_order.get(_unordered(window)):
                    yield Mention(words[first].start, words[first + len(window) - 1].end, name)
                    break


def apart(found: Iterable[Mention]) -> list[Mention]:
    """In order, and none within another."""
    kept: list[Mention] = []
    for mention in sorted((each for each in found if each.start < each.end), key=lambda m: (m.start, -m.end)):
        if not kept or mention.start >= kept[-1].end:
            kept.append(mention)
        elif mention.end > kept[-1].end:  # two names share a word, and neither may be left half there
            kept.append(mention._replace(start=kept[-1].end))
    return kept


def text_digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:16]


def names_in_text(text: str) -> Iterator[str]:
    """What looks like a person's name: two capitalised words in a row, or a line of one."""
    for line in unescaped(text).splitlines():
        words = WORD.findall(line)
        if len(words) == 1 and words[0].istitle() and len(words[0]) >= _SHORTEST_WORD:
            yield words[0]
        for pair in pairwise(word for word in words if len(word) > 1):
            if all(word[0].isupper() for word in pair):
                yield " ".join(pair)


def distinctive(names: Iterable[str]) -> list[str]:
    """Those that may be struck from other text. A row number or an initial is in too much of it."""
    return [name for name in names if len(name) >= (_SHORTEST_NUMBER if name.isdigit() else _SHORTEST_WORD)]


def located_words(text: str) -> list[Word]:
    return [Word(*found.span(), plain(found[0])) for found in WORD.finditer(text)]


def plain_words(text: str) -> _Words:
    return tuple(map(plain, WORD.findall(text)))


def fine_words(text: str, words: Iterable[Word]) -> list[Word]:
    """Split also at digits, and before a capital. Each piece keeps the place of its whole word."""
    found = []
    for word in words:
        spelt = text[word.start : word.end]
        is_one = spelt.isdigit() or (spelt.isalpha() and (spelt[1:].islower() or spelt.isupper()))
        if is_one or (word.start and _ESCAPE.match(text, word.start - 1)):  # which another reading decodes
            found.append(word)
            continue
        cuts = [n for n in range(1, len(spelt)) if _is_a_seam(spelt[n - 1], spelt[n])]
        found += [word._replace(plain=plain(spelt[a:b])) for a, b in pairwise([0, *cuts, len(spelt)])]
    return found


def cells_of(text: str) -> Iterator[list[Word]]:
    """The words of each short stretch that stands alone, as a cell of a table or a value in JSON does."""
    for value in _VALUE.finditer(text):
        words = WORD.finditer(text, *value.span()) if len(value[0]) <= _LONGEST_CELL else ()
        if cell := [Word(*word.span(), plain(word[0])) for word in words]:
            yield cell


def unescaped(text: str) -> str:
    return _ESCAPE.sub(_decoded, text)


def flattened(text: str) -> str:
    """Every word of any reading of the text is somewhere in this."""
    return plain(f"{text} {unescaped(text)}" if any(map(text.__contains__, "\\%&")) else text)


def readings(text: str) -> Iterator[Reading]:
    r"""Both count, since `\n` may be a line's end, or the start of a name after a backslash."""
    yield Reading(text, range(len(text) + 1))
    if (decoded := unescaped(text)) != text:
        places, done = list[int](), 0
        for found in _ESCAPE.finditer(text):
            if (read := _decoded(found)) != found[0]:
                places += [*range(done, found.start()), *[found.start()] * len(read)]
                done = found.end()
        yield Reading(decoded, [*places, *range(done, len(text) + 1)])


def run_together(name: str) -> list[_Words]:
    """`D'Angelo` is also written `Dangelo`. The other way round, `Dino` would be found in `di no`."""
    if _DIGIT.search(name):
        return []
    parts = tuple(filter(None, ("".join(plain_words(part)) for part in name.split())))
    orders = permutations(parts) if len(parts) <= 3 else [parts]
    return [parts, *(("".join(order),) for order in orders)] if parts else []


def _is_a_seam(before: str, after: str) -> bool:
    return before.isdigit() != after.isdigit() or (before.islower() and after.isupper())


def _decoded(escape: re.Match[str]) -> str:
    match escape[0][0]:
        case "%":
            return unquote(escape[0])
        case "&":
            return html.unescape(escape[0])
        case "<":
            return " "
    return str(json.loads(f'"{escape[0]}"'))


def _unordered(words: _Words) -> _Words:
    """The sort is stable, so the numbers keep their order."""
    return tuple(sorted(words, key=lambda word: word if word.isalpha() else ""))
