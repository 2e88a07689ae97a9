"""Who has access?"""

from starlette.responses import Response

from digline.core.phrases import say
from digline.core.refusals import NotFound, Refusal
from digline.host.access.tenant_acts import Staff, TenantAccess, role_named
from digline.host.accounts.api_tokens import MOST_DAYS
from digline.host.clock import timestamp
from digline.report.language import language
from digline.report.wording.activity_wording import validity
from digline.server.errors import status_of
from digline.server.request_context import RequestContext, tenant_path


def page(
    context: RequestContext, tenant: TenantAccess, refusal: Refusal | None = None, secret: str = ""
) -> Response:
    staff, now, words = _staff(context, tenant), timestamp(), language(context.locale)
    return context.render(
        "people",
        status_of(refusal) if refusal else 200,
        tenant=tenant,
        members=staff.members(),
        tokens=[(token, validity(token.expires_at, now, words)) for token in staff.tokens()],
        refusal=refusal,
        secret=secret,
        saved=bool(context.query("saved")) and not (refusal or secret),
    )


def submit(context: RequestContext, tenant: TenantAccess) -> Response:
    staff = _staff(context, tenant)
    try:
        if context.field("change") == "issue_token":  # its secret goes in no URL, so there is no redirect
            return page(
                context, tenant, secret=staff.issue_token(context.field("label")[:100], _days(context))
            )
        _change(context, staff)
    except NotFound:
        return page(
            context, tenant, Refusal(say("That was removed already."), say("This is the present list."))
        )
    except Refusal as refusal:
        return page(context, tenant, refusal)
    return context.redirect(tenant_path(tenant.name, "people") + "?saved=1")


def _change(context: RequestContext, staff: Staff) -> None:
    name, password = context.field("name").strip(), context.field("password")
    match context.field("change"):
        case "add":
            staff.add(name, password, role_named(context.field("role")))
        case "role":
            staff.change_role(name, role_named(context.field("role")))
        case "password":
            staff.set_password(name, password)
        case "end_sessions":
            staff.end_sessions(name)
        case "remove":
            staff.remove(name)
        case "revoke_token":
            staff.revoke_token(context.field("token"))
        case _:
            raise Refusal(say("The form did not arrive whole."), say("Send it again."))


def _days(context: RequestContext) -> int | None:
    if not (days := context.field("days").strip()):
        return None
    if not (days.isdecimal() and len(days) < 5 and 1 <= int(days) <= MOST_DAYS):
        raise Refusal(say("A token lasts from 1 to {most} days.", most=MOST_DAYS))
    return int(days)


def _staff(context: RequestContext, tenant: TenantAccess) -> Staff:
    context.require_stored_account()
    return tenant.staff()
