"""Words for a request, for a run of which only counts are known, and for the rules about both."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from digline.core.gate.bound import Bound, WorseCase
from digline.core.gate.request_status import Lapse, RequestStatus
from digline.core.gate.verdict import Cause, Caution, Tally, VerdictState, tone_of
from digline.core.phrases import Phrase, say, say_n
from digline.core.requests import Failure, FailureDetail, Request, RequestState
from digline.report.wording import verdict_wording

ACCEPTED = say("The owner of the data accepted this result, so it passes.")
REJECTED = say("The owner of the data rejected this change, so it does not pass.")
STAYS_REJECTED = say(
    "Whatever its verdict, it fails until an owner decides again, and so do its later commits."
)
REUSED = say("The same files and cases had been run before, so this is that result.")
LOG_HELD = say("Its log may hold a secret, so it waits for the owner of the data to release it.")
NO_WORKER = say("No worker is alive for this suite, so nothing will run until one is started.")
# What the house is told, where it is not shown a run whole.
SHOWN = {
    "counts": say("The owner of the data shows only the state and the counts of a run."),
    "findings": say(
        "The owner of the data shares only a run's counts, and the tokens of up to 20 worse cases."
    ),
}
UNCONFINED = say(
    "The worker runs the software house's code without a sandbox, where it can read all that the worker can."
)

# The tone, the symbol and the word for each state.
STATES: dict[RequestState, tuple[str, str, Phrase]] = {
    RequestState.WAITING: ("loosened", "pause", say("Waiting for permission")),
    RequestState.QUEUED: ("baseline", "clock", say("In the queue")),
    RequestState.RUNNING: ("baseline", "play", say("Running")),
    RequestState.DONE: ("neutral", "neutral", say("Finished")),
    RequestState.FAILED: ("unjudged", "unjudged", say("Could not be run")),
    RequestState.DECLINED: ("neutral", "failed", say("Declined")),
    RequestState.CANCELLED: ("neutral", "failed", say("Cancelled")),
}
SUPERSEDED = {
    "merged": say("This change has been merged."),
    "run_again": say(
        "These files were run again since. Only the newer result counts, and only it can be accepted."
    ),
    "checks_changed": say(
        "Other checks have been approved since. "
        "This result no longer counts, and the commit has to be run anew."
    ),
    "baseline_changed": say(
        "It was run during a drift, and another baseline has been approved since. "
        "This result no longer counts, and the commit has to be run anew."
    ),
    "cases_changed": say(
        "The cases have changed since. This result no longer counts, and the commit has to be run anew."
    ),
}
_CAUSES: dict[str, Phrase] = {
    "declined": say("The owner of the data declined the request."),
    "cancelled": say("The owner of the data cancelled the request."),
    "unknown_commit": say("The commit was not found in the repository that the worker reads."),
    "setup_failed": say("The set-up failed."),
    "start_failed": say("The application did not start."),
    "run_failed": say("The run gave no result."),
    "replaced": say("A newer commit of the same change has taken its place."),
    "timed_out": say("It took longer than is allowed."),
    "application_unproven": say("Nothing shows that the application which would answer is this commit."),
}
_DETAILS: dict[FailureDetail, Phrase] = {
    "memory": say("It took too much memory."),
    "disk": say("It wrote too much to disk."),
    "log": say("It printed too much."),
    "processes": say("It started too many processes or threads."),
    "repository": say("The worker could not read the repository, or did not find its branch."),
    "cases": say("The suite has no cases yet, or the worker could not read them."),
    "deploy": say("The owner's deploy command failed."),
    "commit": say("The service states another commit, or none."),
    "result": say("What it gave as its result was refused."),
    "worker": say("The worker was interrupted three times."),
    "gone": say("Its run has been deleted since."),
    "checks": say("The fault is in the commit that supplies the checks: the approved one, or the branch."),
    "suite": say("The suite did not load."),
    "withheld": say(
        "The target reads what is withheld from it: a case's expected, also_accepted, must_say, "
        "must_not_say, label or group, or a variable that repeats one."
    ),
    "submodule": say("It has a submodule that is in none of the repositories that the owner lists."),
    "lfs": say("Its files in Git LFS could not be fetched."),
}
_TO_BE_JUDGED: dict[Cause, Phrase] = {
    **verdict_wording.FIXED_CAUSES,
    "unjudged": say("Some checks could not be judged."),
    "pinned_drifted": say("A pinned file changed."),
    "aggregate_unjudged": say("An overall measure could not be worked out."),
    "nothing_paired": say("Nothing could be compared with the baseline."),
    "coverage_lost": say("Too many of the baseline's cases were not tried."),
}
_CAUTIONS: dict[Caution, Phrase] = {
    "rules_loosened": say("A rule was loosened or redefined."),
    "cases_lost": say("Some of the baseline's cases were not tried."),
    "cases_edited": say("Some cases were edited."),
    "code_changed": verdict_wording.CODE_CHANGED,
    "new_failures": say("Some new cases fail."),
    "pins_withdrawn": say("A file is no longer pinned."),
    **verdict_wording.FIXED_CAUTIONS,
}


def progress(status: RequestStatus) -> Phrase:
    """Of a request that is open."""
    if not status.looked_up:
        return say(
            "It is waiting for the owner of the data to allow it, "
            "unless the worker finds that an earlier permission covers it."
        )
    if status.state is RequestState.WAITING:
        return say("It is waiting for the owner of the data to allow it.")
    if status.state is RequestState.QUEUED:
        return say("It is number {place} in the queue.", place=status.place or 1)
    if not status.total:
        return say("It is being set up.")
    if status.done == status.total:
        return say("Every case has answered. Any that are in doubt are being asked again.")
    return say_n("{n} of {total} cases done.", "{n} of {total} cases done.", status.done, total=status.total)


def why_not_run(status: RequestStatus | Failure) -> list[Phrase]:
    if isinstance(status, RequestStatus) and status.replaced_by:
        return [
            say(
                "A newer commit of the same change, {commit}, has taken its place.",
                commit=status.replaced_by[:8],
            )
        ]
    if status.detail in ("repository", "gone", "suite", "withheld"):  # which the cause would contradict
        return [_DETAILS[status.detail]]
    return [
        *([_CAUSES[status.cause]] if status.cause else ()),
        *([_DETAILS[status.detail]] if status.detail else ()),
    ]


def advice(status: RequestStatus) -> Phrase:
    """For whoever asked, at a terminal."""
    if status.cause == "replaced":
        return say("This commit was not judged, and needs nothing. The verdict is that of the newer one.")
    if status.cause == "declined":
        return say("Only the owner of the data can have it run after all.")
    if status.cause == "unknown_commit" and not status.detail:
        return say("Push the commit, and ask again with --again.")
    if status.cause == "application_unproven" and not status.detail:
        return say(
            "Give the HTTP target a commit_path, or have the owner start the application in the worker."
        )
    if status.log_held:
        return LOG_HELD
    if status.detail in ("suite", "withheld"):
        return say("Mend that, and request the new commit.")
    if status.setup_log or status.cause == "cancelled":
        return say("To try the same commit once more, add --again.")
    return say("The owner of the data can read the log. To try the same commit once more, add --again.")


def retrying(tally: Tally) -> list[Phrase]:
    """For whoever got a run that could not be judged."""
    if "nothing_judged" in tally.unjudged_causes:
        return [say("To try the same commit once more, add --again.")]
    return (
        [say("Asking again gives this same result. The owner of the data can have it run again.")]
        if tally.unjudged
        else []
    )


def title(tally: Tally) -> Phrase:
    if tone_of(tally) == "loosened":
        return say_n("Not worse, with {n} caution", "Not worse, with {n} cautions", len(tally.cautions) or 1)
    return verdict_wording.STATE_WORDS[tally.state]


def as_accepted(lines: Sequence[Phrase], state: VerdictState) -> list[Phrase]:
    """A verdict's sentences, with no word that calls for a decision."""
    first, *others = map(_once_accepted, lines)
    return [
        ACCEPTED,
        say("What was accepted: {summary}", summary=first) if state == "worse" else first,
        *others,
    ]


