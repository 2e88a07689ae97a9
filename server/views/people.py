"""Who has access?"""

from starlette.responses import Response

from digline.core.phrases import say
from digline.core.refusals import NotFound, Refusal
from digline.core.roles import role_named
from digline.host.access.tenant_acts import PeopleActs
from digline.host.accounts.api_tokens import MOST_DAYS
from digline.host.clock import timestamp
from digline.report.language import language
from digline.report.wording.activity_wording import validity
from digline.server.errors import status_of
from digline.server.request_context import RequestContext


def page(
    context: RequestContext, people: PeopleActs, refusal: Refusal | None = None, secret: str = ""
) -> Response:
    now, words = timestamp(), language(context.locale)
    return context.render(
        "people",
        status_of(refusal) if refusal else 200,
        tenant=people.tenant,
        members=people.members(),
        tokens=[(token, validity(token.expires_at, now, words)) for token in people.tokens()],
        refusal=refusal,
        secret=secret,
        saved=bool(context.query("saved")) and not (refusal or secret),
    )


def submit(context: RequestContext, people: PeopleActs) -> Response:
    try:
        if context.field("change") == "issue_token":  # its secret goes in no URL, so there is no redirect
            return page(
                context, people, secret=people.issue_token(context.field("label")[:100], _days(context))
            )
        _change(context, people)
    except NotFound:
        return page(
            context, people, Refusal(say("That was removed already."), say("This is the present list."))
        )
    except Refusal as refusal:
        return page(context, people, refusal)
    return context.redirect(context.url_for("people", saved=1))


def _change(context: RequestContext, people: PeopleActs) -> None:
    name, password = context.field("name").strip(), context.field("password")
    match context.field("change"):
        case "add":
            people.add(name, password, role_named(context.field("role")))
        case "role":
            people.change_role(name, role_named(context.field("role")))
        case "password":
            people.set_password(name, password)
        case "end_sessions":
            people.end_sessions(name)
        case "remove":
            people.remove(name)
        case "revoke_token":
            people.revoke_token(context.field("token"))
        case _:
            raise Refusal(say("The form did not arrive whole."), say("Send it again."))


def _days(context: RequestContext) -> int | None:
    if not (days := context.field("days").strip()):
        return None
    if not (days.isdecimal() and len(days) < 5 and 1 <= int(days) <= MOST_DAYS):
        raise Refusal(say("A token lasts from 1 to {most} days.", most=MOST_DAYS))
    return int(days)
