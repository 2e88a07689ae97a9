"""The application: every address, its view, and who may open it."""

from importlib.resources import files

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.routing import Mount
from starlette.staticfiles import StaticFiles

from digline.server.errors import on_http_error
from digline.server.middleware import Perimeter
from digline.server.routing import ANY_ROLE, OWNER, PUBLIC, SIGNED_IN, Address
from digline.server.settings import Settings
from digline.server.views import promote, reference, run, sign_in, suites

SUITE = "/tenants/{tenant}/suites/{suite}"

ADDRESSES = [
    Address("GET", "/healthz", sign_in.health, PUBLIC),
    Address("GET", "/login", sign_in.form, PUBLIC),
    Address("POST", "/login", sign_in.submit, PUBLIC),
    Address("GET", "/login/{ticket}", sign_in.by_link, PUBLIC),
    Address("GET", "/logout", sign_in.confirm_leaving, SIGNED_IN),
    Address("POST", "/logout", sign_in.leave, SIGNED_IN),
    Address("GET", "/", suites.overview, SIGNED_IN),
    Address("GET", SUITE, suites.history, ANY_ROLE),
    Address("GET", SUITE + "/runs/{key}", run.report, ANY_ROLE),
    Address("GET", SUITE + "/runs/{key}/report.html", run.download, ANY_ROLE),
    Address("GET", SUITE + "/runs/{key}/promote", promote.form, OWNER),
    Address("POST", SUITE + "/runs/{key}/promote", promote.submit, OWNER),
    Address("GET", SUITE + "/runs/{key}/receipt", promote.receipt, OWNER),
    Address("GET", SUITE + "/reference", reference.page, ANY_ROLE),
    Address("GET", SUITE + "/reference/baseline.json", reference.download, ANY_ROLE),
]


def create_app(settings: Settings) -> Starlette:
    static = Mount("/static", StaticFiles(directory=str(files("digline") / "static")))
    app = Starlette(
        routes=[*(address.route() for address in ADDRESSES), static],
        middleware=[Middleware(Perimeter, settings=settings)],
        exception_handlers={HTTPException: on_http_error},
    )
    app.router.redirect_slashes = False  # its redirect is absolute, and behind a proxy would be wrong
    app.state.settings = settings
    return app
