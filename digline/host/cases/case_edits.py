"""Changing one stored case, or going back to an earlier version of them all."""

from collections.abc import Callable, Collection
from dataclasses import replace

from digline.cases.derived_ids import asked_texts, derived_id, variants_of
from digline.cases.records import NO_ID
from digline.cases.stored_form import is_same
from digline.clock import timestamp
from digline.core.cases import Case
from digline.core.phrases import say
from digline.core.refusals import Conflict, NotFound, Refusal
from digline.host.cases.drafts import set_aside_for
from digline.host.cases.suite_needs import needs_of
from digline.host.cases.taking_back import undoing
from digline.store.base.layout import StoredSuite
from digline.store.case_versions import add_version
from digline.store.cases.database import inputs_key
from digline.store.cases.queries import Change, StoredCases, Version
from digline.store.name_table.erased_ids import ErasedCases


def add_case(stored: StoredSuite, case: Case, *, by: str, reason: str) -> str:
    """Returns its id, which is derived if it has none. Sent twice, it is added once."""
    derived = case.id is NO_ID
    if derived:
        if (case_id := derived_id(case)) is None:
            raise Refusal(say("This case asks nothing."), say("Write what the application is to be asked."))
        case = replace(case, id=case_id)
    added = [case]
    needs_of(stored).require_labels(added)

    def plan(present: StoredCases, erased: ErasedCases) -> list[Change]:
        if was_erased(erased, case, derived=derived):
            raise Refusal(say("This case was erased, and cannot be added again."))
        alike = present.asking(case.id) if derived else filter(None, [present.find(case.id)])
        if other := next((each.case for each in alike if each.present), None):
            if not is_same(other, replace(case, id=other.id)):
                raise _already_there(other, derived)
            added[0] = other
            return []
        if derived:
            added[0] = replace(case, id=next(id for id in variants_of(case.id) if not present.find(id)))
        return [Change(None, added[0])]

    add_version(stored, plan, kind="edit", reason=reason, by=by, at=timestamp())
    return added[0].id


def change_case(
    stored: StoredSuite,
    case_id: str,
    change: Callable[[Case], Case | None],
    *,
    seen: int,
    by: str,
    reason: str,
) -> Version | None:
    """`change` gets the case as it was in the version `seen`. None from it removes the case."""
    needs = needs_of(stored)

    def plan(present: StoredCases, erased: ErasedCases) -> list[Change]:
        if (now := present.find(case_id)) is None:
            raise NotFound(say("This case is no longer stored. Nothing was saved."))
        after = change(present.as_seen(now, seen))
        if is_same(now.present, after):  # nothing was changed, or the form was sent twice
            return []
        if now.version != seen:
            raise Conflict(
                say(
                    "{who} changed this case while you were editing. Nothing was saved.",
                    who=present.version(max(now.version, present.oldest_version())).by,
                ),
                say("Their change is shown below, and what you typed is kept. Check both, and save again."),
            )
        needs.require_labels([after])
        return [Change(now.present, after)]

    return add_version(stored, plan, kind="edit", reason=reason, by=by, at=timestamp())


def set_aside(stored: StoredSuite, ids: Collection[str], *, by: str, reason: str) -> int:
    """In one version, which can be undone as one. Returns how many were in use."""

    def plan(present: StoredCases, erased: ErasedCases) -> list[Change]:
        in_use = (each.case for id in ids if (each := present.find(id)) and each.state == "in-use")
        return [Change(case, set_aside_for(case, reason)) for case in in_use]

    made = add_version(stored, plan, kind="edit", reason=reason, by=by, at=timestamp())
    return made.changed if made else 0


def restore_version(stored: StoredSuite, number: int, *, seen: int, by: str, reason: str) -> Version | None:
    """As a new version, so that the ones between stay."""

    def plan(present: StoredCases, erased: ErasedCases) -> list[Change]:
        if changes := present.back_to(number):
            require_unchanged(present, seen)
        return changes

    return add_version(stored, plan, kind="restore", reason=reason, by=by, at=timestamp())


def undo_version(stored: StoredSuite, number: int, *, seen: int, by: str, reason: str) -> Version | None:
    """As a new version, like going back."""

    def plan(present: StoredCases, erased: ErasedCases) -> list[Change]:
        present.version(number)
        if number == present.oldest_version() > 1:
            raise Refusal(say("The versions before it were deleted for their age, so it cannot be undone."))
        if changes := undoing(present, number).changes:
            require_unchanged(present, seen)
        return changes

    return add_version(stored, plan, kind="undo", reason=reason, by=by, at=timestamp())


def require_unchanged(present: StoredCases, seen: int | None) -> None:
    if seen not in (None, now := present.size().version):
        raise Conflict(
            say(
                "{who} changed the cases while you were reading. Nothing was saved.",
                who=present.version(now).by,
            )
            if now
            else say("The form did not arrive whole."),
            say("This page now shows what would change. Check it, and send it again."),
        )


def was_erased(erased: ErasedCases, case: Case, *, derived: bool) -> bool:
    if erased.token_of(case.id):
        return True
    texts = asked_texts(case) if derived and erased.tokens else []
    # Each text alone too: another upload may take more of the columns for inputs.
    return any(erased.token_of(inputs_key(some)) for some in (texts, *([text] for text in texts)) if some)


def _already_there(other: Case, derived: bool) -> Refusal:
    if derived:
        return Conflict(
            say("The case {id} already asks this.", id=repr(other.id)),
            say("Edit that one, or give this one an id of its own under More."),
        )
    return Conflict(
        say("Another case has the id {id}.", id=repr(other.id)), say("Give each case an id of its own.")
    )
