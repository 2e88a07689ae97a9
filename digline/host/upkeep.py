"""Looking after a store: deleting a run, and rewriting older documents."""

from digline.core.refusals import Refusal
from digline.core.wording import say
from digline.host.activity import system_user
from digline.host.clock import timestamp
from digline.host.judging import LATEST, expand
from digline.store import upkeep
from digline.store.journal import unfinished_keys
from digline.store.layout import StoredSuite
from digline.store.runs import run_keys


def delete_run(stored: StoredSuite, reference: str) -> list[str]:
    """Works on a damaged or an interrupted run too. Returns the keys of all that went."""
    if reference == LATEST:
        raise Refusal(
            say("A deletion cannot be undone, so it does not take latest."),
            say("See the stored runs with: digline list"),
        )
    return upkeep.delete_run(
        stored,
        expand(reference, run_keys(stored) + unfinished_keys(stored)),
        at=timestamp(),
        by=system_user(),
    )


def migrate(stored: StoredSuite, *, dry_run: bool) -> upkeep.Migration:
    return upkeep.migrate(stored, dry_run=dry_run)
