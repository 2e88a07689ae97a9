"""Recording what people do in a tenant's activity log, and reading it with names."""

import getpass
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from digline.clock import timestamp
from digline.core.events import AboutCases, Erased, Event
from digline.core.refusals import Refusal
from digline.store.activity_log import ActivityLog, Entry
from digline.store.base.layout import StoredSuite
from digline.store.name_table import resolving


@dataclass(frozen=True, slots=True)
class Actor:
    """Someone at work in a store: an account, an API token, or at a terminal the system's user."""

    store: Path
    name: str

    def record(self, tenant: str, event: Event) -> None:
        ActivityLog(self.store, tenant).record(event, by=self.name, at=timestamp())


@dataclass(frozen=True, slots=True)
class NamedEntry:
    entry: Entry
    cases: dict[str, str | None]  # each token's name, if it still has one


def with_names(store: Path, tenant: str, entries: Iterable[Entry]) -> list[NamedEntry]:
    def named(entry: Entry) -> NamedEntry:
        event = entry.event
        cases: dict[str, str | None] = dict.fromkeys(event.cases if isinstance(event, AboutCases) else ())
        if cases and not isinstance(event, Erased):
            # Without its name table the log can still be read, by tokens.
            with suppress(Refusal), resolving(StoredSuite(store, tenant, event.suite)) as names:
                cases = {token: names("case", token) for token in cases}
        return NamedEntry(entry, cases)

    return list(map(named, entries))


def at_terminal(store: Path) -> Actor:
    return Actor(store, system_user())


def system_user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return ""
