"""Who are you?"""

import re
import secrets
from urllib.parse import parse_qsl, urlencode

from starlette.responses import PlainTextResponse, RedirectResponse, Response

from digline.core.phrases import say
from digline.core.refusals import Forbidden, Refusal
from digline.host.access.suite_view import not_found
from digline.host.accounts.sso_accounts import federated_account
from digline.host.accounts.throttle import Throttled
from digline.server.errors import status_of
from digline.server.request_context import RequestContext

_UNDER_WAY, _UNDER_WAY_SECONDS = "digline_sso", 600


def health(context: RequestContext) -> Response:
    return PlainTextResponse("ok")


def form(context: RequestContext) -> Response:
    if context.account:
        return context.redirect(_own_page(context.query("next")))
    return _form(context)


def submit(context: RequestContext) -> Response:
    try:
        session = context.settings.sessions.sign_in(
            context.field("username"), context.field("password"), _address(context)
        )
    except Forbidden as refusal:
        return _form(context, refusal, 429 if isinstance(refusal, Throttled) else 401)
    return _begin_session(context, session, context.query("next"))


def by_link(context: RequestContext) -> Response:
    if (operator := context.settings.operator) is None:
        raise not_found()
    return context.redirect("/", session=operator.sign_in(context.request.path_params["ticket"]))


def to_provider(context: RequestContext) -> Response:
    if (provider := context.settings.provider) is None:
        raise not_found()
    kept = provider.begin(provider.redirect or _callback(context))
    response = RedirectResponse(kept.pop("url"), 303)
    # In a cookie, which binds the answer to the browser that asked.
    kept["next"] = _own_page(context.query("next"))
    context.set_cookie(response, _UNDER_WAY, urlencode(kept), _UNDER_WAY_SECONDS)
    return response


def from_provider(context: RequestContext) -> Response:
    if (provider := context.settings.provider) is None:
        raise not_found()
    kept = dict(parse_qsl(context.request.cookies.get(_UNDER_WAY, "")))
    whole = kept.keys() >= {"state", "nonce", "code_verifier", "next"} and context.query("code")
    if not (whole and secrets.compare_digest(kept["state"].encode(), context.query("state").encode())):
        raise Forbidden(say("This sign-in was cancelled, or took too long."), say("Try again."))
    claims = provider.finish(provider.redirect or _callback(context), context.query("code"), kept)
    account = federated_account(context.settings.store, claims, provider.roles(claims))
    response = _begin_session(
        context, context.settings.sessions.let_in(account, _address(context)), kept["next"]
    )
    context.set_cookie(response, _UNDER_WAY, "", 0)
    return response


def confirm_leaving(context: RequestContext) -> Response:
    return context.render("logout")


def leave(context: RequestContext) -> Response:
    assert context.account is not None
    if context.settings.operator:
        context.settings.accounts.close_session(context.session)
    else:
        context.settings.sessions.sign_out(context.account, context.session)
    return context.redirect("/login", session="")


def password_form(context: RequestContext, refusal: Refusal | None = None) -> Response:
    if context.settings.operator or not (context.account and context.account.has_password):
        raise not_found()
    status = status_of(refusal) if refusal else 200
    return context.render(
        "password", status, refusal=refusal, changed=bool(context.query("changed")) and not refusal
    )


def change_password(context: RequestContext) -> Response:
    assert context.account is not None
    try:
        if context.field("new") != context.field("again"):
            raise Refusal(say("The two new passwords differ."), say("Type the same one twice."))
        sessions = context.settings.sessions
        session = sessions.change_password(
            context.account, context.field("present"), context.field("new"), _address(context)
        )
    except Refusal as refusal:
        return password_form(context, refusal)
    return context.redirect("/password?changed=1", session=session)


def _form(context: RequestContext, refusal: Refusal | None = None, status: int = 200) -> Response:
    sso = context.settings.provider and context.url(
        f"/sso?{urlencode({'next': _own_page(context.query('next'))})}"
    )
    return context.render("login", status, refusal=refusal, sso=sso)


def _begin_session(context: RequestContext, session: str, asked: str) -> Response:
    context.settings.accounts.close_session(context.session)
    return context.redirect(_own_page(asked), session=session)


def _callback(context: RequestContext) -> str:
    scheme = "https" if context.settings.secure else "http"
    return f"{scheme}://{context.request.headers['host']}{context.url('/sso/callback')}"


def _address(context: RequestContext) -> str:
    return context.request.client.host if context.request.client else ""


def _own_page(asked: str) -> str:
    """The page that was asked for, if it is one of ours. A browser reads `//x` and `/\\x` as another host."""
    return asked if re.fullmatch(r"/(?!/)[!-\[\]-~]*", asked) else "/"
