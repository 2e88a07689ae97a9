"""Whether the store can be read and written just now."""

import threading
from pathlib import Path

from cachetools import TTLCache, cached

from digline.core.refusals import Refusal
from digline.host.accounts.people import accounts_of
from digline.store.areas import suites_in
from digline.store.base.files import STORE_FOLDER, NoRoom, Unwritable
from digline.store.base.layout import tenants_in
from digline.store.upkeep import try_writing


@cached(TTLCache(16, 1), condition=threading.Condition())  # anyone may ask, and each try syncs a file
def why_not_ready(store: Path) -> str | None:
    """Why the store cannot be used, in fixed words with no path. None if it can."""
    try:
        if not (store / STORE_FOLDER).is_dir():
            return "the store is missing"
        for tenant in tenants_in(store):
            suites_in(store, tenant)
        accounts_of(store).find("")
        try_writing(store)
    except NoRoom:
        return "the disk is full"
    except Unwritable:
        return "the store cannot be written"
    except (Refusal, OSError):
        return "the store cannot be read"
    return None
