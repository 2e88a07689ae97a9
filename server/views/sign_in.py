"""Who are you?"""

import re

from starlette.responses import PlainTextResponse, Response

from digline.core.refusals import Forbidden
from digline.host.access import not_found
from digline.host.people import sign_in
from digline.server.visit import Visit


def health(visit: Visit) -> Response:
    return PlainTextResponse("ok")


def form(visit: Visit) -> Response:
    if visit.account:
        return visit.redirect(_destination(visit))
    return visit.render("login", refusal=None)


def submit(visit: Visit) -> Response:
    visit.require_own_form()
    try:
        session = sign_in(visit.settings.accounts, visit.field("username"), visit.field("password"))
    except Forbidden as refusal:
        return visit.render("login", 401, refusal=refusal)
    visit.settings.accounts.close_session(visit.session)
    return visit.redirect(_destination(visit), session=session)


def by_link(visit: Visit) -> Response:
    if (operator := visit.settings.operator) is None:
        raise not_found()
    return visit.redirect("/", session=operator.sign_in(visit.request.path_params["ticket"]))


def confirm_leaving(visit: Visit) -> Response:
    return visit.render("logout")


def leave(visit: Visit) -> Response:
    visit.settings.accounts.close_session(visit.session)
    return visit.redirect("/login", session="")


def _destination(visit: Visit) -> str:
    """The page that was asked for, if it is one of ours. A browser reads `//x` and `/\\x` as another host."""
    asked = visit.query("next")
    return asked if re.fullmatch(r"/(?!/)[!-\[\]-~]*", asked) else "/"
