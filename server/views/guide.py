"""What do these words mean?"""

from starlette.responses import Response

from digline.server.visit import Visit


def page(visit: Visit) -> Response:
    return visit.render("guide")
