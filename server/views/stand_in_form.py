"""Which made-up case fails as this one does?"""

from contextlib import suppress

from starlette.responses import Response

from digline.cases.stand_in_texts import to_case, to_stand_in
from digline.core.perimeter.mentions import text_digest
from digline.core.refusals import Conflict, Refusal
from digline.core.threads import Subject
from digline.host.access.editor_acts import EditorActs
from digline.host.access.named_view import NamedView
from digline.host.access.suite_view import not_found
from digline.host.cases import drafts
from digline.host.threads.stand_in_cases import troubles, typed_stand_in
from digline.server.errors import status_of
from digline.server.request_context import RequestContext
from digline.server.views.case_form import typed_draft
from digline.server.views.thread_pages import asked_subject, thread_url


def blank(context: RequestContext, editor: EditorActs, refusal: Refusal | None = None) -> Response:
    return _render(context, editor.view, asked_subject(context, editor.view), None, refusal)


def add(context: RequestContext, editor: EditorActs) -> Response:
    original = editor.view.threads.original(subject := asked_subject(context, editor.view))
    try:
        text = typed_stand_in(original, original.variables, typed_draft(context))
    except Refusal as refusal:
        return blank(context, editor, refusal)
    return _go_on(context, editor, editor.add_stand_in(subject, text))


def page(context: RequestContext, editor: EditorActs, refusal: Refusal | None = None) -> Response:
    subject, note, message = editor.view.threads.note(context.request.path_params["note"])
    if note.kind != "stand_in":
        raise not_found()
    if message and not context.form:
        return context.redirect(thread_url(context, subject))
    context.shown_run, context.shown_case = subject
    return _render(context, editor.view, subject, note.id, refusal)


def save(context: RequestContext, editor: EditorActs) -> Response:
    subject, note, _ = editor.view.threads.note(context.request.path_params["note"])
    if note.kind != "stand_in":
        raise not_found()
    original, seen = editor.view.threads.original(subject), context.field("edition")
    try:
        if context.field("act") == "discard":
            editor.discard_stand_in(note.id, seen=seen)
            return context.redirect(thread_url(context, subject, "discarded"))
        text = typed_stand_in(original, original.variables_with(note.text), typed_draft(context))
        if text_digest(text) != seen:
            editor.rewrite_stand_in(note.id, text, seen=seen)
    except Refusal as refusal:
        return page(context, editor, refusal)
    return _go_on(context, editor, note.id)


def _go_on(context: RequestContext, editor: EditorActs, note_id: str) -> Response:
    """It is saved by now, whatever else was asked for."""
    if context.field("act") == "try":
        with suppress(Conflict):  # the page says why
            editor.try_stand_in(note_id)
    route = "release" if context.field("act") == "preview" else "stand_in"
    return context.redirect(context.url_for(route, note=note_id))


def _render(
    context: RequestContext, suite: NamedView, subject: Subject, note_id: str | None, refusal: Refusal | None
) -> Response:
    original, note = suite.threads.original(subject), suite.threads.note(note_id)[1] if note_id else None
    variables = original.variables_with(note.text) if note else original.variables
    case = to_case(note.text, note.id, subject.case) if note else drafts.blank_case("", ())
    return context.render(
        "stand_in",
        status_of(refusal) if refusal else 200,
        suite=suite,
        subject=subject,
        original=original,
        token=suite.tokens("case", [original.case.id])[original.case.id],
        real=to_stand_in(original.case),
        troubles=list(troubles(original.result).values()),
        note=note,
        edition=text_digest(note.text) if note else "",
        overtaken=bool(note and context.form and context.field("edition") != text_digest(note.text)),
        variables={name: drafts.variable_field(name) for name in variables},
        draft={**drafts.draft_of(case, variables), **typed_draft(context)},
        untriable=suite.threads.why_untriable(original),
        worker_alive=suite.requests().worker_alive,
        refusal=refusal,
    )
