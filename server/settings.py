"""How one server is set up."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from digline.core.phrases import say
from digline.core.validation import invalid
from digline.host.accounts.operator import LocalOperator
from digline.host.accounts.sessions import Sessions
from digline.host.notifications.destinations import Destinations
from digline.store.people.accounts import Accounts

if TYPE_CHECKING:  # it needs an extra
    from digline.server.oidc import IdentityProvider


@dataclass(frozen=True)
class Settings:
    """`secure` says that browsers reach it over HTTPS. `operator` is set for `digline view` alone."""

    store: Path
    accounts: Accounts
    root_path: str = ""
    allowed_hosts: tuple[str, ...] = ()
    secure: bool = False
    operator: LocalOperator | None = None
    provider: "IdentityProvider | None" = None
    destinations: Destinations | None = None

    def __post_init__(self) -> None:
        if not re.fullmatch(r"(/[\w~-][\w.~-]*)*", self.prefix, re.ASCII):
            raise invalid("--root-path", self.root_path, say("Write it as a path, such as /digline."))

    @property
    def prefix(self) -> str:
        return f"/{self.root_path.strip('/')}".rstrip("/")

    @cached_property
    def sessions(self) -> Sessions:
        return Sessions(self.store, self.accounts)
