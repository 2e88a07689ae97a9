"""A person who is being erased: where a text may mean them by a part of their name, and striking that."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any, TypeVar, cast

from digline.core.perimeter.mentions import (
    Mention,
    Mentions,
    Word,
    apart,
    cells_of,
    distinctive,
    fine_words,
    flattened,
    located_words,
    plain_words,
    readings,
    text_digest,
)

T = TypeVar("T")

# What stands before a name, and is none itself. `Sig.ra` and `Dott.ssa` end in a word of their own.
_TITLES = frozenset(
    "mr mrs ms miss dr prof sig sigra ra signor signora signorina dott dottssa ssa dottor dottoressa avv ing "  # noqa: SIM905
    "dear hello hi thanks gentile egregio caro cara ciao salve buongiorno buonasera grazie "
    "ask call customer for from to with chiama cliente con da per sono".split()
)
_PARTICLES = frozenset("dal dall dalla degli dei del dell della delle den der van von".split())  # noqa: SIM905
_TAX_CODE = re.compile(
    r"(?i)(?<![a-z])([a-z]{6})\d[\dl-v][a-ehlmpr-t][\dl-v]{2}[a-z][\dl-v]{3}[a-z](?![a-z])"
)
_AFTER_A_PARTICLE = (" ", "\xa0", "'", "\u2019", "\u02bc", "`", "' ", "\u2019 ")
_IN_A_USER_NAME = (".", "_", "-")


class Person(Mentions):
    """Finds what was searched for, and also a part of their name that stands alone, as in `Mrs Rossi`.

    A part that has another name beside it, as in `Marco Rossi`, is someone else's. A tax code counts as a
    part if its first six letters are those that their name gives.
    """

    def __init__(self, terms: Collection[str]) -> None:
        super().__init__(())
        self.certain = Mentions(terms)
        names = [term for term in terms if "@" not in term and not any(map(str.isdigit, term))]
        self._own = {word for name in names for word in plain_words(name)}
        self._own |= {"".join(plain_words(part)) for name in names for part in name.split()}
        self._initials = {word[0] for word in self._own if word}
        self._parts = {word for word in self._own - _PARTICLES if len(word) > 2}
        self._logins = {a[0] + b for a in self._parts for b in self._parts if a != b}
        self._addresses = {b + a[0] for a in self._parts for b in self._parts if a != b}
        self._tax_codes = {start for name in names for start in _tax_code_starts(name)}

    def found_in(self, text: str) -> list[Mention]:
        return apart([*self.certain.found_in(text), *self.parts_in(text)])

    def may_be_in(self, text: str) -> bool:
        return self.certain.may_be_in(text) or self._has_a_part(text) or bool(self._tax_codes_in(text))

    def parts_in(self, text: str) -> list[Mention]:
        found = readings(text) if self._has_a_part(text) else ()
        parts = [reading.located(each) for reading in found for each in self._parts_in(reading.text)]
        return parts + self._tax_codes_in(text)

    def struck(self, value: T) -> T:
        """Any data without their name, in its keys too. Two keys that would be one stay apart."""
        found: Any = value
        if isinstance(value, str):
            found = self.strike(value)
        elif isinstance(value, list | tuple):
            found = type(value)(map(self.struck, value))
        elif isinstance(value, dict):
            found = {}
            for key, each in value.items():
                new = self.struck(key)
                while new != key and (new in found or new in value):
                    new += "'"
                found[new] = self.struck(each)
        return cast(T, found)

    def _tax_codes_in(self, text: str) -> list[Mention]:
        if not any(map(text.lower().__contains__, self._tax_codes)):
            return []
        return [each._replace(name="") for each in _codes_in(text) if each.name in self._tax_codes]

    def _has_a_part(self, text: str) -> bool:
        return bool(self._parts) and any(map(flattened(text).__contains__, self._parts))

    def _parts_in(self, text: str) -> Iterator[Mention]:
        words = fine_words(text, located_words(text))
        alone = {
            word.start for cell in cells_of(text) if len(cell) < 3 for word in cell if self._is_own(cell)
        }
        for n, word in enumerate(words):
            is_an_address = word.plain in self._addresses and text[word.end : word.end + 1] == "@"
            if word.plain in self._parts or word.plain in self._logins or is_an_address:
                first = self._with_particles(text, words, n)
                before, after = words[max(first - 1, 0) : first], words[n + 1 : n + 2]
                whole, is_a_name = word._replace(start=words[first].start), first < n or word.start in alone
                if found := self._lone(text, whole, before, after, is_a_name=is_a_name):
                    yield found

    def _with_particles(self, text: str, words: Sequence[Word], n: int) -> int:
        """The place of the word at which a part begins, such as the `D` of `D'Amico`."""
        while n and words[n - 1].plain in self._own - self._parts:
            if text[words[n - 1].end : words[n].start] not in _AFTER_A_PARTICLE:
                break
            n -= 1
        return n

    def _is_own(self, words: Iterable[Word]) -> bool:
        return all(word.plain in self._own for word in words)

    def _lone(
        self, text: str, word: Word, before: Sequence[Word], after: Sequence[Word], *, is_a_name: bool
    ) -> Mention | None:
        start, end = word.start, word.end
        is_a_name |= text[start].isupper() or text[end : end + 1] == "@"
        for other in (*before, *after):
            is_before = other in before
            gap = text[other.end : word.start] if is_before else text[word.end : other.start]
            is_joined = other.start == word.start or gap in _IN_A_USER_NAME
            if not (is_joined or gap == " " or (is_before and gap == ". ")):
                continue
            is_an_initial = len(other.plain) == 1 and (
                is_joined or (text[other.start].isupper() and text[other.end : other.end + 1] == ".")
            )
            if other.plain.isdigit():
                is_a_name |= is_joined
            elif is_an_initial and other.plain in self._initials:
                start, end, is_a_name = min(start, other.start), max(end, other.end), True
            elif other.plain in self._own or (is_before and other.plain in _TITLES):
                is_a_name = True
            elif is_an_initial or (gap == " " and _is_capitalised(text, other)) or (is_joined and is_before):
                return None
        return Mention(start, end, "") if is_a_name else None


NOBODY = Person(())


class InTypedTexts(Mentions):
    """What goes from reasons, labels and messages. A text that names them also loses their parts and codes.

    `kept` and `whole` have the digests of the texts that an owner chose to leave, and to erase whole.
    """

    def __init__(
        self,
        names: Iterable[str],
        person: Person = NOBODY,
        codes: Iterable[str] = (),
        kept: Collection[str] = (),
        whole: Collection[str] = (),
    ) -> None:
        super().__init__(names)
        self._person, self._codes = person, Mentions(distinctive(codes))
        self._kept, self._whole = set(kept), set(whole)

    def found_in(self, text: str) -> list[Mention]:
        known = text_digest(text) if self._kept or self._whole else ""
        if known in self._whole:
            return [Mention(0, len(text), "")]
        if known in self._kept or not (found := super().found_in(text)):
            return []
        return apart([*found, *self._person.parts_in(text), *self._codes.found_in(text), *_codes_in(text)])


def _codes_in(text: str) -> Iterator[Mention]:
    """Each Italian tax code, under its first six letters."""
    return (
        reading.located(Mention(*each.span(), each[1].lower()))
        for reading in readings(text)
        for each in _TAX_CODE.finditer(reading.text)
    )


def _tax_code_starts(name: str) -> Iterator[str]:
    """Three letters of the surname, and three of the given name. Either may have been typed first."""

    def letters(words: Sequence[str], *, is_given: bool) -> str:
        spelt = "".join(each for word in words for each in plain_words(word))
        consonants, vowels = re.sub("[aeiou]", "", spelt), re.sub("[^aeiou]", "", spelt)
        if is_given and len(consonants) > 3:
            consonants = consonants[0] + consonants[2:]
        return f"{consonants}{vowels}xxx"[:3]

    words = name.split()
    for cut in range(1, len(words)):
        for surname, given in ((words[:cut], words[cut:]), (words[cut:], words[:cut])):
            yield letters(surname, is_given=False) + letters(given, is_given=True)


def _is_capitalised(text: str, word: Word) -> bool:
    return word.end - word.start > 1 and text[word.start : word.end].istitle()
