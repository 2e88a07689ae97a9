"""Is the server alive, and can it do its work?"""

from starlette.responses import PlainTextResponse, Response

from digline.host.upkeep.readiness import why_not_ready
from digline.server.request_context import RequestContext
from digline.server.settings import Settings


def alive(context: RequestContext, settings: Settings) -> Response:
    return PlainTextResponse("ok")


def ready(context: RequestContext, settings: Settings) -> Response:
    fault = why_not_ready(settings.store)
    return PlainTextResponse(fault or "ok", 503 if fault else 200)
