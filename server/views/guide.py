"""What do these words mean?"""

from starlette.responses import Response

from digline.server.request_context import RequestContext


def page(context: RequestContext) -> Response:
    return context.render("guide")
