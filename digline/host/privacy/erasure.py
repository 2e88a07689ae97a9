"""Finding a person in a tenant's suites, and erasing them."""

import re
import secrets
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from digline.clock import timestamp
from digline.core.events import Unblocked
from digline.core.outputs import nfc
from digline.core.perimeter.erased_cases import erased_token
from digline.core.perimeter.mentions import Mentions, distinctive, plain_words
from digline.core.phrases import say
from digline.core.refusals import Conflict, NotFound, Refusal
from digline.core.spelling import plain
from digline.host.activity import Actor
from digline.host.privacy.sealing import sealed
from digline.store.areas import suites_in
from digline.store.base.layout import StoredSuite
from digline.store.base.locks import suite_lock
from digline.store.erasure.eraser import erase
from digline.store.erasure.guards import consistent_read
from digline.store.erasure.preview import Choice, Outcome, mentions_them, preview
from digline.store.erasure.search import Matches, find
from digline.store.name_table.table import erased_cases, keyed_table, unblock
from digline.store.name_table.tokens import minting
from digline.store.receipts.receipt import ErasedCase, Part, Receipt, is_receipt_id, read_receipt

MOST_TERMS, LONGEST_TERM = 10, 200
_PERSONAL = re.compile(r"[A-Z][a-z]+ [A-Z][a-z]+|[A-Za-z]{6}\d\d[A-Za-z]\d\d")  # a full name, or a tax code
_REFERENCE = re.compile(r"(?=.*\d)[\w./#: -]{1,40}")


@dataclass(frozen=True, slots=True)
class Done:
    """`receipt` is None if nothing was changed. `other_suites` were left alone, and mention the person."""

    outcomes: Mapping[StoredSuite, Outcome]
    other_suites: Sequence[str]
    receipt: Receipt | None = None


def require_terms(typed: Iterable[str]) -> list[str]:
    if not (terms := list(dict.fromkeys(filter(None, (" ".join(each.split()) for each in typed))))):
        raise Refusal(say("The text to look for is empty."), say("Type a name, or a part of a case's id."))
    if len(terms) > MOST_TERMS or max(map(len, terms)) > LONGEST_TERM:
        raise Refusal(
            say(
                "Give up to {n} things to look for, of up to {most} characters.",
                n=MOST_TERMS,
                most=LONGEST_TERM,
            )
        )
    return terms


def require_strikable(terms: Collection[str]) -> None:
    if short := sorted(set(terms) - set(distinctive(terms))):
        raise Refusal(
            say(
                "{text} is so short that too much else would go with it. Nothing was changed.", text=short[0]
            ),
            say("Give four letters or more, or six digits."),
        )


def find_person(
    suites: Sequence[StoredSuite], ids: Collection[str], terms: Collection[str]
) -> dict[StoredSuite, Matches]:
    """An id that the store never held is refused: it is mistyped, and its person would stay."""
    found = {}
    for stored in suites:
        with consistent_read(stored):
            found[stored] = find(stored, ids, terms)
    present = {nfc(case_id) for each in found.values() for case_id in each.cases}
    missing = (each for each in ids if nfc(each) not in present)
    if unknown := [repr(each) for each in missing if not any(erased_cases(s).token_of(each) for s in suites)]:
        raise NotFound(
            say("This suite has no case {ids}. Nothing was changed.", ids=unknown),
            say("Look for it with: digline erase --matching TEXT --dry-run"),
        )
    return found


def preview_erasure(choices: Mapping[StoredSuite, Choice]) -> Done:
    return Done(
        {stored: preview(stored, choice) for stored, choice in choices.items()}, _other_suites(choices)
    )


def erase_person(
    choices: Mapping[StoredSuite, Choice],
    *,
    by: str,
    reference: str = "",
    receipt_id: str = "",
    unsearched: Mapping[str, int] | None = None,
    on_wait: Callable[[], None],
) -> Done:
    """A form brings its own `receipt_id`, so that sending it twice leads to one receipt."""
    reference, at, others = require_reference(reference, choices), timestamp(), _other_suites(choices)
    receipt_id = receipt_id if is_receipt_id(receipt_id) else new_receipt_id()
    first, searched = next(iter(choices)), any(choice.terms for choice in choices.values())

    def receipt_for(outcomes: Mapping[StoredSuite, Outcome]) -> Receipt:
        if read_receipt(first.root, first.tenant, receipt_id):
            raise Conflict(say("This form was sent already."), say("Search again."))
        parts = (
            _part(stored, choices[stored], each, (unsearched or {}).get(stored.name, 0), receipt_id)
            for stored, each in outcomes.items()
        )
        return Receipt(2, receipt_id, first.tenant, at, by, reference, searched, tuple(parts), tuple(others))

    outcomes = erase(choices, receipt_for, at=at, on_wait=on_wait)
    return Done(outcomes, others, read_receipt(first.root, first.tenant, receipt_id))


def new_receipt_id() -> str:
    return secrets.token_hex(8)


def require_reference(typed: str, choices: Mapping[StoredSuite, Choice]) -> str:
    words = distinctive(word for choice in choices.values() for word in (*choice.words, *choice.groups))
    parts = distinctive(part for word in words for part in plain_words(word) if part.isalpha())
    reference = typed.strip()
    names_them = Mentions(words)(reference) or any(part in plain(reference) for part in parts)
    if reference and (names_them or _PERSONAL.search(reference) or not _REFERENCE.fullmatch(reference)):
        raise Refusal(
            say("The reference is kept for good, so it must name nobody. Nothing was erased."),
            say("Use up to 40 characters with a digit among them, such as DSR-2026-014."),
        )
    return reference


def lift_block(suites: Iterable[StoredSuite], case_id: str, actor: Actor) -> None:
    """For an id that now belongs to someone else. They get a token of their own."""
    blocked = {stored: token for stored in suites if (token := erased_cases(stored).token_of(case_id))}
    if not blocked or erased_token(case_id):
        raise Refusal(
            say("No erased case had this id, or its block was lifted already."),
            say("Each suite has its own blocks. Check that this is the right one."),
        )
    for stored, token in blocked.items():
        with suite_lock(stored):
            actor.record(stored.tenant, Unblocked(suite=stored.name, cases=(token,)))
            unblock(stored, case_id)


def _other_suites(choices: Mapping[StoredSuite, Choice]) -> list[str]:
    first, words = next(iter(choices)), {word for choice in choices.values() for word in choice.words}
    others = (each for each in suites_in(first.root, first.tenant) if each not in choices)
    return [other.name for other in others if mentions_them(other, words)]


def _part(stored: StoredSuite, choice: Choice, outcome: Outcome, unsearched: int, receipt_id: str) -> Part:
    table, key = keyed_table(stored)
    with minting(stored) as mint:
        cases = tuple(
            ErasedCase(
                mint("case", case_id), tuple(dict.fromkeys(key.digests(case_id))), found.runs, found.answers
            )
            for case_id, found in outcome.cases.items()
        )
    groups = tuple(key.digests(label)[0] for label in outcome.groups)
    counts = outcome.changed_texts, unsearched, outcome.left, len(outcome.struck), outcome.changed_records
    return Part(
        stored.name, table, cases, groups, *counts, outcome.unread, sealed(choice, outcome, key, receipt_id)
    )
