"""Finding a name in free text, however it is spelt. Erasure and the leak guard both go by this."""

import hashlib
import json
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from digline.core.spelling import plain

ERASED = "erased"  # stands where an erased name, or an erased case's reason, was
_SHORTEST_WORD, _SHORTEST_NUMBER = 4, 6
_FEW = 50

# In these scripts each sign counts as a word. U+02BC is an apostrophe that passes for a letter.
_UNSPACED = "\u0e00-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uff66-\uff9f"
_WITHIN_A_WORD = "\u0300-\u036f\u00ad\u200b\u2060\ufeff"  # accents on their own, and what nobody sees
_LETTERS = rf"[^\W_\u02bc{_UNSPACED}]+"
WORD = re.compile(rf"{_LETTERS}(?:[{_WITHIN_A_WORD}]+(?:{_LETTERS})?)*|[{_UNSPACED}]")
_ESCAPE = re.compile(r"\\u[dD][89abAB][0-9a-fA-F]{2}\\u[0-9a-fA-F]{4}|\\u[0-9a-fA-F]{4}|\\[bfnrt]")
_Words = tuple[str, ...]


class Word(NamedTuple):
    start: int
    end: int
    plain: str


class Mention(NamedTuple):
    start: int
    end: int
    name: str  # as it was given


class Mentions:
    """Finds names as whole words, so `c1` is not in `c10`.

    Capitals, accents, JSON's escapes and what stands between the words do not count. Nor does their order,
    except that of numbers.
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
            for words in _run_together(name):
                self._in_order.setdefault(words, name)
        self._in_any_order = {_unordered(words): name for words, name in reversed(self._in_order.items())}
        self._known = {word for words in self._in_order for word in words}
        self._lengths = sorted(set(map(len, self._in_order)), reverse=True)

    def __call__(self, text: object) -> bool:
        return text is not None and bool(self.found_in(str(text)))

    def found_in(self, text: str) -> list[Mention]:
        """In order, and none within another."""
        readings = _readings(text) if self.may_be_in(text) else ()
        found = [mention for words in readings for mention in self._among(words)]
        for name in self._wordless:
            found += [Mention(*each.span(), name) for each in re.finditer(re.escape(name), text)]
        kept: list[Mention] = []
        for mention in sorted(found, key=lambda each: (each.start, -each.end)):
            if not kept or mention.start >= kept[-1].end:
                kept.append(mention)
            elif mention.end > kept[-1].end:  # two names share a word, and neither may be left half there
                kept.append(mention._replace(start=kept[-1].end))
        return kept

    def strike(self, text: str) -> str:
        for start, end, _ in reversed(self.found_in(text)):
            text = f"{text[:start]}[{ERASED}]{text[end:]}"
        return text

    def may_be_in(self, text: str) -> bool:
        """Wrong only by saying yes. With a few names, most texts need not be split into words."""
        if len(self._in_order) > _FEW or self._wordless:
            return True
        flat = plain(f"{text} {unescaped(text)}" if "\\" in text else text)
        return any(all(map(flat.__contains__, words)) for words in self._in_order)

    def _among(self, words: Sequence[Word]) -> Iterator[Mention]:
        for first in (place for place, word in enumerate(words) if word.plain in self._known):
            for length in self._lengths:
                window = tuple(word.plain for word in words[first : first + length])
                if name := self._in_order.get(window) or self._in_any_order.get(_unordered(window)):
                    yield Mention(words[first].start, words[first + len(window) - 1].end, name)
                    break


class ChosenMentions(Mentions):
    """As an owner chose. `kept` and `whole` have the digests of the texts that stay, and that go whole."""

    def __init__(self, names: Iterable[str], kept: Collection[str], whole: Collection[str]) -> None:
        super().__init__(names)
        self._kept, self._whole = set(kept), set(whole)

    def found_in(self, text: str) -> list[Mention]:
        known = text_digest(text) if self._kept or self._whole else ""
        if known in self._whole:
            return [Mention(0, len(text), "")]
        return [] if known in self._kept else super().found_in(text)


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


def unescaped(text: str) -> str:
    """As JSON would read it."""
    return _ESCAPE.sub(_decoded, text)


def _readings(text: str) -> Iterator[list[Word]]:
    r"""Both count, since `\n` may be a line's end, or the start of a name after a backslash."""
    yield located_words(text)
    if _ESCAPE.search(text):
        places, done = list[int](), 0  # of each decoded character, in the text
        for found in _ESCAPE.finditer(text):
            places += [*range(done, found.start()), *[found.start()] * len(_decoded(found))]
            done = found.end()
        places += range(done, len(text) + 1)
        yield [Word(places[start], places[end], word) for start, end, word in located_words(unescaped(text))]


def _decoded(escape: re.Match[str]) -> str:
    return str(json.loads(f'"{escape[0]}"'))


def _run_together(name: str) -> list[_Words]:
    """`D'Angelo` is also written `Dangelo`. The other way round, `Dino` would be found in `di no`."""
    if any(map(str.isdigit, name)):
        return []
    parts = tuple(filter(None, ("".join(plain_words(part)) for part in name.split())))
    return [parts, ("".join(parts),)] if parts else []


def _unordered(words: _Words) -> _Words:
    """The sort is stable, so the numbers keep their order."""
    return tuple(sorted(words, key=lambda word: word if word.isalpha() else ""))
