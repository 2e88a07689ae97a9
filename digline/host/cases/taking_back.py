"""Taking changes to the stored cases back, and saying whose work that is."""

from itertools import pairwise
from typing import NamedTuple

from digline.cases.merging import differing, parts_of, seen_part, seen_parts, with_parts
from digline.cases.stored_form import is_same
from digline.core.cases import Case
from digline.store.cases.queries import Change, StoredCases, Version


class Undoing(NamedTuple):
    """`spared` has the cases in which some of the version stays, with the later versions that built on it."""

    changes: list[Change]
    spared: dict[str, list[Version]]


def undoing(present: StoredCases, number: int) -> Undoing:
    """Take back what one version did, and nothing that anyone has done since."""
    plan = Undoing([], {})
    for before, after in present.changes_in(number, 0, -1)[0]:
        case_id = Change(before, after).case.id
        history = present.history(case_id)
        now = history[-1][1]
        later = [
            (version, differing(parts_of(old), parts_of(new)))
            for (_, old), (version, new) in pairwise(history)
            if version > number
        ]
        own = differing(parts_of(before), parts_of(after))
        built_on = [version for version, parts in later if parts & own or not (before and after and now)]
        back: Case | None
        if before and after and now:
            back = (
                with_parts(now, before, own.difference(*(parts for _, parts in later))) if later else before
            )
        else:
            back = now if built_on and not is_same(now, after) else before
        if built_on and not is_same(back, before):
            plan.spared[case_id] = list(map(present.version, built_on))
        if not is_same(now, back):
            plan.changes.append(Change(now, back))
    return plan


def work_lost(present: StoredCases, change: Change) -> list[Version]:
    """The versions whose work a change takes back or replaces, oldest first.

    Where a part gets an earlier value again, that is each version that changed it since. Otherwise it is
    the last. The one that added the case counts only if the case goes.
    """
    history = present.history(change.case.id)
    states, wanted = [parts_of(case) for _, case in history], parts_of(change.after)
    lost = {history[0][0]} if history and change.after is None else set()
    for part in differing(parts_of(change.before), wanted) if history else ():
        values = [state.get(part) for state in states]
        since = max((n for n, value in enumerate(values) if value == wanted.get(part)), default=None)
        moves = [n for n in range(1, len(values)) if values[n] != values[n - 1]]
        lost |= {history[n][0] for n in (moves[-1:] if since is None else moves) if n > (since or 0)}
    return [present.version(number) for number in sorted(lost) if number >= present.oldest_version()]


def without_taking_back(present: StoredCases, stored: Case, incoming: Case) -> Case:
    """The incoming case, but as it is stored in each part that would get an earlier value again."""
    wanted = seen_parts(incoming)
    earlier = [seen_parts(case) for _, case in present.history(stored.id) if case]
    parts = {part: seen_part(part) for part in differing(parts_of(stored), parts_of(incoming))}
    older = {
        part for part, seen in parts.items() if any(each.get(seen) == wanted.get(seen) for each in earlier)
    }
    return with_parts(incoming, stored, older) if older else incoming
