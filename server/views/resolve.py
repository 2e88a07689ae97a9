"""What is the software house talking about?"""

from starlette.datastructures import FormData
from starlette.responses import Response

from digline.core.ceilings import MEGABYTE
from digline.core.phrases import say
from digline.core.refusals import Refusal, unless_refused
from digline.host.access.named_view import NamedView
from digline.inputs.text_files import decode
from digline.report.language import language
from digline.report.pages.resolved_text import ResolvedText, unnamed
from digline.server.errors import status_of
from digline.server.forms import uploaded
from digline.server.kept_forms import keep_form, kept_form
from digline.server.request_context import RequestContext, attachment

_LONGEST_KEPT = 16 * MEGABYTE


def form(context: RequestContext, suite: NamedView) -> Response:
    if not (secret := context.query("reading")):
        return _page(context, suite)
    context.form = kept_form(context.request.url.path, secret)
    if not context.form:
        return _page(context, suite, Refusal(say("That text is no longer kept."), say("Send it again.")))
    return _read(context, suite, context.field("file") or context.field("text"), context.query("download"))


def submit(context: RequestContext, suite: NamedView) -> Response:
    try:
        if (data := uploaded(context.form, "file")).startswith(b"PK\x03\x04"):
            raise Refusal(
                say("A workbook or an archive cannot be read here."),
                say("Paste its text, or save it as CSV."),
            )
        in_file = decode(data).text
    except Refusal as refusal:
        return _page(context, suite, refusal)
    text = in_file or context.field("text")
    if (
        context.is_from_own_page
        and len(text) <= _LONGEST_KEPT
        and text.strip()
        and not context.field("download")
    ):
        # A browser can come back to an address, and not to the reply to a form.
        kept = FormData({"text": context.field("text"), "file": in_file})
        return context.redirect(context.url_for("resolve", reading=keep_form(context.request.url.path, kept)))
    return _read(context, suite, text, context.field("download"))


def _read(context: RequestContext, suite: NamedView, text: str, download: str) -> Response:
    try:
        if not text.strip():
            raise Refusal(say("There is nothing to read."), say("Paste some text, or choose a file."))
        resolution = suite.resolve(text)
    except Refusal as refusal:
        return _page(context, suite, refusal)
    if download:
        words = language(context.locale)
        written = resolution.written(lambda piece: words(unnamed(piece)))
        return attachment(written, "text/plain", f"{suite.name}.{'json' if resolution.is_json else 'txt'}")
    resolved = ResolvedText(resolution, text)
    run_key = unless_refused(lambda: suite.key_of(named), []) if (named := resolved.run_key) else None
    return context.render("resolve", suite=suite, resolved=resolved, run_key=run_key, refusal=None)


def _page(context: RequestContext, suite: NamedView, refusal: Refusal | None = None) -> Response:
    return context.render(
        "resolve", status_of(refusal) if refusal else 200, suite=suite, resolved=None, refusal=refusal
    )
