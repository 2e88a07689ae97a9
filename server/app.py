"""The application."""

from importlib.resources import files

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.routing import Mount
from starlette.staticfiles import StaticFiles

from digline.server.errors import on_http_error
from digline.server.middleware import SecurityMiddleware
from digline.server.routes import ROUTES
from digline.server.settings import Settings
from digline.store.cache.subprocesses import use_subprocesses


def create_app(settings: Settings) -> Starlette:
    use_subprocesses()
    static = Mount("/static", StaticFiles(directory=str(files("digline") / "static")), name="static")
    app = Starlette(
        routes=[*ROUTES, static],
        middleware=[Middleware(SecurityMiddleware, settings=settings)],
        exception_handlers={HTTPException: on_http_error},
    )
    app.router.redirect_slashes = False  # its redirect is absolute, and behind a proxy would be wrong
    app.state.settings = settings
    app.state.routes = {route.name: route for route in ROUTES} | {"static": static}
    return app
