"""Each person's e-mail address, and what they want to hear of. It goes with their role in the tenant."""

from typing import NamedTuple

from digline.store.people.accounts import Accounts


class Subscription(NamedTuple):
    address: str
    locale: str
    interests: tuple[str, ...]


class Subscriptions:
    def __init__(self, accounts: Accounts) -> None:
        self._accounts = accounts

    def of(self, tenant: str) -> dict[str, Subscription]:
        """By account."""
        if not self._accounts.exists():
            return {}
        with self._accounts.open() as db:
            query = """SELECT account, address, locale, interests
                FROM subscriptions JOIN roles USING (account, tenant) WHERE tenant = ?"""
            rows = db.execute(query, (tenant,))
            return {
                name: Subscription(to, locale, tuple(wanted.split())) for name, to, locale, wanted in rows
            }

    def set(self, account: str, tenant: str, wanted: Subscription | None) -> None:
        with self._accounts.open() as db:
            if wanted is None:
                db.execute("DELETE FROM subscriptions WHERE account = ? AND tenant = ?", (account, tenant))
            else:
                values = (account, tenant, wanted.address, wanted.locale, " ".join(wanted.interests))
                db.execute("REPLACE INTO subscriptions VALUES (?, ?, ?, ?, ?)", values)
