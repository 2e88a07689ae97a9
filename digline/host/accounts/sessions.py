"""Signing in and out."""

from dataclasses import dataclass, field
from pathlib import Path

from digline.core.events import Event, PasswordSet, SignedIn, SignedOut, SignInFailed
from digline.core.phrases import say
from digline.core.refusals import Forbidden, Refusal
from digline.host.accounts.passwords import hash_password, verify_password
from digline.host.accounts.throttle import Throttle
from digline.host.activity import Actor
from digline.store.people.accounts import Account, Accounts


@dataclass(frozen=True, slots=True)
class Sessions:
    """Opens and closes one server's sessions. `address` is the visitor's."""

    store: Path
    accounts: Accounts
    throttle: Throttle = field(default_factory=Throttle)

    def sign_in(self, name: str, password: str, address: str) -> str:
        """Check a name and a password, and return the secret of a new session."""
        if not (account := self._authenticate(name.strip(), password, address)):
            raise Forbidden(say("The name or the password is not right."), say("Check both, and try again."))
        return self.begin(account, address)

    def begin(self, account: Account, address: str) -> str:
        self._record(account, SignedIn(address=address))
        return self.accounts.open_session(account.name)

    def sign_out(self, account: Account, session: str) -> None:
        self.accounts.close_session(session)  # first: a log that cannot be written keeps nobody in
        self._record(account, SignedOut())

    def change_password(self, account: Account, present: str, new: str, address: str) -> str:
        """Change the password, end the account's sessions, and return the secret of a new one."""
        if not self._authenticate(account.name, present, address):
            raise Forbidden(say("Your present password is not right."), say("Try again."))
        password_hash = hash_password(new)
        if account.must_choose_password and verify_password(present, password_hash):
            raise Refusal(say("That is the password that you were given."), say("Choose one of your own."))
        self._record(account, PasswordSet(account=account.name))
        self.accounts.set_password(account.name, password_hash)
        return self.accounts.open_session(account.name)

    def _authenticate(self, name: str, password: str, address: str) -> Account | None:
        """The account, if the password is right. An unknown name takes as long as a wrong password."""
        password_hash = self.accounts.password_hash(name)
        self.throttle.admit(name, address, password_hash)
        account = self.accounts.find(name)
        if not verify_password(password, password_hash) or account is None:
            if account:
                self._record(account, SignInFailed(address=address))
            return None
        self.throttle.forgive(name, address, password_hash)
        return account

    def _record(self, account: Account, event: Event) -> None:
        for tenant in account.roles:
            Actor(self.store, account.name).record(tenant, event)
