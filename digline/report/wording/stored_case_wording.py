"""The stored cases, their versions and their columns, in words."""

from digline.core.answers import usually_fails
from digline.core.document.run import CaseResult
from digline.core.evidence.controls import is_steady
from digline.core.phrases import Phrase, say, say_n

KINDS = {
    "import": say("Imported a file"),
    "edit": say("Edited by hand"),
    "review": say("Reviewed an answer"),
    "restore": say("Restored an earlier version"),
    "undo": say("Undid a version"),
}
# The tone, the symbol and the word for how a case did in the newest run.
RESULTS = {
    "fail": ("worse", "failed", say("Fails")),
    "pass": ("not_worse", "not_worse", say("Passes")),
    "error": ("unjudged", "unjudged", say("Not judged")),
    "suspended": ("neutral", "pause", say("Not tried")),
    "absent": ("neutral", "neutral", say("Not run yet")),
}
COLUMN_ROLES = {
    "variable": say("An input under this column's name"),
    "expected": say("Expected answer"),
    "must_say": say("Must say"),
    "must_not_say": say("Must not say"),
    "also_accepted": say("Also accepted"),
    "turns": say("Conversation"),
    "context": say("Context"),
    "id": say("Id"),
    "group": say("Group"),
    "label": say("Positive or negative"),
    "suspended": say("Reason to set it aside"),
    "canary": say("Sentinel"),
    "note": say("A note for people: no run reads it"),
    "ignored": say("Leave it out"),
}


def column_role(role: str) -> Phrase:
    return COLUMN_ROLES.get(role) or say("The input “{name}”", name=role.partition(":")[2])


def lacking_labels(count: int) -> Phrase:
    return say_n(
        "{n} new case is neither positive nor negative. The suite's measures cannot run without that.",
        "{n} new cases are neither positive nor negative. The suite's measures cannot run without that.",
        count,
    )


def lacking_inputs(count: int, names: list[str]) -> Phrase:
    return say_n(
        "{n} new case lacks the input {names}, which the others have. The application may fail on it.",
        "{n} new cases lack the input {names}, which the others have. The application may fail on them.",
        count,
        names=[repr(name) for name in names],
    )


def new_inputs(names: list[str]) -> Phrase:
    return say_n(
        "{names} is a new input, which the application is given. If it is a remark, take it as a note.",
        "{names} are new inputs, which the application is given. If they are remarks, take them as notes.",
        len(names),
        names=[repr(name) for name in names],
    )


def amounts_changed(added: int, changed: int, removed: int) -> list[Phrase]:
    """Those that are not 0."""
    each = (
        say_n("{n} new case", "{n} new cases", added),
        say_n("{n} changed case", "{n} changed cases", changed),
        say_n("{n} removed case", "{n} removed cases", removed),
    )
    return [words for words in each if words.values["n"]]


def size_in_words(cases: int, version: int) -> Phrase:
    return say_n("{n} case, version {number}", "{n} cases, version {number}", cases, number=str(version))


def left_out_as_erased(count: int) -> Phrase:
    return say_n(
        "{n} case was erased earlier, so it is left out. Take it out of your file too.",
        "{n} cases were erased earlier, so they are left out. Take them out of your file too.",
        count,
    )


def left_as_struck(count: int) -> Phrase:
    return say_n(
        "{n} case stays as it is, since a name was erased from it that the file may still have.",
        "{n} cases stay as they are, since a name was erased from them that the file may still have.",
        count,
    )


def left_out_as_removed(ids: list[str], editors: list[str]) -> Phrase:
    return say_n(
        "{n} case in the file was removed by {who}, so it is left out: {ids}.",
        "{n} cases in the file were removed by {who}, so they are left out. Among them: {ids}.",
        len(ids),
        ids=[repr(id) for id in ids[:5]],
        who=editors,
    )


def undoing_changes(count: int, editors: list[str]) -> Phrase:
    return say_n(
        "In {n} case this replaces a change by {who}. The file may be older than that change.",
        "In {n} cases this replaces changes by {who}. The file may be older than those changes.",
        count,
        who=editors,
    )


def without_right_answer(count: int) -> Phrase:
    return say_n(
        "{n} new case has no expected answer and no phrase. A check that needs one cannot judge it.",
        "{n} new cases have no expected answer and no phrase. A check that needs one cannot judge them.",
        count,
    )


def reviewed_as_right(total: int, right: int) -> Phrase:
    if total == 1:
        return (
            say("The worse answer was reviewed as right.")
            if right
            else say("The worse answer was reviewed as wrong.")
        )
    return say_n(
        "{n} of the {total} worse answers was reviewed as right.",
        "{n} of the {total} worse answers were reviewed as right.",
        right,
        total=total,
    )


def added(case: CaseResult) -> Phrase:
    """How the approved application did on a case that is new or edited."""
    if case.errored:
        return say("Its answer could not be judged. See that the case has all that the checks need.")
    if all(is_steady(verdict) for verdict in case.verdicts):
        return say("That passes. From now on, a change that breaks this case is stopped.")
    if any(map(usually_fails, case.verdicts)):
        return say("That usually fails, so this is a known failure. It stops no change.")
    return say("That passes only some of the time, so this case is unsteady.")
