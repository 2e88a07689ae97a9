"""What exactly would the house get, and may it?"""

from starlette.responses import Response

from digline.core.gate.opaque_ids import opaque_id
from digline.core.perimeter.mentions import text_digest
from digline.core.refusals import Refusal
from digline.core.threads import require_message
from digline.host.access.owner_acts import OwnerActs
from digline.host.access.suite_view import not_found
from digline.server.errors import status_of
from digline.server.request_context import RequestContext
from digline.server.views.thread_pages import thread_url


def page(context: RequestContext, owner: OwnerActs, refusal: Refusal | None = None) -> Response:
    subject, note, message = owner.view.threads.note(note_id := context.request.path_params["note"])
    if note.kind == "comment":
        raise not_found()
    context.shown_run, context.shown_case = subject
    keep = context.fields("keep") if context.form else context.query("keep").split(".")
    preview = None if message else owner.preview_release(note_id, keep)
    return context.render(
        "release",
        status_of(refusal) if refusal else 200,
        suite=owner.view,
        thread=owner.view.threads.about(subject),
        note=note,
        message=message,
        edition=text_digest(note.text),
        preview=preview,
        # A tick is for the passage that it stood beside, and after a new sign-in it is given again.
        ticks=context.fields("tick") if refusal and preview and preview.seal == context.field("seal") else [],
        run_id=opaque_id(subject.run) if owner.view.house_sees != "tokens" else subject.run,
        refusal=refusal,
    )


def submit(context: RequestContext, owner: OwnerActs) -> Response:
    subject, note, _ = owner.view.threads.note(context.request.path_params["note"])
    if note.kind == "comment":
        raise not_found()
    act, keep, seen = context.field("act"), context.fields("keep"), context.field("edition")
    try:
        if act == "withdraw":
            owner.withdraw(note.id)
        elif act == "discard":
            owner.discard(note.id, seen=seen)
            return context.redirect(thread_url(context, subject, "discarded"))
        else:
            if note.kind == "reply" and _was_retyped(context):
                owner.rewrite_reply(note.id, context.field("text"), seen=seen)
            if act == "release":
                owner.release(note.id, seal=context.field("seal"), keep=keep, ticks=context.fields("tick"))
            elif act != "leave":
                return context.redirect(context.url_for("release", note=note.id, keep=".".join(keep) or None))
    except Refusal as refusal:
        return page(context, owner, refusal)
    return context.redirect(f"{thread_url(context, subject)}#latest")


def _was_retyped(context: RequestContext) -> bool:
    """A box that was left alone follows the draft, which someone else may have changed."""
    return text_digest(require_message(context.field("text"))) != context.field("edition")
