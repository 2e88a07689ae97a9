"""What the house may do in a thread."""

import secrets
from datetime import UTC, datetime, timedelta

from digline.clock import timestamp
from digline.core.events import Asked
from digline.core.phrases import say
from digline.core.refusals import Forbidden
from digline.core.threads import MOST_IN_A_THREAD, Message, Subject
from digline.host.activity import Actor
from digline.host.threads.subjects import THREAD_IS_FULL, event_fields, require_nothing_new, writing_about
from digline.store.base.layout import StoredSuite
from digline.store.threads.messages import MESSAGES

MOST_AN_HOUR = 60  # for one suite, from all of the house's accounts and tokens


class TooOften(Forbidden):
    """The house wrote more than it may."""


def ask(stored: StoredSuite, actor: Actor, subject: Subject, text: str) -> None:
    """Sent twice in a row, it is there once. `text` has passed `require_message`."""
    with writing_about(stored, subject), MESSAGES.changing(stored) as table:
        earlier = table.about(subject)
        repeated = any((last.by, last.text, last.gone) == (actor.name, text, None) for last in earlier[-1:])
        if repeated and not table.heads(subject.run)[subject].closed:
            return
        since = timestamp(datetime.now(UTC) - timedelta(hours=1))
        if len(list(table.where("kind = 'question' AND at > ?", since))) >= MOST_AN_HOUR:
            raise TooOften(
                say("The limit of {most} messages an hour has been reached.", most=MOST_AN_HOUR),
                say("Try again later."),
            )
        if sum(each.kind == "question" for each in earlier) >= MOST_IN_A_THREAD:
            raise TooOften(*THREAD_IS_FULL)
        message = Message(secrets.token_hex(6), "question", timestamp(), text, actor.name)
        actor.record(stored.tenant, Asked(**event_fields(stored, subject, message.id)))
        table.put(subject, message)


def close_as_house(stored: StoredSuite, subject: Subject, seen: str) -> None:
    with writing_about(stored, subject), MESSAGES.changing(stored) as table:
        if head := table.heads(subject.run).get(subject):
            require_nothing_new([head], seen)
            table.close(subject, timestamp())
