"""What only an owner may do in all of a tenant's suites: erase a person, and show the receipts."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import get_args

from digline.cases.derived_ids import is_derived
from digline.core.events import Searched
from digline.core.phrases import say
from digline.core.refusals import Refusal
from digline.host.access.cases_view import CasesView
from digline.host.activity import Actor
from digline.host.cases.uploads import drop_uploads
from digline.host.privacy import erasure
from digline.host.privacy.reapplying import export_receipts
from digline.store.areas import suites_in
from digline.store.base.layout import StoredSuite
from digline.store.base.locks import refuse_to_wait
from digline.store.erasure.eraser import finish_erasure
from digline.store.erasure.preview import Choice
from digline.store.erasure.search import How, Match, Matches
from digline.store.name_table.tokens import minting, resolving
from digline.store.receipts.receipt import Receipt, read_receipt, receipts_of

# More than this is no one person, and no list that anybody would read before confirming.
MOST_CASES = 200
_USUAL = {"id": "erase", "possible": "leave", "within": "leave"}


@dataclass(frozen=True, slots=True)
class Ticks:
    """A form names a case or a group by its token, and a text by its digest.

    `cases` says what to do with each. None is what is usual: the groups and the texts that have the name.
    """

    cases: Mapping[str, str] = field(default_factory=dict)
    groups: Collection[str] | None = None
    texts: Collection[str] | None = None


@dataclass(frozen=True, slots=True)
class Offer:
    """What was found in one suite. `cases` and `groups` give the token of each id and label.

    `actions` has "erase", "strike" or "leave" for each case, but for those about which only an owner can say.
    """

    stored: StoredSuite
    matches: Matches
    cases: Mapping[str, str]
    groups: Mapping[str, str]
    questions: Mapping[str, str]  # of the stored cases that have no id of their own
    removed: Collection[str]  # those that an editor has removed, and earlier versions still have
    actions: Mapping[str, str]
    choice: Choice


class ErasureActs:
    def __init__(self, actor: Actor, tenant: str) -> None:
        self._actor, self.tenant = actor, tenant
        self._suites = suites_in(actor.store, tenant)

    def offers(self, typed: str | None, tokens: Collection[str], ticks: Ticks) -> list[Offer]:
        """`typed` has a term on each line. `tokens` are cases to offer whatever it finds."""
        terms = [] if typed is None else erasure.require_terms(typed.splitlines())
        offers = []
        for stored in self._suites:
            with resolving(stored) as names:
                ids = [case_id for token in tokens if (case_id := names("case", token))]
            if terms or ids:
                matches = erasure.find_person([stored], (), terms)[stored] if terms else Matches()
                matches.cases = dict.fromkeys(ids, Match("id")) | matches.cases
                offers.append(_offer(stored, matches, terms, ticks))
            if terms:
                self._actor.record(self.tenant, Searched(suite=stored.name))
        return offers

    def preview(self, offers: Collection[Offer]) -> erasure.Done:
        return erasure.preview_erasure({each.stored: each.choice for each in offers})

    def erase(self, offers: Collection[Offer], *, reference: str, receipt_id: str) -> Receipt | None:
        if any(each.choice.undecided for each in offers):
            raise Refusal(
                say("Nothing was erased."), say("Choose what to do with each case that mentions them.")
            )
        for each in offers:
            drop_uploads(each.stored)
        return erasure.erase_person(
            {each.stored: each.choice for each in offers},
            by=self._actor.name,
            reference=reference,
            receipt_id=receipt_id,
            unsearched={each.stored.name: each.matches.unsearched for each in offers},
            on_wait=refuse_to_wait,
        ).receipt

    def new_receipt_id(self) -> str:
        return erasure.new_receipt_id()

    def lift_block(self, suite: str, case_id: str) -> None:
        erasure.lift_block(
            [each for each in self._suites if each.name == suite], case_id.strip(), self._actor
        )

    def receipt(self, receipt_id: str) -> Receipt | None:
        """Its erasure is finished first, if a kill or a full disk stopped it."""
        if found := read_receipt(self._actor.store, self.tenant, receipt_id):
            for part in found.parts:
                finish_erasure(StoredSuite(self._actor.store, self.tenant, part.suite))
        return found

    def receipts(self) -> list[Receipt]:
        return receipts_of(self._actor.store, self.tenant)

    def exported_receipts(self) -> bytes:
        return export_receipts(self._actor.store, self.tenant)


def _offer(stored: StoredSuite, matches: Matches, terms: list[str], ticks: Ticks) -> Offer:
    if sum(match.is_certain for match in matches.cases.values()) > MOST_CASES:
        message = say("{n} cases hold this text.", n=len(matches.cases))
        raise Refusal(message, say("Look for something that belongs to one person."))
    matches.cases = dict(
        sorted(matches.cases.items(), key=lambda each: (get_args(How).index(each[1].how), each[0]))[
            : 2 * MOST_CASES
        ]
    )
    with minting(stored) as mint:
        cases = {case_id: mint("case", case_id) for case_id in matches.cases}
        groups = {label: mint("group", label) for label in matches.groups | matches.possible_groups}
    asked = ((id, ticks.cases.get(token) or _USUAL.get(matches.cases[id].how)) for id, token in cases.items())
    actions = {id: action for id, action in asked if action and action in ("erase", "strike", "leave")}
    ids, struck = ([id for id in actions if actions[id] == action] for action in ("erase", "strike"))
    ticked = [groups[label] for label in matches.groups] if ticks.groups is None else ticks.groups
    labels = [label for label, token in groups.items() if token in ticked]
    return Offer(
        stored,
        matches,
        cases,
        groups,
        CasesView(stored).questions(filter(is_derived, cases)),
        CasesView(stored).removed(cases),
        actions,
        Choice(ids, terms, labels, ticks.texts, struck, cases.keys() - actions.keys()),
    )
