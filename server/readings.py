"""What a route records in the activity log: what it showed by name, and what it handed over."""

import threading
from typing import Literal, NamedTuple

from cachetools import TTLCache, cached

from digline.core.document.classification import is_token
from digline.core.events import Page, Read, Shown
from digline.host.access.house_acts import HouseActs
from digline.host.access.owner_acts import OwnerActs
from digline.host.access.reader_acts import ReaderActs
from digline.host.access.suite_view import SuiteView
from digline.host.activity import Actor
from digline.server.request_context import RequestContext


class Shows(NamedTuple):
    """`event` is `Read`, `Downloaded` or `Projected`. A page is `Read` only by those who see its names."""

    event: type[Shown]
    page: Page


# "own event" is for a form whose use case records what it does.
Logs = Shows | Literal["nothing", "own event"]


def record_shown(shows: Shows, context: RequestContext, actor: Actor, handed: object) -> None:
    """Before the reply is sent: what cannot be recorded is not shown."""
    suite = handed.view if isinstance(handed, OwnerActs | ReaderActs | HouseActs) else handed
    assert isinstance(suite, SuiteView)
    if shows.event is Read and not suite.sees_names:
        return
    path = context.request.path_params
    run = context.shown_run or (suite.key_of(path["key"]) if "key" in path else "")
    if shows.page is Page.GATE and not run:  # a request that has no verdict yet
        return
    cases = tuple(filter(is_token, [context.shown_case or path.get("token", "")]))
    event = shows.event(suite=suite.name, run=run, page=shows.page, cases=cases)
    (_record_once_a_minute if shows.event is Read else Actor.record)(actor, suite.tenant, event)


# Paging, filtering and searching as one types are all one reading.
_record_once_a_minute = cached(TTLCache(10_000, 60), lock=threading.Lock())(Actor.record)
