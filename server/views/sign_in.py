"""Who are you?"""

import secrets
from urllib.parse import parse_qsl, urlencode

from starlette.responses import RedirectResponse, Response

from digline.core.phrases import say
from digline.core.refusals import Forbidden, Refusal
from digline.host.access.suite_view import not_found
from digline.host.accounts.sso_accounts import federated_account
from digline.host.accounts.throttle import Throttled
from digline.server.errors import status_of
from digline.server.request_context import RequestContext, own_page
from digline.server.rights import OwnAccount
from digline.server.settings import Settings

_UNDER_WAY, _UNDER_WAY_SECONDS = "digline_sso", 600


def form(context: RequestContext, settings: Settings) -> Response:
    if context.account:
        return context.redirect(context.url(own_page(context.query("next"))))
    return _form(context, settings)


def submit(context: RequestContext, settings: Settings) -> Response:
    try:
        session = settings.sessions.sign_in(
            context.field("username"), context.field("password"), _address(context)
        )
    except Forbidden as refusal:
        return _form(context, settings, refusal, 429 if isinstance(refusal, Throttled) else 401)
    return _begin_session(context, settings, session, context.query("next"))


def by_link(context: RequestContext, settings: Settings) -> Response:
    if (operator := settings.operator) is None:
        raise not_found()
    return context.redirect(
        context.url_for("overview"), session=operator.sign_in(context.request.path_params["ticket"])
    )


def to_provider(context: RequestContext, settings: Settings) -> Response:
    if (provider := settings.provider) is None:
        raise not_found()
    kept = provider.begin(provider.redirect or _callback(context, settings))
    response = RedirectResponse(kept.pop("url"), 303)
    # In a cookie, which binds the answer to the browser that asked.
    kept["next"] = own_page(context.query("next"))
    context.set_cookie(response, _UNDER_WAY, urlencode(kept), _UNDER_WAY_SECONDS)
    return response


def from_provider(context: RequestContext, settings: Settings) -> Response:
    if (provider := settings.provider) is None:
        raise not_found()
    kept = dict(parse_qsl(context.request.cookies.get(_UNDER_WAY, "")))
    whole = kept.keys() >= {"state", "nonce", "code_verifier", "next"}
    ours = whole and secrets.compare_digest(kept["state"].encode(), context.query("state").encode())
    if ours and context.query("error"):  # only then, or any link could put its words on our page
        raise provider.refusal(context.query("error"), context.query("error_description"))
    if not ours and context.account:  # someone went back to the provider's page after signing in
        return context.redirect(context.url_for("overview"))
    if not (ours and context.query("code")):
        raise Forbidden(say("This sign-in was cancelled, or took too long."), say("Try again."))
    claims, roles = provider.finish(
        provider.redirect or _callback(context, settings), context.query("code"), kept
    )
    account = federated_account(settings.store, claims, roles)
    response = _begin_session(
        context, settings, settings.sessions.begin(account, _address(context)), kept["next"]
    )
    context.set_cookie(response, _UNDER_WAY, "", 0)
    return response


def confirm_leaving(context: RequestContext, own: OwnAccount) -> Response:
    return context.render("logout")


def leave(context: RequestContext, own: OwnAccount) -> Response:
    if context.is_operator:
        own.sessions.accounts.close_session(context.session)
    else:
        own.sessions.sign_out(own.account, context.session)
    return context.redirect(context.url_for("login"), session="")


def password_form(context: RequestContext, own: OwnAccount, refusal: Refusal | None = None) -> Response:
    if context.is_operator or not own.account.has_password:
        raise not_found()
    status = status_of(refusal) if refusal else 200
    return context.render(
        "password", status, refusal=refusal, changed=bool(context.query("changed")) and not refusal
    )


def change_password(context: RequestContext, own: OwnAccount) -> Response:
    try:
        if context.field("new") != context.field("again"):
            raise Refusal(say("The two new passwords differ."), say("Type the same one twice."))
        session = own.sessions.change_password(
            own.account, context.field("present"), context.field("new"), _address(context)
        )
    except Refusal as refusal:
        return password_form(context, own, refusal)
    asked = context.query("next") and context.url(own_page(context.query("next")))
    return context.redirect(asked or context.url_for("password", changed=1), session=session)


def _form(
    context: RequestContext, settings: Settings, refusal: Refusal | None = None, status: int = 200
) -> Response:
    sso = settings.provider and context.url_for("sso", next=own_page(context.query("next")))
    return context.render("login", status, refusal=refusal, sso=sso)


def _begin_session(context: RequestContext, settings: Settings, session: str, asked: str) -> Response:
    settings.accounts.close_session(context.session)
    return context.redirect(context.url(own_page(asked)), session=session)


def _callback(context: RequestContext, settings: Settings) -> str:
    scheme = "https" if settings.secure else "http"
    return f"{scheme}://{context.request.headers['host']}{context.url_for('sso_callback')}"


def _address(context: RequestContext) -> str:
    return context.request.client.host if context.request.client else ""
