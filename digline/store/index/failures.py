"""The cases that fail in the baseline, each with the approval since which it has failed in every one."""

from contextlib import suppress
from functools import partial

from digline.core.comparison.coverage import failing_cases
from digline.core.perimeter.erased_cases import erased_token
from digline.core.refusals import NotFound, Unreadable
from digline.store.base.layout import StoredSuite
from digline.store.baselines.approvals import Promotion, promotion_of
from digline.store.baselines.baseline import BASELINES, read_baseline, read_earlier_baseline
from digline.store.baselines.history import Promotions
from digline.store.cache.disk import CacheEntry, Parts
from digline.store.name_table.tokens import minting, table_in_use
from digline.store.receipts.intent import undisturbed


def failing_since(suite: StoredSuite, promotions: Promotions) -> dict[str, Promotion]:
    """By the cases' tokens, the longest failing first."""
    subject = "failing", table_in_use(suite), promotions
    entry = CacheEntry(suite, subject, BASELINES.file(suite), partial(_by_token, suite, promotions))
    return dict(entry.required("cases", list[tuple[str, Promotion]]))


def _by_token(suite: StoredSuite, promotions: Promotions) -> Parts:
    with undisturbed(suite):
        since = _by_id(suite, promotions)
        with minting(suite) as mint:
            cases = [(erased_token(id) or mint("case", id), promotion) for id, promotion in since]
    yield "cases", cases


def _by_id(suite: StoredSuite, promotions: Promotions) -> list[tuple[str, Promotion]]:
    if (baseline := read_baseline(suite)) is None:
        return []
    failing = set(failing_cases(baseline))
    since = dict.fromkeys(failing, promotion_of(baseline))
    with suppress(NotFound, Unreadable):  # then it is known only so far back
        for promotion in promotions.chain[1:]:
            if not (
                failing := failing and failing & set(failing_cases(read_earlier_baseline(suite, promotion)))
            ):
                break
            since |= dict.fromkeys(failing, promotion)
    return sorted(since.items(), key=lambda item: (item[1].promoted_at, item[0]))
