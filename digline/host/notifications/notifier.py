"""Reading the activity logs, and delivering what they have to tell. No page or run ever waits for this."""

import logging
import threading
from collections.abc import Callable, Iterator, MutableMapping
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

from cachetools import TTLCache

from digline.clock import parse_moment, timestamp
from digline.core.events import Failed
from digline.core.notices import INTEREST_IN, Notice
from digline.core.refusals import Refusal
from digline.core.validation import is_segment
from digline.host.accounts.people import accounts_of
from digline.host.notifications.destinations import MAIL, Destinations, send
from digline.host.notifications.news import NotYet, notice_of
from digline.report.language import language
from digline.report.visible import visible
from digline.report.wording import notice_wording
from digline.store.activity_log import ActivityLog, Entry
from digline.store.base.layout import StoredSuite, tenants_in
from digline.store.people.outbox import Delivery, Outbox, Recipient
from digline.store.people.subscriptions import Subscriptions

_LOOK_EVERY_S = 0.5
_ENTRIES_AT_ONCE = 500
_ACT_FOLLOWS_WITHIN = timedelta(seconds=60)
_FIRST_RETRY, _LONGEST_RETRY = timedelta(seconds=5), timedelta(minutes=15)
_GIVEN_UP_AFTER = timedelta(days=3)
_NEWS_FOR = timedelta(days=7)
_log = logging.getLogger("uvicorn.error")


class Notifier:
    """`path_of` gives the page that a notice links to. Each route has a thread, so none holds another up."""

    def __init__(self, store: Path, destinations: Destinations, path_of: Callable[[Notice], str]) -> None:
        self._store, self._destinations, self._path_of = store, destinations, path_of
        self._outbox, self._subscriptions = Outbox(store), Subscriptions(accounts_of(store))
        self._stopping = threading.Event()
        self._told: MutableMapping[str, object] = TTLCache(100, 600)

    @contextmanager
    def running(self) -> Iterator[None]:
        """A delivery that hangs is left behind at the end, and made again by the next server."""
        last: dict[str, int] = {}
        for tenant in tenants_in(self._store):
            with self._telling_faults():
                last[tenant] = ActivityLog(self._store, tenant).last_number()
        self._outbox.begin(last, self._destinations.routes)
        (thread := threading.Thread(target=self._work, daemon=True)).start()
        try:
            yield
        finally:
            self._stopping.set()
            thread.join(3)

    def _work(self) -> None:
        """Of two servers on one store, the second takes over when the first has gone."""
        with ExitStack() as stack:
            while not self._stopping.is_set():
                with suppress(Refusal):
                    stack.enter_context(self._outbox.only_sender())
                    break
                self._stopping.wait(_LOOK_EVERY_S)
            senders = [
                threading.Thread(target=self._repeat, args=[partial(self._deliver, route)], daemon=True)
                for route in self._destinations.routes
            ]
            for sender in senders:
                sender.start()
            self._repeat(self._collect)
            for sender in senders:
                sender.join(1)

    def _repeat(self, step: Callable[[], None]) -> None:
        while not self._stopping.is_set():
            with self._telling_faults():
                step()
            self._stopping.wait(_LOOK_EVERY_S)

    def _collect(self) -> None:
        for tenant in tenants_in(self._store):
            with self._telling_faults():
                self._read_log(tenant)

    def _read_log(self, tenant: str) -> None:
        entries = ActivityLog(self._store, tenant).after(self._outbox.read_up_to(tenant), _ENTRIES_AT_ONCE)
        failed = {entry.event.entry for entry in entries if isinstance(entry.event, Failed)}
        for entry in entries:
            try:
                notice = None if entry.number in failed else self._notice(tenant, entry)
            except NotYet:
                return
            if notice or entry is entries[-1]:
                recipients = self._recipients(notice, entry.actor) if notice else []
                self._outbox.take(tenant, entry.number, notice, recipients, timestamp())
        if entries:
            self._outbox.forget(timestamp(datetime.now(UTC) - _NEWS_FOR))

    def _notice(self, tenant: str, entry: Entry) -> Notice | None:
        # A run can be given any date, and so can its promotion.
        age = abs(datetime.now(UTC) - parse_moment(entry.at))
        if age > _NEWS_FOR or not is_segment(entry.event.suite):
            return None
        stored = StoredSuite(self._store, tenant, entry.event.suite)
        try:
            troubled = self._outbox.is_troubled(stored)
            return notice_of(stored, entry.event, age.total_seconds(), troubled=troubled)
        except Refusal as refusal:
            if age < _ACT_FOLLOWS_WITHIN:
                raise NotYet(refusal.message) from None
            return None

    def _recipients(self, notice: Notice, actor: str) -> list[Recipient]:
        people = self._subscriptions.of(notice.tenant) if self._destinations.mail else {}
        if notice.kind == "test":
            names = [actor] if actor in people else []
        else:
            names = [name for name, each in people.items() if INTEREST_IN[notice.kind] in each.interests]
        channels = map(Recipient, self._destinations.channels_of(notice.tenant))
        return [*channels, *(Recipient(MAIL, name) for name in names)]

    def _deliver(self, route: str) -> None:
        while not self._stopping.is_set() and (delivery := self._outbox.next_due(route, timestamp())):
            if (address := self._address(delivery)) is None:
                self._outbox.drop(delivery)
                continue
            (url, mail_to, locale), notice = address, delivery.notice
            link = self._destinations.public_url + self._path_of(notice)
            why = send(url, *notice_wording.message(notice, link, language(locale)), mail_to=mail_to)
            if why is None:
                self._outbox.sent(delivery, timestamp())
            elif not self._stopping.is_set():
                _log.warning("A notification for %s was not delivered: %s", notice.tenant, visible(why))
                self._put_off(delivery)

    def _address(self, delivery: Delivery) -> tuple[str, str, str] | None:
        """A URL, an e-mail address and a language. None for someone who has lost either role or address."""
        route, account = delivery.recipient
        if route != MAIL:
            return self._destinations.channels[route].url, "", self._destinations.locale
        found = self._subscriptions.of(delivery.notice.tenant).get(account)
        return (self._destinations.mail or "", found.address, found.locale) if found else None

    def _put_off(self, delivery: Delivery) -> None:
        now = datetime.now(UTC)
        if now - parse_moment(delivery.made_at) > _GIVEN_UP_AFTER:
            self._outbox.failed(delivery, "given_up", timestamp(now))
        else:
            pause = min(_FIRST_RETRY * 2 ** min(delivery.attempts, 10), _LONGEST_RETRY)
            self._outbox.failed(delivery, "waiting", timestamp(now + pause))

    @contextmanager
    def _telling_faults(self) -> Iterator[None]:
        """Not twice a second, and without an error's own words, which may quote an address."""
        try:
            yield
        except Exception as error:
            told = str(error.message) if isinstance(error, Refusal) else type(error).__name__
            if self._told.setdefault(told, mark := object()) is mark:
                _log.error("Notifications: %s", told)
