"""Who has access?"""

import secrets
from contextlib import suppress

from starlette.responses import Response

from digline.core.phrases import Phrase, say, say_n
from digline.core.refusals import NotFound, Refusal
from digline.core.roles import Role, role_named
from digline.host.access.tenant_acts import PeopleActs
from digline.host.accounts.api_tokens import MOST_DAYS
from digline.report.language import language
from digline.report.wording import activity_wording
from digline.server.errors import status_of
from digline.server.request_context import RequestContext, whole_number

# By the change that was made. They name nobody, since the address that leads to them holds no name.
_DONE = {
    "add": say("The person is added. At the first sign-in they must choose their own password."),
    "add_with_consent": say("The person is added, and keeps their password."),
    "password": say("The password is set. With it they can sign in at once, and must then choose their own."),
    "remove": say("The person's access is removed."),
    "revoke_token": say("The API token is revoked."),
}


def page(context: RequestContext, people: PeopleActs) -> Response:
    """A removal that waited for a new sign-in is asked about again."""
    if context.field("change").removeprefix("ask_") in ("remove", "revoke_token"):
        with suppress(Refusal):
            return _confirmation(context, people)
    return _list(context, people)


def _list(
    context: RequestContext, people: PeopleActs, refusal: Refusal | None = None, secret: str = ""
) -> Response:
    return _render(
        context,
        people,
        "people",
        status_of(refusal) if refusal else 200,
        members=people.members(),
        tokens=people.tokens(),
        refusal=refusal,
        secret=secret,
        done=[] if refusal or secret else _done(context),
        form_key=secrets.token_urlsafe(16),
    )


def submit(context: RequestContext, people: PeopleActs) -> Response:
    try:
        return _answer(context, people)
    except NotFound:
        return _list(
            context, people, Refusal(say("That was removed already."), say("This is the present list."))
        )
    except Refusal as refusal:
        return _list(context, people, refusal)


def _answer(context: RequestContext, people: PeopleActs) -> Response:
    change, name = context.field("change"), context.field("name").strip()
    match change:
        case "ask_remove" | "ask_revoke_token":
            return _confirmation(context, people)
        case "issue_token":  # its secret goes in no URL, so there is no redirect
            secret = people.issue_token(
                context.field("label")[:100],
                _days(context),
                context.field("form_key"),
                may_request=bool(context.field("may_request")),
            )
            return _list(context, people, secret=secret)
        case "remove":
            revoked = people.remove(name, set(map(str, context.form.getlist("revoke"))))
            return context.redirect(context.url_for("people", saved=change, revoked=revoked or None))
    _change(context, people, change, name)
    return context.redirect(context.url_for("people", saved=change))


def _confirmation(context: RequestContext, people: PeopleActs) -> Response:
    if context.field("change").endswith("remove"):
        name = context.field("name").strip()
        comes_back = any(each.name == name and not each.has_password for each in people.members())
        tokens = people.tokens_made_by(name)
        return _render(context, people, "remove_access", person=name, tokens=tokens, comes_back=comes_back)
    return _render(
        context, people, "remove_access", person=None, tokens=[people.token(context.field("token"))]
    )


def _change(context: RequestContext, people: PeopleActs, change: str, name: str) -> None:
    match change:
        case "add":
            people.add(name, context.field("password"), _role(context))
        case "add_with_consent":
            people.add_with_consent(name, context.field("code"), _role(context))
        case "role":
            people.change_role(name, _role(context))
        case "password":
            people.set_password(name, context.field("password"))
        case "end_sessions":
            people.end_sessions(name)
        case "revoke_token":
            people.revoke_token(context.field("token"))
        case _:
            raise Refusal(say("The form did not arrive whole."), say("Send it again."))


def _render(
    context: RequestContext, people: PeopleActs, template: str, status: int = 200, **values: object
) -> Response:
    words = language(context.locale)
    return context.render(
        template, status, tenant=people.tenant, wording=activity_wording, words=words, **values
    )


def _done(context: RequestContext) -> list[Phrase]:
    if not (change := context.query("saved")):
        return []
    done = [_DONE.get(change, say("The change is made, and applies at once."))]
    if (revoked := whole_number(context.query("revoked"))) is not None:
        done.append(say_n("{n} API token is revoked.", "{n} API tokens are revoked.", revoked))
    return done


def _role(context: RequestContext) -> Role:
    try:
        return role_named(context.field("role"))
    except Refusal:  # it lists the roles as a command spells them
        raise Refusal(say("No role was chosen."), say("Choose one from the list.")) from None


def _days(context: RequestContext) -> int | None:
    if not (days := context.field("days").strip()):
        return None
    if not (days.isdecimal() and len(days) < 5 and 1 <= int(days) <= MOST_DAYS):
        raise Refusal(say("A token lasts from 1 to {most} days.", most=MOST_DAYS))
    return int(days)
