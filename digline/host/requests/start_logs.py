"""Releasing the log of a request that failed before it had a case, but after it had the owner's secrets."""

from digline.clock import timestamp
from digline.core.events import LogReleased
from digline.core.perimeter.mentions import text_digest
from digline.core.phrases import say
from digline.core.refusals import Conflict
from digline.host.activity import Actor
from digline.host.requests.board import read_request
from digline.store.activity_log import ActivityLog
from digline.store.base.files import remove_file
from digline.store.base.layout import StoredSuite
from digline.store.base.locks import suite_lock
from digline.store.requests.logs import RUN_LOGS, SETUP_LOGS, Log, read_log, write_log

LONGEST_RELEASED = 20_000  # the end of a log says why it stopped


def release_log(stored: StoredSuite, actor: Actor, request_id: str, *, seen: str) -> None:
    """`seen` is the digest of the text that the owner read. It joins the log that the house gets."""
    with suite_lock(stored):
        request = read_request(stored, request_id)
        text = (read_log(RUN_LOGS, stored, request_id) or "")[-LONGEST_RELEASED:]
        if not (request.failed_to_start and text and text_digest(text) == seen):
            raise Conflict(say("This log has been released already, or cannot be. Nothing was changed."))
        event, now = LogReleased(suite=stored.name, request=request.id, commit=request.commit), timestamp()
        with ActivityLog(stored.root, stored.tenant).recording(event, by=actor.name, at=now):
            shared = read_log(SETUP_LOGS, stored, request_id) or ""
            write_log(SETUP_LOGS, stored, request_id, Log(1, now, shared + text))
        remove_file(RUN_LOGS.file(stored, request_id))
