"""Which baseline a run's page holds it against."""

from digline.host.requests.superseded import run_superseded_by
from digline.store.base.layout import StoredSuite
from digline.store.baselines.history import PastBaseline
from digline.store.cache.disk import Damaged
from digline.store.index.summaries import Summaries
from digline.store.runs.documents import is_trial, keys_to_list


def baseline_of_its_day(stored: StoredSuite, key: str) -> PastBaseline | None:
    """None for the baseline, and for a run that an owner may yet decide about. Those get today's."""
    summaries = Summaries(stored)
    if isinstance(present := summaries.baseline, Damaged):
        raise present.refusal
    if not present or key == present.key or not (past := summaries.past_baseline_of(key)):
        return None
    if is_trial(stored, key):
        return past if run_superseded_by(stored, key) else None
    is_undecided = key > present.key and (not past.is_present or key == keys_to_list(stored)[0])
    return None if is_undecided else past
