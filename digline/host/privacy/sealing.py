"""An owner's choice as keyed digests for a receipt, and the same choice found again in a restored store."""

from collections.abc import Callable, Iterable
from functools import cache

from digline.core.perimeter.mentions import (
    Mentions,
    distinctive,
    fine_words,
    located_words,
    plain_words,
    readings,
    run_together,
    text_digest,
)
from digline.store.base.layout import StoredSuite
from digline.store.base.personal_data import CaseData
from digline.store.erasure.preview import Choice, Outcome
from digline.store.erasure.search import find, personal_data, texts_of
from digline.store.name_table.erased_ids import ErasedCases
from digline.store.receipts.receipt import Part, Struck

_ABSENT = "zqxwordthatisabsent"  # stands for a word of the name that the restored store does not have


def sealed(choice: Choice, outcome: Outcome, key: ErasedCases, receipt_id: str) -> Struck:
    seal, texts = _sealer(key, receipt_id), [*outcome.texts, *outcome.records]
    spellings = {*choice.terms, *(" ".join(each) for term in choice.terms for each in run_together(term))}
    terms = (tuple(tuple(map(seal, plain_words(part))) for part in term.split()) for term in spellings)
    kept = [*outcome.remains.cases - {*outcome.struck}, *(each.digest for each in texts if not each.chosen)]
    chosen = [*outcome.struck, *(each.digest for each in texts if each.chosen and not each.certain)]
    kept += outcome.remains.groups
    return Struck(tuple(sorted(set(terms))), _sorted(map(seal, kept)), _sorted(map(seal, chosen)))


def unsealed(stored: StoredSuite, part: Part, key: ErasedCases, receipt_id: str) -> Choice:
    """What the backup has and the owner never saw goes by the rule: the name is struck, and its id erased."""
    seal, kept, chosen = _sealer(key, receipt_id), set(part.struck.kept), set(part.struck.chosen)
    ids, labels, texts, words = set[str](), set[str](), set[str](), set[str]()
    for held in personal_data(stored):
        if isinstance(held, CaseData):
            ids.add(held.case_id)
            labels.add(held.group or "")
            said = [held.case_id, held.group or "", *texts_of(held, None)]
        else:
            (labels if held.kind == "group" else texts).add(held.text)
            said = [held.text]
        words.update(word for text in (said if part.struck.terms else ()) for word in _words_in(text))
    terms = _terms(part.struck, {seal(word): word for word in words})
    matches, erased = find(stored, (), terms), {digest for case in part.cases for digest in case.digests}
    found = {id: match for id, match in matches.cases.items() if seal(id) not in kept}
    gone = {id for id in ids if not erased.isdisjoint(key.digests(id))}
    gone |= {id for id, match in found.items() if match.how == "id" and seal(id) not in chosen}
    groups = [
        label
        for label in labels
        if key.digests(label)[0] in part.groups or (label in matches.groups and seal(label) not in kept)
    ]
    names = Mentions(distinctive([*gone, *terms, *groups]))
    digests = ((text, text_digest(text)) for text in texts)
    return Choice(
        gone,
        terms,
        groups,
        [d for text, d in digests if seal(d) in chosen or (seal(d) not in kept and names(text))],
        [id for id, match in found.items() if id not in gone and (match.is_certain or seal(id) in chosen)],
    )


def _sealer(key: ErasedCases, receipt_id: str) -> Callable[[str], str]:
    """With the receipt's id, so that two receipts do not show that they share a surname."""
    return cache(lambda text: key.digests(f"{receipt_id} {text}")[0][:32])


def _terms(struck: Struck, words: dict[str, str]) -> list[str]:
    present = (term for term in struck.terms if any(word in words for part in term for word in part))
    return [
        " ".join("'".join(words.get(word, _ABSENT) for word in part) for part in term) for term in present
    ]


def _words_in(text: str) -> set[str]:
    found = set()
    for reading in readings(text):
        words = located_words(reading.text)
        found |= {word.plain for word in (*words, *fine_words(reading.text, words))}
    return found


def _sorted(digests: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(digests))