def _once_accepted(line: Phrase) -> Phrase:
    by_the_old = say("That is by the checks that were approved before. Its own count once it is merged.")
    return by_the_old if line == verdict_wording.RULES_MOVED else line


def counts(tally: Tally, accepted: bool = False, discounted: Sequence[str] = ()) -> list[Phrase]:
    """The most telling first."""
    worse = say_n("{n} case got worse.", "{n} cases got worse.", tally.worse_cases)
    better = say_n("{n} case got better.", "{n} cases got better.", tally.better_cases)
    unjudged = say_n(
        "{n} of {cases} cases could not be judged.",
        "{n} of {cases} cases could not be judged.",
        tally.unjudged,
        cases=tally.cases,
    )
    causes = [each for each in tally.unjudged_causes if not (each == "unjudged" and tally.unjudged)]
    found = [
        (tally.worse_cases, worse),
        (tally.fell, say("More cases did worse than chance explains.")),
        (tally.unjudged, unjudged),
        *((True, _TO_BE_JUDGED[each]) for each in causes),
        (
            True,
            say_n(
                "{n} of {cases} cases passes.",
                "{n} of {cases} cases pass.",
                tally.passing_cases,
                cases=tally.passing_cases + tally.failing_cases + tally.unjudged,
            ),
        ),
        (tally.better_cases, better),
        *(
            (True, _once_accepted(_CAUTIONS[each]) if accepted or tally.checks_accepted else _CAUTIONS[each])
            for each in tally.cautions
        ),
        (discounted, _discounted_on(discounted)),
        (
            tally.carried,
            say("It has answers from an earlier run of the same files, which were not asked for anew."),
        ),
        (tally.thin_record, say("The baseline's record is not whole, so a red verdict may be mere chance.")),
    ]
    return [phrase for holds, phrase in found if holds]


