"""Facts about a case's question, and which of them set some cases apart from the rest."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence, Set
from itertools import chain, compress
from math import exp, lgamma
from typing import Any, NamedTuple

from digline.core.findings.finding import MOST_TRAITS, Shared
from digline.core.findings.languages import language_of
from digline.core.spelling import plain

_MONTHS = (
    "january|february|march|april|may|june|july|august|september|october|november|december|"
    "gennaio|febbraio|marzo|aprile|maggio|giugno|luglio|agosto|settembre|ottobre|novembre|dicembre"
)
_DIGIT = re.compile(r"\d")
_DATE = re.compile(
    rf"\b(?:\d{{1,4}}[-/.]\d\d?[-/.]\d{{2,4}}|\d\d?(?:st|nd|rd|th)? (?:{_MONTHS})"
    rf"|(?=\w++ \d)(?:{_MONTHS}) \d)",
    re.I,
)
_AMOUNT = re.compile(r"[€$£] ?\d|\d ?(?:[€$£]|(?:eur|usd|gbp|euros?|dollar[is]?|pounds?)\b)", re.I)
_NOT_ASCII_LETTER = re.compile(r"[^\W\x00-\x7f]|[\u0300-\u036f]")
_WORD = re.compile(r"[^\W\d_]{3,}")
_WIDER = {"date": "digits", "amount": "digits", "language": "accents"}
_READ = 5000  # characters of a question


class Question(NamedTuple):
    """What a case asks. `fields` are the case's own, as far as they were kept."""

    text: str
    fields: Mapping[str, Any]
    is_recent: bool


def traits_of(questions: Mapping[str, Question]) -> dict[str, set[str]]:
    """Long is the suite's longest third, or twice the median. Short is its shortest third."""
    lengths = sorted(len(each.text) for each in questions.values())
    short, long = (
        lengths[len(lengths) // 3],
        min(lengths[(2 * len(lengths) - 1) // 3], 2 * lengths[len(lengths) // 2]),
    )
    return {id: _traits(question, short, long) for id, question in questions.items()}


def words_of(questions: Mapping[str, Question]) -> dict[str, set[str]]:
    return {id: set(_WORD.findall(plain(each.text[:_READ]))) for id, each in questions.items()}


def setting_apart(
    having: Mapping[str, Set[str]],
    chosen: Collection[str],
    level: float,
    *,
    crowd: int = 0,
    among: Collection[str] | None = None,
    only: Collection[str] | None = None,
    order: Callable[[str], Any] = str,
) -> list[Shared]:
    """What at least half of the chosen cases have, and the others so seldom that it is not chance.

    The level is shared among all that was tried. A second is looked for only among the cases with the first,
    so that a date is not told again as digits, and `among` narrows the first in the same way.
    What fewer than a `crowd` have, of the chosen or of the others, is passed over, as is all but `only`.
    `order` settles a tie.
    """
    everywhere = Counter(chain.from_iterable(having.values()))
    theirs = Counter(what for id in chosen for what in having[id])
    candidates = [
        what
        for what, n in theirs.items()
        if 2 * n >= len(chosen) and min(n, everywhere[what] - n) >= crowd and (only is None or what in only)
    ]
    found: list[Shared] = []
    pool, ours = ([having[id] for id in ids if among is None or id in among] for ids in (having, chosen))
    while candidates and len(found) < MOST_TRAITS:
        chance, _, best = min((_chance(what, ours, pool), order(what), what) for what in candidates)
        if chance * len(everywhere) > level:
            break
        found.append(Shared(best, theirs[best], everywhere[best] - theirs[best], len(having) - len(chosen)))
        pool, ours = ([each for each in cases if best in each] for cases in (pool, ours))
    return found


def with_wider(traits: Sequence[Shared]) -> set[str]:
    """Those, and what may stand for one that too few cases have."""
    names = {trait.what for trait in traits}
    return names | {_WIDER[kind] for name in names if (kind := name.partition(":")[0]) in _WIDER}


def _traits(question: Question, short: int, long: int) -> set[str]:
    text, fields = question.text[:_READ], question.fields
    has_digits, variables = _DIGIT.search(text), fields.get("vars") or {}
    group, language = fields.get("group"), language_of(text, guess=True)
    found = {
        f"group:{group}": group,
        f"language:{language}": language,
        "long": len(question.text) > long,
        "short": len(question.text) < short,
        "turns": len(fields.get("turns") or ()) > 1,
        "context": fields.get("context"),
        "date": has_digits and _DATE.search(text),
        "amount": has_digits and _AMOUNT.search(text),
        "digits": has_digits,
        "accents": not text.isascii() and _NOT_ASCII_LETTER.search(text),
        "line_breaks": "\n" in text,
        "empty_variable": isinstance(variables, dict)
        and ("" in variables.values() or None in variables.values()),
        "recent": question.is_recent,
    }
    return set(compress(found, found.values()))


def _chance(what: str, ours: Sequence[Set[str]], pool: Sequence[Set[str]]) -> float:
    """That cases drawn at random would have it as often: Fisher's test."""
    drawn, total = len(ours), len(pool)
    seen, marked = (sum(what in each for each in cases) for cases in (ours, pool))
    return sum(
        exp(_ways(marked, n) + _ways(total - marked, drawn - n) - _ways(total, drawn))
        for n in range(seen, min(drawn, marked) + 1)
    )


def _ways(total: int, chosen: int) -> float:
    """As a logarithm, since suites are large."""
    return lgamma(total + 1) - lgamma(chosen + 1) - lgamma(total - chosen + 1)
