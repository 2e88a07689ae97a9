"""Who did what?"""

from starlette.responses import Response

from digline.host.access.tenant_acts import TenantAccess
from digline.report.wording import activity_wording
from digline.report.wording.activity_wording import TOPICS
from digline.server.request_context import PAGE_SIZE, RequestContext


def page(context: RequestContext, tenant: TenantAccess) -> Response:
    log = tenant.activity()
    topic = context.query("show") if context.query("show") in TOPICS else "all"
    actions = TOPICS[topic].actions
    total = log.count(actions)
    entries = log.entries(actions, (context.page_number("page", total) - 1) * PAGE_SIZE, PAGE_SIZE)
    return context.render(
        "activity",
        tenant=tenant,
        topic=topic,
        page=context.page_of("page", entries, total),
        wording=activity_wording,
        audit=log.audit() if context.query("verify") else None,  # it reads every entry, so it is asked for
    )
