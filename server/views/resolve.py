"""What is the software house talking about?"""

from starlette.responses import Response

from digline.core.phrases import say
from digline.core.refusals import Refusal, unless_refused
from digline.host.access.named_view import NamedView
from digline.inputs.text_files import decode
from digline.report.language import language
from digline.report.pages.resolved_text import ResolvedText, unnamed
from digline.server.errors import status_of
from digline.server.forms import uploaded
from digline.server.request_context import RequestContext, attachment


def form(context: RequestContext, suite: NamedView) -> Response:
    return context.render("resolve", suite=suite, resolved=None, refusal=None)


def submit(context: RequestContext, suite: NamedView) -> Response:
    try:
        if not (text := decode(uploaded(context.form, "file")).text or context.field("text")).strip():
            raise Refusal(say("There is nothing to read."), say("Paste some text, or choose a file."))
        resolution = suite.resolve(text)
    except Refusal as refusal:
        return context.render("resolve", status_of(refusal), suite=suite, resolved=None, refusal=refusal)
    if context.field("download"):
        words = language(context.locale)
        written = resolution.written(lambda piece: words(unnamed(piece)))
        return attachment(written, "text/plain", f"{suite.name}.{'json' if resolution.is_json else 'txt'}")
    resolved = ResolvedText(resolution, text)
    run_key = unless_refused(lambda: suite.key_of(named), []) if (named := resolved.run_key) else None
    return context.render("resolve", suite=suite, resolved=resolved, run_key=run_key, refusal=None)