def outcome(status: RequestStatus) -> list[Phrase]:
    """The counts of a request that has a result."""
    assert status.result
    tally = replace(status.result, carried=False) if status.reused else status.result  # `REUSED` says more
    return [*counts(tally, status.accepted, status.discounted), *changed_checks(status)]


def changed_checks(status: RequestStatus) -> list[Phrase]:
    named = say_n(
        "It removes or changes this approved check: {checks}.",
        "It removes or changes these approved checks: {checks}.",
        len(status.changed_checks),
        checks=list(status.changed_checks),
    )
    return [named] if status.changed_checks else []


def _discounted_on(checks: Sequence[str]) -> Phrase:
    """The house is not told how many they are."""
    return say_n(
        "Some cases are worse than in the baseline on this check, and are not counted: {checks}.",
        "Some cases are worse than in the baseline on these checks, and are not counted: {checks}.",
        len(checks),
        checks=list(checks),
    )


def bound(found: Bound) -> Phrase:
    if found.each_request is None:
        return say("With the present settings, code that is written to leak can carry all the cases out.")
    return say(
        "With the present settings, code that is written to leak can pass on at most {each} "
        "characters' worth with each request, and {daily} in a day.",
        each=found.each_request,
        daily=found.each_request * found.requests,
    )


def worse_case(case: WorseCase) -> Phrase:
    return say("{subject}: {what}.", subject=case.token, what=list(case.checks))


def standing(status: RequestStatus) -> list[Phrase]:
    """What outweighs a request's verdict."""
    if status.lapsed:
        return [SUPERSEDED[status.lapsed]]
    return [REJECTED, STAYS_REJECTED] if status.rejected else []


def outweighing_word(lapsed: Lapse | None, rejected: bool) -> Phrase | None:
    return say("No longer counts") if lapsed else say("Rejected") if rejected else None


def suspects(commits: Sequence[str]) -> Phrase:
    return say("It got worse with one of these commits: {commits}.", commits=[each[:12] for each in commits])


def name_of(request: Request) -> Phrase | str:
    facts = request.facts
    if not request.commit:
        return say("The head of the branch")
    name = request.label or (facts.subject if facts else "")
    if name and request.change.isdecimal() and not re.search(rf"\b{request.change}\b", name):
        return f"#{request.change} {name}"
    return name or say("Commit {commit}", commit=request.commit[:8])


def asked_by(request: Request) -> Phrase:
    if request.origin == "house":
        return say(
            "Requested by the software house, with API token {id}", id=request.by.removeprefix("token:")
        )
    if request.origin == "owner":
        return say("Requested by {who}", who=request.by or say("A program"))
    return (
        say("Scheduled")
        if request.origin == "schedule"
        else say("The branch has a new commit, or the cases changed")
    )


def decided_by(request: Request) -> Phrase:
    who = request.decided_by
    if request.state is RequestState.DECLINED:
        return say("Declined by {who}", who=who)
    if request.state is RequestState.CANCELLED:
        return say("Cancelled by {who}", who=who)
    return say("Allowed by {who}", who=who) if who else say("Covered by an earlier request")
