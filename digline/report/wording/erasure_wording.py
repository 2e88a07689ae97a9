"""What an erasure reached, and what it did not."""

from collections.abc import Callable, Collection, Iterator, Mapping
from textwrap import shorten

from digline.core.document.run import Run
from digline.core.perimeter.erased_cases import erased_token
from digline.core.phrases import Phrase, say, say_n

_Some = Collection[str] | int
_MOST_NAMED, _QUOTED = 10, 60

ROW_NUMBERS = say(
    "An erased id is set aside whenever it comes back. These look like row numbers: "
    "if one comes to mean someone else, lift its block."
)
OUT_OF_REACH = (
    say("The file or the system from which the cases are read."),
    say("Backups and snapshots of the store."),
    say("Git's history, if a baseline with names was ever committed."),
    say(
        "The software house's repository. "
        "If a prompt there has the name, the next run records it again: have it corrected first."
    ),
    say("Reports and spreadsheets that were downloaded."),
)


def amounts(*, runs: int, answers: int) -> Phrase:
    return say(
        "{runs}, {answers}",
        runs=say_n("{n} run or baseline", "{n} runs or baselines", runs),
        answers=say_n("{n} answer", "{n} answers", answers),
    )


def struck_notes(count: int) -> Phrase:
    return say_n(
        "{n} reason, label or message is erased too, since it may mention them.",
        "{n} reasons, labels or messages are erased too, since they may mention them.",
        count,
    )


def struck_cases(count: int) -> Phrase:
    return say_n("The name is struck from {n} other case.", "The name is struck from {n} other cases.", count)


def struck_records(count: int) -> Phrase:
    return say_n(
        "The name is struck from {n} recorded file, setting or log.",
        "The name is struck from {n} recorded files, settings or logs.",
        count,
    )


def not_read(count: int) -> Phrase:
    return say_n(
        "{n} file under test is not text, so it was not searched. The runs hold only its digest.",
        "{n} files under test are not text, so they were not searched. The runs hold only their digests.",
        count,
    )


def erased_groups(count: int) -> Phrase:
    return say_n("The label of {n} group is erased too.", "The labels of {n} groups are erased too.", count)


def not_searched(count: int) -> Phrase:
    return say_n(
        "The question of {n} case was not recorded, so it was not searched. Look in the cases file.",
        "The questions of {n} cases were not recorded, so they were not searched. Look in the cases file.",
        count,
    )


def still_held(
    *,
    cases: _Some,
    possible: _Some,
    groups: _Some,
    records: int,
    run_details: _Some,
    reasons: int,
    files: _Some,
    artifacts: int = 0,
    questions: Mapping[str, str] | None = None,
) -> Iterator[Phrase]:
    """A preview has the names of these things, and a receipt only their number.

    A case with no id of its own goes by the start of its question.
    """
    asked = {
        id: f"“{shorten(text, _QUOTED, placeholder='…')}”" for id, text in (questions or {}).items() if text
    }
    kinds: list[tuple[_Some, Callable[[int], Phrase]]] = [
        (cases, lambda n: say_n("{n} other case", "{n} other cases", n)),
        (
            possible,
            lambda n: say_n(
                "Perhaps {n} case, by a part of the name", "Perhaps {n} cases, by a part of the name", n
            ),
        ),
        (groups, lambda n: say_n("The label of {n} group", "The labels of {n} groups", n)),
        (
            records + artifacts,
            lambda n: say_n(
                "Perhaps {n} recorded file, setting or log", "Perhaps {n} recorded files, settings or logs", n
            ),
        ),
        (
            run_details,
            lambda n: say_n(
                "{n} name of a check, or other setting", "{n} names of checks, or other settings", n
            ),
        ),
        (
            reasons,
            lambda n: say_n(
                "Perhaps {n} reason, label or message", "Perhaps {n} reasons, labels or messages", n
            ),
        ),
        (
            files,
            lambda n: say_n("{n} file that digline did not write", "{n} files that digline did not write", n),
        ),
    ]
    for found, words in kinds:
        if found and isinstance(found, int):
            yield words(found)
        elif found and not isinstance(found, int):
            yield say(
                "{where}: {message}",
                where=words(len(found)),
                message=_some([asked.get(each, each) for each in found]),
            )


def other_suites(names: Collection[str]) -> Phrase:
    return say("Other suites, each of which needs its own erasure: {names}", names=_some(names))


def set_aside(run: Run) -> Phrase | None:
    """For whatever has just made this run."""
    if count := sum(bool(case.suspended and erased_token(case.case_id)) for case in run.results):
        return say_n(
            "{n} case was erased earlier, so it is set aside. Take it out of the cases, "
            "or if its id is now someone else's: digline erase --lift ID",
            "{n} cases were erased earlier, so they are set aside. Take them out of the cases, "
            "or if an id is now someone else's: digline erase --lift ID",
            count,
        )
    return None


def _some(names: Collection[str]) -> str:
    return ", ".join(sorted(names)[:_MOST_NAMED]) + (", …" if len(names) > _MOST_NAMED else "")
