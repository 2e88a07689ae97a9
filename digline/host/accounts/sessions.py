"""Signing in and out."""

from dataclasses import dataclass, field
from pathlib import Path

from digline.core.events import Event, PasswordSet, SignedIn, SignedOut, SignInFailed
from digline.core.phrases import say
from digline.core.refusals import Forbidden
from digline.host.accounts.passwords import hash_password, is_password
from digline.host.accounts.throttle import Throttle
from digline.host.activity import Actor
from digline.store.accounts import Account, Accounts


@dataclass(frozen=True, slots=True)
class Sessions:
    """Opens and closes one server's sessions. `address` is the visitor's."""

    store: Path
    accounts: Accounts
    throttle: Throttle = field(default_factory=Throttle)

    def sign_in(self, name: str, password: str, address: str) -> str:
        """Returns the secret of a new session."""
        return self.begin(self._proven(name.strip(), password, address), address)

    def begin(self, account: Account, address: str) -> str:
        self._record(account, SignedIn(address=address))
        return self.accounts.open_session(account.name)

    def sign_out(self, account: Account, session: str) -> None:
        self.accounts.close_session(session)  # first: a log that cannot be written keeps nobody in
        self._record(account, SignedOut())

    def change_password(self, account: Account, present: str, new: str, address: str) -> str:
        """Ends every session of the account. Returns the secret of a new one."""
        self._proven(account.name, present, address)
        password_hash = hash_password(new)
        self._record(account, PasswordSet(account=account.name))
        self.accounts.set_password(account.name, password_hash)
        return self.accounts.open_session(account.name)

    def _proven(self, name: str, password: str, address: str) -> Account:
        """An unknown name costs as much time as a wrong password, and gets the same words."""
        self.throttle.admit(name, address)
        account = self.accounts.find(name)
        if not is_password(password, self.accounts.password_hash(name)) or account is None:
            if account:
                self._record(account, SignInFailed(address=address))
            raise Forbidden(say("The name or the password is not right."), say("Check both, and try again."))
        self.throttle.forgive(name, address)
        return account

    def _record(self, account: Account, event: Event) -> None:
        for tenant in account.roles:
            Actor(self.store, account.name).record(tenant, event)
