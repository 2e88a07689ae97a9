"""A double click sends a form twice, and the browser shows only the second reply."""

import hashlib
import threading
from collections.abc import Callable

from cachetools import TTLCache, cached
from starlette.responses import Response

from digline.server.request_context import RequestContext

_SECONDS = 2  # from the first reply


def _sameness(context: RequestContext, answer: object) -> bytes:
    sent = (context.session, context.here, context.form.multi_items())
    return hashlib.sha256(ascii(sent).encode()).digest()


@cached(TTLCache(100, _SECONDS), key=_sameness, condition=threading.Condition())
def answered_once(context: RequestContext, answer: Callable[[], Response]) -> Response:
    """The same form from the same sign-in waits for the first one's reply, and is given that."""
    return answer()
