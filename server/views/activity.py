"""Who did what?"""

import json
from functools import partial

from starlette.responses import Response

from digline.core.refusals import Refusal, unless_refused
from digline.host.access.tenant_acts import ActivityView
from digline.host.audit.log_search import LogFilter, as_stored, as_table
from digline.report.language import language
from digline.report.wording import activity_wording
from digline.server.errors import status_of
from digline.server.request_context import RequestContext, attachment

_FILTERS = ("show", "person", "of", "since", "until", "case")  # in the order of `LogFilter`


def page(context: RequestContext, log: ActivityView, of_audit: Refusal | None = None) -> Response:
    asked, faults = _asked(context), list[Refusal]()
    found = unless_refused(lambda: context.fetched("page", partial(log.entries, asked)), faults)
    return context.render(
        "activity",
        status_of(fault) if (fault := of_audit or next(iter(faults), None)) else 200,
        tenant=log.tenant,
        asked=asked,
        along={name: context.query(name) or None for name in _FILTERS},
        case_id=asked.case and found and log.case_id(asked.case),
        people=log.people(),
        suite_names=log.suites(),
        page=found,
        refusal=None if of_audit else fault,
        of_audit=of_audit,
        wording=activity_wording,
        chain=log.check_chain() if context.query("verify") else None,  # it reads every entry
    )


def as_csv(context: RequestContext, log: ActivityView) -> Response:
    table = as_table(log.exported(_asked(context)), language(context.locale))
    return attachment(table, "text/csv", f"{log.tenant}-activity.csv")


def as_json(context: RequestContext, log: ActivityView) -> Response:
    stored = as_stored(each.entry for each in log.exported(_asked(context)))
    return attachment(json.dumps(stored, indent=2), "application/json", f"{log.tenant}-activity.json")


def audit_file(context: RequestContext, log: ActivityView) -> Response:
    names = bool(context.query("names"))
    try:
        data = log.audit_file(
            context.query("since"), context.query("until"), names=names, locale=context.locale
        )
    except Refusal as refusal:
        return page(context, log, refusal)
    return attachment(data, "application/zip", f"{log.tenant}-audit.zip")


def _asked(context: RequestContext) -> LogFilter:
    return LogFilter(*map(context.query, _FILTERS))
