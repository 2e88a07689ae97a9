"""What has been said about this run, or this case?"""

from starlette.responses import Response

from digline.core.phrases import say
from digline.core.refusals import Refusal, unless_refused
from digline.core.threads import Subject
from digline.host.access.house_acts import HouseActs
from digline.host.access.named_view import NamedView
from digline.host.access.owner_acts import OwnerActs
from digline.host.access.reader_acts import ReaderActs
from digline.host.access.suite_view import SuiteView
from digline.server.errors import status_of
from digline.server.request_context import RequestContext

_ON_A_RUNS_PAGE = 10


def listing(context: RequestContext, suite: SuiteView) -> Response:
    run = suite.threads.subject(context.query("run"), "").run if context.query("run") else None
    found = context.fetched("page", lambda start, count: suite.threads.page(start, count, run))
    return context.render("threads", suite=suite, page=found)


def page(context: RequestContext, suite: SuiteView, refusal: Refusal | None = None) -> Response:
    subject = asked_subject(context, suite)
    finding = suite.threads.finding(subject) if isinstance(suite, NamedView) else None
    return context.render(
        "thread",
        status_of(refusal) if refusal else 200,
        suite=suite,
        thread=suite.threads.about(subject),
        finding=finding,
        may_stand_in=bool(finding) or _fails(suite, subject),
        refusal=refusal,
    )


def houses_page(context: RequestContext, house: HouseActs) -> Response:
    return page(context, house.view)


def owners_page(context: RequestContext, owner: OwnerActs) -> Response:
    return page(context, owner.view)


def ask(context: RequestContext, house: HouseActs) -> Response:
    subject = asked_subject(context, house.view)
    try:
        if context.field("act") == "close":
            _require_nothing_typed(context)
            house.close(subject, context.field("seen"))
        else:
            house.write(context.request.path_params["key"], subject.case, context.field("text"))
    except Refusal as refusal:
        return page(context, house.view, refusal)
    return _back(context, subject.case)


def comment(context: RequestContext, reader: ReaderActs) -> Response:
    subject = asked_subject(context, reader.view)
    try:
        if context.field("delete"):
            _require_nothing_typed(context)
            reader.delete_comment(subject, context.field("delete"))
        else:
            reader.comment(subject, context.field("text"))
    except Refusal as refusal:
        return page(context, reader.view, refusal)
    if context.field("remark").strip():  # for a review that is not saved yet
        return context.redirect(
            context.carrying("remark", to=context.url_for("case", token=subject.case, run=subject.run))
        )
    return _back(context, subject.case)


def reply(context: RequestContext, owner: OwnerActs) -> Response:
    """It makes a draft, which the next page previews."""
    subject = asked_subject(context, owner.view)
    try:
        if context.field("act") == "close":
            _require_nothing_typed(context)
            owner.close_thread(subject, context.field("seen"))
            return _back(context, subject.case)
        text = context.field("text")
        if context.field("comment"):
            _require_nothing_typed(context)
            text = owner.view.threads.note(context.field("comment"))[1].text
        return context.redirect(context.url_for("release", note=owner.draft_reply(subject, text)))
    except Refusal as refusal:
        return page(context, owner.view, refusal)


def asked_subject(context: RequestContext, suite: SuiteView) -> Subject:
    path = context.request.path_params
    subject = suite.threads.subject(path["key"], path.get("token", context.query("case")))
    context.shown_run, context.shown_case = subject
    return subject


def thread_url(context: RequestContext, subject: Subject, done: str | None = None) -> str:
    return context.url_for("thread", key=subject.run, case=subject.case or None, done=done)


def on_a_runs_page(suite: SuiteView, reference: str, faults: list[Refusal]) -> dict[str, object]:
    """The run's own thread, and the first of those about its cases and findings."""

    def read() -> dict[str, object]:
        subject = suite.threads.subject(reference, "")
        every, total = suite.threads.page(0, _ON_A_RUNS_PAGE, subject.run)
        others = [each for each in every if each.case]
        return {"thread": suite.threads.about(subject), "case_threads": others, "more": total > len(every)}

    return unless_refused(read, faults) or {"thread": None}


def _fails(suite: SuiteView, subject: Subject) -> bool:
    return isinstance(suite, NamedView) and bool(subject.token) and suite.threads.fails(subject)


def _require_nothing_typed(context: RequestContext) -> None:
    if context.field("text").strip():
        raise Refusal(
            say("The text that you typed has not been sent."), say("Send it first, or empty the box.")
        )


def _back(context: RequestContext, token: str) -> Response:
    """By the key that was asked for, which is all that the house may know of a run."""
    return context.redirect(
        f"{thread_url(context, Subject(context.request.path_params['key'], token))}#latest"
    )
