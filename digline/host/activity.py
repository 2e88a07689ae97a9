"""Entering what people do in a tenant's activity log."""

import getpass
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from digline.host.clock import timestamp
from digline.store.activity import Action, ActivityLog, Event


@dataclass(frozen=True, slots=True)
class Actor:
    """Someone at work in a store: an account, an API token, or at a terminal the system's user."""

    store: Path
    name: str

    def does(self, tenant: str, action: Action, suite: str = "", run: str = "", **details: Any) -> None:
        ActivityLog(self.store, tenant).add(Event(timestamp(), self.name, action, suite, run, details))


def at_terminal(store: Path) -> Actor:
    return Actor(store, system_user())


def system_user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return ""
