"""Letting runs go: one by its key, or all that have grown old."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta

from digline.clock import timestamp
from digline.core.phrases import say
from digline.core.refusals import Refusal
from digline.host.activity import system_user
from digline.host.runs.lookup import LATEST, expand
from digline.store import removal
from digline.store.base.layout import StoredSuite
from digline.store.runs.documents import keys_with_trials
from digline.store.runs.journal_area import unfinished_keys


def delete_run(stored: StoredSuite, reference: str) -> list[str]:
    """Works on a damaged or an interrupted run too. Returns the keys of all that went."""
    if reference == LATEST:
        raise Refusal(
            say("A deletion cannot be undone, so it does not take latest."),
            say("See the stored runs with: digline list"),
        )
    return removal.delete_run(
        stored,
        expand(reference, keys_with_trials(stored) + unfinished_keys(stored)),
        at=timestamp(),
        by=system_user(),
    )


def prune(
    stored: StoredSuite,
    *,
    keep_days: int | None,
    answers_days: int | None,
    by: str,
    dry_run: bool,
    on_wait: Callable[[], None],
) -> removal.Pruning:
    now = datetime.now(UTC)

    def ago(days: int | None) -> str:
        return "" if days is None else timestamp(now - timedelta(days))

    return removal.prune(
        stored,
        runs_before=ago(keep_days),
        answers_before=ago(answers_days),
        at=timestamp(now),
        by=by,
        dry_run=dry_run,
        on_wait=on_wait,
    )
