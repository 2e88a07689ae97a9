"""Suites whose answers are labels, and which label became which."""

from collections import Counter
from collections.abc import Iterable, Mapping

from digline.core.findings.finding import CROWD, Confusion
from digline.core.spelling import plain

_LONGEST, _MOST_LABELS, _MOST_CONFUSIONS = 60, 100, 10


class Labels:
    """The expected answers, if they are short and each is expected of three cases on average."""

    def __init__(self, expected: Mapping[str, object]) -> None:
        self._expected = {id: each for id, each in expected.items() if isinstance(each, str)}
        known = {_bare(each): each for each in sorted(set(self._expected.values()))}
        are_few = 2 <= len(known) <= min(_MOST_LABELS, len(self._expected) / 3)
        self._known = known if are_few and max(map(len, known)) <= _LONGEST else {}

    def of(self, answer: str) -> str:
        """The label that the whole answer is, or ""."""
        return self._known.get(_bare(answer), "") if len(answer) <= 2 * _LONGEST else ""

    def lost(self, before: Iterable[str], now: Iterable[str]) -> tuple[str, ...]:
        """Those that were often given, and are now never."""
        had, has = Counter(map(self.of, before)), {"", *map(self.of, now)}
        return tuple(sorted(label for label, n in had.items() if n >= CROWD and label not in has))

    def confusions(self, before: Mapping[str, str], now: Mapping[str, str]) -> tuple[Confusion, ...]:
        """The mistakes that grew most."""
        had, has = self._mistakes({id: before[id] for id in now if id in before}), self._mistakes(now)
        grown = sorted(has - had, key=lambda pair: (had[pair] - has[pair], pair))[:_MOST_CONFUSIONS]
        return tuple(Confusion(*pair, had[pair] if before else None, has[pair]) for pair in grown)

    def _mistakes(self, answers: Mapping[str, str]) -> Counter[tuple[str, str]]:
        pairs = ((self.of(self._expected.get(id, "")), self.of(text)) for id, text in answers.items())
        return Counter((expected, given) for expected, given in pairs if expected and given != expected)


def _bare(text: str) -> str:
    return plain(text).strip(" \t\r\n.\"'*`")
