"""What an erasure reached, and what it did not."""

from collections.abc import Iterator, Set

from digline.core.document.run import Run
from digline.core.perimeter.erased_cases import erased_token
from digline.core.phrases import Phrase, say, say_n

_MOST_NAMED = 10

OUT_OF_REACH = (
    say("The file or the system from which the cases are read."),
    say("Backups and snapshots of the store."),
    say("Git's history, if a baseline with names was ever committed."),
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


def still_held(
    *,
    cases: Set[str],
    groups: int,
    artifacts: Set[str],
    run_details: int,
    reasons: int,
    suites: Set[str],
    files: Set[str],
) -> Iterator[Phrase]:
    if cases:
        yield say_n("{n} other case: {names}", "{n} other cases: {names}", len(cases), names=_some(cases))
    if groups:
        yield say_n("The label of {n} group", "The labels of {n} groups", groups)
    if artifacts:
        yield say("Files under test, as recorded in the runs: {names}", names=_some(artifacts))
    if run_details:
        yield say_n(
            "The metadata or settings of {n} run", "The metadata or settings of {n} runs", run_details
        )
    if reasons:
        yield say_n(
            "Perhaps {n} reason for an approval or a decision",
            "Perhaps {n} reasons for approvals or decisions",
            reasons,
        )
    if suites:
        yield say("Other suites, each of which has its own erasure: {names}", names=_some(suites))
    if files:
        yield say("Files that digline did not write: {names}", names=_some(files))


def set_aside(run: Run) -> Phrase | None:
    """For whatever has just made this run."""
    if count := sum(bool(case.suspended and erased_token(case.case_id)) for case in run.results):
        return say_n(
            "{n} case was erased earlier, so it is set aside. Take it out of the cases.",
            "{n} cases were erased earlier, so they are set aside. Take them out of the cases.",
            count,
        )
    return None


def _some(names: Set[str]) -> str:
    return ", ".join(sorted(names)[:_MOST_NAMED]) + (", …" if len(names) > _MOST_NAMED else "")
