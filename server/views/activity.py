"""Who did what?"""

from starlette.responses import Response

from digline.host.serving.tenant_access import TenantAccess
from digline.report.wording import activity_wording
from digline.report.wording.activity_wording import TOPICS
from digline.server.visit import PAGE_SIZE, Visit


def page(visit: Visit, tenant: TenantAccess) -> Response:
    log = tenant.activity()
    topic = visit.query("show") if visit.query("show") in TOPICS else "all"
    actions = TOPICS[topic].actions
    total = log.count(actions)
    entries = log.entries(actions, (visit.page_number("page", total) - 1) * PAGE_SIZE, PAGE_SIZE)
    return visit.render(
        "activity",
        tenant=tenant,
        topic=topic,
        page=visit.page_of("page", entries, total),
        wording=activity_wording,
        audit=log.audit() if visit.query("verify") else None,  # it reads every entry, so it is asked for
    )
