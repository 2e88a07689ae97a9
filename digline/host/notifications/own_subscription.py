"""What one person wants to be told of a tenant's suites, and where."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import get_args

from digline.core.notices import USUAL_INTERESTS, Interest
from digline.core.phrases import say
from digline.core.refusals import Refusal
from digline.core.validation import require_choice
from digline.host.accounts.people import accounts_of
from digline.report.language import LANGUAGES
from digline.store.people.accounts import Account
from digline.store.people.subscriptions import Subscription, Subscriptions

# Nothing that could end an address or begin another, in a URL or in a header.
_ADDRESS = re.compile(r"[a-z0-9][\w.+'-]{0,63}@([a-z0-9][a-z0-9-]{0,62}\.){1,8}[a-z]{2,24}", re.ASCII | re.I)


class OwnSubscription:
    def __init__(self, store: Path, account: Account, tenant: str) -> None:
        self.tenant, self._account = tenant, account
        self._subscriptions = Subscriptions(accounts_of(store))

    def present(self, locale: str) -> Subscription:
        """Without an address, what is usual for their role."""
        usual = Subscription("", locale, USUAL_INTERESTS[self._account.roles[self.tenant]])
        return self._subscriptions.of(self.tenant).get(self._account.name, usual)

    def change(self, address: str, locale: str, interests: Collection[str]) -> None:
        """An empty address ends it."""
        address = address.strip().removeprefix("mailto:")
        if address and not _ADDRESS.fullmatch(address):
            raise Refusal(
                say("This is not an e-mail address that digline can write to."),
                say("Write one address, such as name@example.com."),
            )
        require_choice("locale", locale, LANGUAGES)
        wanted = Subscription(
            address, locale, tuple(each for each in get_args(Interest) if each in interests)
        )
        self._subscriptions.set(self._account.name, self.tenant, wanted if address else None)
