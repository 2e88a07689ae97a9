"""What waits for you?"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from digline.core.gate.verdict import Caution
from digline.core.phrases import Phrase, say, say_n
from digline.core.refusals import unless_refused
from digline.core.requests import Request
from digline.core.threads import Subject
from digline.host.access.named_view import NamedView
from digline.host.access.suite_view import SuiteView
from digline.host.requests.undecided import Need
from digline.host.runs.run_list import Listing
from digline.report.wording import request_wording
from digline.server.request_context import RequestContext

_ABOUT_THE_NEWEST: dict[str, Phrase] = {
    "worse": say("A run to decide: it is worse"),
    "loosened": say("A run to decide: it has cautions"),
    "no_baseline": say("A run to decide: there is no baseline yet"),
}


_NEEDS: dict[Need, Phrase] = {
    "allow": say("it waits for your permission to run"),
    "worse": say("this change makes answers worse"),
    "worse_and_rules": say("this change makes answers worse, and proposes to change the checks"),
    "unjudged": say("it could not be judged"),
    "failed": say("it could not be run"),
    "rules": say("it proposes to change the checks"),
    "reworked": say("it was rejected, has changed since, and fails until you decide again"),
    "lapsed": say(
        "it waited for your decision, and now has to be run again, since the cases or the checks changed"
    ),
}
_WITHOUT_A_RESULT = {"allow": "pause", "failed": "unjudged", "lapsed": "clock"}  # each one's symbol
_ABOUT_A_DRIFT: dict[Caution, Phrase] = {
    "drift": say("The model or a service has changed, and answers are worse. The code is not at fault"),
    "partly_drift": say(
        "A run to decide: it is worse through its code, and through a change in the model or a service"
    ),
}
# A trial says nothing of the branch's code.
_DRIFT_MET = say("The model or a service has changed, so the approved code does worse than it did")
_NO_WORKER = say("No change is being checked: ask whoever runs the server to start the worker")


class Task(NamedTuple):
    symbol: str
    words: Phrase
    suite: SuiteView
    url: str


def tasks_in(
    context: RequestContext,
    suite: SuiteView,
    listing: Listing | None,
    timeout_s: float,
) -> Iterator[Task]:
    """Only what this person can act on. What cannot be read is left to the suite's own pages to explain."""

    def task(symbol: str, words: Phrase, route: str, **values: object) -> Task:
        return Task(
            symbol, words, suite, context.url_for(route, tenant=suite.tenant, suite=suite.name, **values)
        )

    def in_threads(words: Phrase, subjects: Sequence[Subject]) -> Task:
        if len(subjects) > 1:
            return task("chat", words, "threads")
        return task("chat", words, "thread", key=subjects[0].run, case=subjects[0].case or None)

    decides = isinstance(suite, NamedView) and suite.role == "owner"
    if suite.role != "reader" and (found := unless_refused(suite.threads.waiting, [])):
        words = {
            "owner": say_n("{n} question to answer", "{n} questions to answer", len(found)),
            "editor": say_n("{n} question to help with", "{n} questions to help with", len(found)),
            "house": say_n("{n} thread has a reply", "{n} threads have a reply", len(found)),
        }
        yield in_threads(words[suite.role], found)
    if decides and isinstance(suite, NamedView):
        yield from _decisions(suite, listing, timeout_s, task)


def _decisions(
    suite: NamedView,
    listing: Listing | None,
    timeout_s: float,
    task: Callable[..., Task],
) -> Iterator[Task]:
    if drafts := unless_refused(suite.threads.drafts, []):
        words = say_n("{n} draft to release", "{n} drafts to release", len(drafts))
        yield (
            task("pencil", words, "threads")
            if drafts[1:]
            else task("pencil", words, "release", note=drafts[0][1].id)
        )
    run = listing.latest if listing else None
    why = _ABOUT_THE_NEWEST.get(listing.tone_of(run)) if listing and run else None
    if run and not why and run.verdict.better:
        why = say("A run to approve: it is better")
    drift = next(filter(None, map(_ABOUT_A_DRIFT.get, run.verdict.cautions)), None) if run and why else None
    why = drift or why
    if run and why and run.key not in (unless_refused(suite.dispositions, []) or {}):
        yield task("report", why, "run", key=run.key)
    for request, need, worse in unless_refused(lambda: suite.changes_that_wait(timeout_s), []) or []:
        if need == "worker":
            yield task("pause", _NO_WORKER, "requests")
            continue
        if need == "drift":
            yield from () if drift else [task("report", _DRIFT_MET, "suite")]
            continue
        words = say("{where}: {message}", where=_name_of(request), message=_NEEDS[need])
        if worse:
            words = say_n("{what} ({n} case)", "{what} ({n} cases)", worse, what=words)
        if need in _WITHOUT_A_RESULT:
            yield task(_WITHOUT_A_RESULT[need], words, "request", request=request.id)
        else:
            yield task("pair", words, "run", key=request.run)


def _name_of(request: Request) -> Phrase | str:
    return say("The head of the branch") if request.is_head else request_wording.name_of(request)


def failing_deliveries(context: RequestContext, suites: Sequence[SuiteView]) -> Iterator[Task]:
    """They are a tenant's, and any of its suites has them on its Settings page."""
    for suite in {each.tenant: each for each in suites if isinstance(each, NamedView)}.values():
        sends = context.sends_mail or context.channels_of(suite.tenant)
        if sends and suite.role == "owner" and (n := unless_refused(suite.failing_deliveries, [])):
            words = say_n("{n} notification was not delivered", "{n} notifications were not delivered", n)
            url = context.url_for("settings", tenant=suite.tenant, suite=suite.name)
            yield Task("bell", words, suite, f"{url}#notifications")
