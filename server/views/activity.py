"""Who did what?"""

from starlette.responses import Response

from digline.core.events import EVENTS
from digline.host.access.tenant_acts import ActivityView
from digline.report.wording import activity_wording
from digline.server.request_context import PAGE_SIZE, RequestContext


def page(context: RequestContext, log: ActivityView) -> Response:
    topic = context.query("show") if context.query("show") in activity_wording.TOPIC_WORDS else "all"
    kinds = [kind for kind in EVENTS.values() if topic in kind.topics]
    total = log.count(kinds)
    entries = log.entries(kinds, (context.page_number("page", total) - 1) * PAGE_SIZE, PAGE_SIZE)
    return context.render(
        "activity",
        tenant=log.tenant,
        topic=topic,
        page=context.page_of("page", entries, total),
        wording=activity_wording,
        chain=log.check_chain()
        if context.query("verify")
        else None,  # it reads every entry, so it is asked for
    )
