"""Who are you?"""

import re
import secrets
from urllib.parse import parse_qsl, urlencode

from starlette.responses import PlainTextResponse, RedirectResponse, Response

from digline.core.refusals import Forbidden, Refusal
from digline.core.wording import say
from digline.host.accounts.federated import federated_account
from digline.host.accounts.throttle import Throttled
from digline.host.serving.access import not_found
from digline.server.errors import status_of
from digline.server.visit import Visit

_UNDER_WAY, _UNDER_WAY_SECONDS = "digline_sso", 600


def health(visit: Visit) -> Response:
    return PlainTextResponse("ok")


def form(visit: Visit) -> Response:
    if visit.account:
        return visit.redirect(_own_page(visit.query("next")))
    return _form(visit)


def submit(visit: Visit) -> Response:
    try:
        session = visit.settings.door.sign_in(
            visit.field("username"), visit.field("password"), _address(visit)
        )
    except Forbidden as refusal:
        return _form(visit, refusal, 429 if isinstance(refusal, Throttled) else 401)
    return _begin_session(visit, session, visit.query("next"))


def by_link(visit: Visit) -> Response:
    if (operator := visit.settings.operator) is None:
        raise not_found()
    return visit.redirect("/", session=operator.sign_in(visit.request.path_params["ticket"]))


def to_provider(visit: Visit) -> Response:
    if (provider := visit.settings.provider) is None:
        raise not_found()
    kept = provider.begin(provider.redirect or _callback(visit))
    response = RedirectResponse(kept.pop("url"), 303)
    # In a cookie, which binds the answer to the browser that asked.
    kept["next"] = _own_page(visit.query("next"))
    visit.set_cookie(response, _UNDER_WAY, urlencode(kept), _UNDER_WAY_SECONDS)
    return response


def from_provider(visit: Visit) -> Response:
    if (provider := visit.settings.provider) is None:
        raise not_found()
    kept = dict(parse_qsl(visit.request.cookies.get(_UNDER_WAY, "")))
    whole = kept.keys() >= {"state", "nonce", "code_verifier", "next"} and visit.query("code")
    if not (whole and secrets.compare_digest(kept["state"].encode(), visit.query("state").encode())):
        raise Forbidden(say("This sign-in was cancelled, or took too long."), say("Try again."))
    claims = provider.finish(provider.redirect or _callback(visit), visit.query("code"), kept)
    account = federated_account(visit.settings.store, claims, provider.roles(claims))
    response = _begin_session(visit, visit.settings.door.let_in(account, _address(visit)), kept["next"])
    visit.set_cookie(response, _UNDER_WAY, "", 0)
    return response


def confirm_leaving(visit: Visit) -> Response:
    return visit.render("logout")


def leave(visit: Visit) -> Response:
    assert visit.account is not None
    if visit.settings.operator:
        visit.settings.accounts.close_session(visit.session)
    else:
        visit.settings.door.sign_out(visit.account, visit.session)
    return visit.redirect("/login", session="")


def password_form(visit: Visit, refusal: Refusal | None = None) -> Response:
    if visit.settings.operator or not (visit.account and visit.account.has_password):
        raise not_found()
    status = status_of(refusal) if refusal else 200
    return visit.render(
        "password", status, refusal=refusal, changed=bool(visit.query("changed")) and not refusal
    )


def change_password(visit: Visit) -> Response:
    assert visit.account is not None
    try:
        if visit.field("new") != visit.field("again"):
            raise Refusal(say("The two new passwords differ."), say("Type the same one twice."))
        door = visit.settings.door
        session = door.change_password(
            visit.account, visit.field("present"), visit.field("new"), _address(visit)
        )
    except Refusal as refusal:
        return password_form(visit, refusal)
    return visit.redirect("/password?changed=1", session=session)


def _form(visit: Visit, refusal: Refusal | None = None, status: int = 200) -> Response:
    sso = visit.settings.provider and visit.url(f"/sso?{urlencode({'next': _own_page(visit.query('next'))})}")
    return visit.render("login", status, refusal=refusal, sso=sso)


def _begin_session(visit: Visit, session: str, asked: str) -> Response:
    visit.settings.accounts.close_session(visit.session)
    return visit.redirect(_own_page(asked), session=session)


def _callback(visit: Visit) -> str:
    scheme = "https" if visit.settings.secure else "http"
    return f"{scheme}://{visit.request.headers['host']}{visit.url('/sso/callback')}"


def _address(visit: Visit) -> str:
    return visit.request.client.host if visit.request.client else ""


def _own_page(asked: str) -> str:
    """The page that was asked for, if it is one of ours. A browser reads `//x` and `/\\x` as another host."""
    return asked if re.fullmatch(r"/(?!/)[!-\[\]-~]*", asked) else "/"
