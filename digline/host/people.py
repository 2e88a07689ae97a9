"""Accounts, and signing in."""

import re
import secrets
import threading
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from argon2 import PasswordHasher
from argon2.exceptions import InvalidHashError, VerificationError

from digline.core.refusals import Forbidden, Refusal
from digline.core.validation import invalid, require_segment
from digline.core.wording import say
from digline.host.activity import system_user
from digline.host.projecting import close_baselines
from digline.store.accounts import Accounts, Role
from digline.store.layout import accounts_file

SHORTEST_PASSWORD = 8

_HASHER = PasswordHasher()


class LocalOperator:
    """The one person at `digline view`, who signs in with a ticket that works once."""

    def __init__(self, accounts: Accounts, name: str) -> None:
        self.accounts = accounts
        self.ticket = secrets.token_urlsafe(32)
        self._name = name
        self._unused = threading.Lock()

    def sign_in(self, ticket: str) -> str:
        if not secrets.compare_digest(ticket.encode(), self.ticket.encode()) or not self._unused.acquire(
            False
        ):
            raise Forbidden(
                say("This link is wrong, or was used already."), say("Get a new link with: digline view")
            )
        return self.accounts.open_session(self._name)


@contextmanager
def local_operator(tenant: str, role: Role) -> Iterator[LocalOperator]:
    """Its account is kept outside the store, which stays as a lone developer has it."""
    with TemporaryDirectory(prefix="digline-") as folder:
        accounts, name = accounts_of(Path(folder)), system_user() or role
        accounts.create(name, None, None, {tenant: role})
        yield LocalOperator(accounts, name)


def accounts_of(store: Path) -> Accounts:
    return Accounts(accounts_file(store))


def add_account(
    store: Path, name: str, password: str, tenant: str, role: Role, locale: str | None
) -> list[Path]:
    """Returns the folders of clear baselines that git already tracks."""
    if not re.fullmatch(r"[\w.@+-]{1,100}", name):
        raise invalid("NAME", name, say("Use letters, digits and . @ + - _ only."))
    if len(password) < SHORTEST_PASSWORD:
        raise Refusal(
            say("The password is too short."), say("Use {n} characters or more.", n=SHORTEST_PASSWORD)
        )
    require_segment("--tenant", tenant)
    accounts_of(store).create(name, _HASHER.hash(_normal(password)), locale, {tenant: role})
    return close_baselines(store)


def grant_role(store: Path, name: str, tenant: str, role: Role, locale: str | None) -> None:
    accounts_of(store).grant(name, require_segment("--tenant", tenant), role, locale)


def sign_in(accounts: Accounts, name: str, password: str) -> str:
    """Returns the secret of a new session."""
    stored = accounts.password_hash(name.strip())
    # An unknown name costs as much time as a wrong password, and gets the same words.
    if not _matches(stored or _decoy(), password) or stored is None:
        raise Forbidden(say("The name or the password is not right."), say("Check both, and try again."))
    return accounts.open_session(name.strip())


def _matches(password_hash: str, password: str) -> bool:
    try:
        return _HASHER.verify(password_hash, _normal(password))
    except (VerificationError, InvalidHashError):
        return False


def _normal(password: str) -> bytes:
    """Keyboards differ in how they spell an accent."""
    return unicodedata.normalize("NFKC", password).encode(errors="backslashreplace")


@cache
def _decoy() -> str:
    return _HASHER.hash("")
