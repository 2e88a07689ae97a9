"""The page to which each notification leads."""

from contextlib import AbstractContextManager, nullcontext
from urllib.parse import quote

from digline.core.notices import Notice, NoticeKind
from digline.host.notifications.notifier import Notifier
from digline.server.routes import ROUTES
from digline.server.settings import Settings

_ROUTES: dict[NoticeKind, str] = {
    "bad_run": "run",
    "good_again": "run",
    "attempt_failed": "suite",
    "request": "request",
    "question": "thread",
    "reply": "thread",
    "stand_in": "thread",
    "baseline": "reference",
    "test": "suite",
}


def notifying(settings: Settings) -> AbstractContextManager[None]:
    """Around serving."""
    if (destinations := settings.destinations) is None:
        return nullcontext()
    # The public address may have the sub-path in it already.
    prefix = "" if destinations.public_url.endswith(settings.prefix) else settings.prefix
    return Notifier(settings.store, destinations, lambda notice: prefix + _path_of(notice)).running()


def _path_of(notice: Notice) -> str:
    route = next(each for each in ROUTES if each.name == _ROUTES[notice.kind])
    values = {"tenant": notice.tenant, "suite": notice.suite, "key": notice.run, "request": notice.request}
    path = route.url_path_for(route.name, **{name: quote(values[name]) for name in route.param_convertors})
    return f"{path}?case={notice.case}" if notice.case else str(path)
