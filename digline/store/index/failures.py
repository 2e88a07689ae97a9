"""The cases that fail in the baseline, each with the approval since which it has failed in every one."""

from contextlib import suppress
from functools import partial

from digline.core.comparison.coverage import failing_cases
from digline.core.perimeter.erased_cases import erased_token
from digline.core.refusals import NotFound, Unreadable
from digline.store.approvals import Promotion, promotion_of
from digline.store.aside import reading_aside
from digline.store.baselines import BASELINES, read_baseline, read_earlier_baseline
from digline.store.index.cache import Cache, stamp
from digline.store.layout import StoredSuite
from digline.store.name_table.tokens import minting, resolving
from digline.store.standards import Promotions

_NAME = ".failing"


def failing_since(suite: StoredSuite, promotions: Promotions) -> dict[str, Promotion]:
    """By the cases' tokens, the longest failing first."""
    with resolving(suite) as names:
        state = f"{names.table_id} {stamp(BASELINES.file(suite))} {promotions.chain}"
    cache = Cache(suite, "summaries")
    if not (found := cache.get({_NAME: state}, dict[str, Promotion])):
        since = reading_aside([BASELINES.file(suite)], partial(_by_id, suite, promotions))
        with minting(suite) as mint:
            found[_NAME] = {erased_token(id) or mint("case", id): promotion for id, promotion in since}
        cache.put(state, found)
    return found[_NAME]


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
