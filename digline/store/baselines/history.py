"""What a run was held to in its day: the baseline that there was then, and the policy."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from digline.core.document.run import Run
from digline.core.identity import slug
from digline.core.policy import DEFAULT_POLICY, Policy
from digline.store.base.layout import StoredSuite
from digline.store.baselines.approvals import Promotion, intact_approval, promotions_up_to
from digline.store.baselines.baseline import REPLACED, read_baseline, read_earlier_baseline
from digline.store.baselines.policies import PolicyHistory
from digline.store.runs.details import RunDetails
from digline.store.runs.documents import RUNS


class PastBaseline(NamedTuple):
    """`promotion` is None before the first baseline."""

    promotion: Promotion | None
    policy: Policy
    is_present: bool = False  # the baseline is today's, and only the policy is not

    def baseline(self, suite: StoredSuite) -> Run | None:
        if self.is_present:
            return read_baseline(suite)
        return read_earlier_baseline(suite, self.promotion) if self.promotion else None


@dataclass(frozen=True, slots=True)
class Promotions:
    """`chain` starts with the present one. It is `whole` if its last is known to have been the first."""

    chain: Sequence[Promotion] = ()
    whole: bool = False


def read_promotions(suite: StoredSuite, present: Promotion) -> Promotions:
    chain = promotions_up_to(suite, present)
    oldest = intact_approval(suite, chain[-1])
    return Promotions(chain, oldest is not None and oldest.replaced is None)


def past_baseline(
    suite: StoredSuite, key: str, promotions: Promotions, policies: PolicyHistory
) -> PastBaseline | None:
    """None when both are today's, or the baseline is no longer known."""
    if not (chain := promotions.chain):
        return None
    info = RunDetails(suite, key).info()
    ended = max(key, slug(info.finished_at) if info else "")
    in_force = (n for n, each in enumerate(chain) if slug(each.promoted_at) <= ended and each.run_key != key)
    if (position := next(in_force, None)) is None:
        if not promotions.whole:
            return None
        if key <= chain[-1].run_key:
            return PastBaseline(None, DEFAULT_POLICY)
        position = len(chain) - 1  # it ran while the first baseline waited for its approval
    past = PastBaseline(chain[position], policies.at(ended), is_present=position == 0)
    if past.is_present:
        return past if past.policy != policies.present else None
    kept = (area.file(suite, chain[position].run_key).exists() for area in (RUNS, REPLACED))
    return past if any(kept) else None
