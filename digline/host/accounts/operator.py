"""The one person at `digline view`, who needs no account."""

import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from digline.core.phrases import say
from digline.core.refusals import Forbidden
from digline.core.roles import Role
from digline.host.activity import system_user
from digline.store.people.accounts import ACCOUNTS, Accounts


class LocalOperator:
    """The user of `digline view`, who signs in with a ticket that works once."""

    def __init__(self, accounts: Accounts, name: str) -> None:
        self.accounts = accounts
        self.ticket = secrets.token_urlsafe(32)
        self._name = name
        self._unused = threading.Lock()

    def sign_in(self, ticket: str) -> str:
        right = secrets.compare_digest(ticket.encode(), self.ticket.encode())
        if not (right and self._unused.acquire(blocking=False)):
            raise Forbidden(
                say("This link is wrong, or was used already."), say("Get a new link with: digline view")
            )
        return self.accounts.open_session(self._name)


@contextmanager
def local_operator(tenant: str, role: Role) -> Iterator[LocalOperator]:
    """Make a temporary account outside the store, which stays as a lone developer has it."""
    with TemporaryDirectory(prefix="digline-") as folder:
        accounts, name = Accounts(ACCOUNTS.at(Path(folder))), system_user() or role
        accounts.create(name, None, None, {tenant: role})
        yield LocalOperator(accounts, name)
