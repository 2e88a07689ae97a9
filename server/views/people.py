"""Who has access?"""

from starlette.responses import Response

from digline.core.refusals import NotFound, Refusal
from digline.core.wording import say
from digline.host.accounts.tokens import MOST_DAYS
from digline.host.clock import timestamp
from digline.host.serving.tenant_access import Staff, TenantAccess, role_named
from digline.report.language import language
from digline.report.wording.activity_wording import validity
from digline.server.errors import status_of
from digline.server.visit import Visit, tenant_path


def page(visit: Visit, tenant: TenantAccess, refusal: Refusal | None = None, secret: str = "") -> Response:
    staff, now, words = _staff(visit, tenant), timestamp(), language(visit.locale)
    return visit.render(
        "people",
        status_of(refusal) if refusal else 200,
        tenant=tenant,
        members=staff.members(),
        tokens=[(token, validity(token.expires_at, now, words)) for token in staff.tokens()],
        refusal=refusal,
        secret=secret,
        saved=bool(visit.query("saved")) and not (refusal or secret),
    )


def submit(visit: Visit, tenant: TenantAccess) -> Response:
    staff = _staff(visit, tenant)
    try:
        if visit.field("change") == "issue_token":  # its secret goes in no URL, so there is no redirect
            return page(visit, tenant, secret=staff.issue_token(visit.field("label")[:100], _days(visit)))
        _change(visit, staff)
    except NotFound:
        return page(
            visit, tenant, Refusal(say("That was removed already."), say("This is the present list."))
        )
    except Refusal as refusal:
        return page(visit, tenant, refusal)
    return visit.redirect(tenant_path(tenant.name, "people") + "?saved=1")


def _change(visit: Visit, staff: Staff) -> None:
    name, password = visit.field("name").strip(), visit.field("password")
    match visit.field("change"):
        case "add":
            staff.add(name, password, role_named(visit.field("role")))
        case "role":
            staff.change_role(name, role_named(visit.field("role")))
        case "password":
            staff.set_password(name, password)
        case "end_sessions":
            staff.end_sessions(name)
        case "remove":
            staff.remove(name)
        case "revoke_token":
            staff.revoke_token(visit.field("token"))
        case _:
            raise Refusal(say("The form did not arrive whole."), say("Send it again."))


def _days(visit: Visit) -> int | None:
    if not (days := visit.field("days").strip()):
        return None
    if not (days.isdecimal() and len(days) < 5 and 1 <= int(days) <= MOST_DAYS):
        raise Refusal(say("A token lasts from 1 to {most} days.", most=MOST_DAYS))
    return int(days)


def _staff(visit: Visit, tenant: TenantAccess) -> Staff:
    visit.require_stored_account()
    return tenant.staff()
