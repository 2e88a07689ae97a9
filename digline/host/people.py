from pathlib import Path

from digline.host.accounts.people import People, accounts_of
from digline.host.activity import at_terminal
from digline.store.accounts import Role

__all__ = ["accounts_of", "add_account"]


def add_account(
    store: Path, name: str, password: str, tenant: str, role: Role, locale: str | None
) -> list[Path]:
    return People(at_terminal(store)).add(name, password, tenant, role, locale)
