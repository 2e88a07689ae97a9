"""The cases that fail in the baseline. No gate stops for them, so the suite's page keeps them in sight."""

from typing import NamedTuple

from digline.store.base.layout import StoredSuite
from digline.store.baselines.approvals import Promotion
from digline.store.index.failures import failing_since
from digline.store.index.summaries import Summaries


class KnownFailure(NamedTuple):
    token: str
    since: Promotion


def known_failures(stored: StoredSuite) -> list[KnownFailure]:
    if not (promotions := Summaries(stored).promotions).chain:
        return []
    return [KnownFailure(*each) for each in failing_since(stored, promotions).items()]
