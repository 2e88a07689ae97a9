"""A stored run's evidence against the baseline, worked out once."""

from contextlib import suppress
from functools import partial

from digline.core.evidence.findings import EvidenceSummary
from digline.core.gate.judgement import Judgement
from digline.core.refusals import Refusal
from digline.host.runs.lookup import judge_run
from digline.store.aside import reading_aside
from digline.store.baselines import BASELINES
from digline.store.index import Cache, Damaged, stamp
from digline.store.index.summaries import Summaries
from digline.store.layout import StoredSuite
from digline.store.policies import read_policies
from digline.store.runs import run_file


def stored_evidence(
    stored: StoredSuite, key: str, judgement: Judgement | None = None
) -> EvidenceSummary | None:
    """None where there is nothing to weigh, or something cannot be read: the verdict says which.

    A `judgement` of this run against the present baseline saves reading it again.
    """
    with suppress(Refusal):
        policy = judgement.policy if judgement else read_policies(stored).present
        stamps = f"{stamp(BASELINES.file(stored))} {stamp(run_file(stored, key))} {policy}"
        baseline = judgement.baseline if judgement else Summaries(stored).baseline
        if baseline is None or isinstance(baseline, Damaged) or baseline.key == key:
            return None
        files = f"{stamps} {baseline.key}"  # a promotion may have come since the judgement was made
        cache = Cache(stored, "evidence")
        if summary := cache.get({key: files}, EvidenceSummary).get(key):
            return summary
        if judgement:
            summary = judgement.evidence_summary()
        else:
            summary = reading_aside([run_file(stored, key)], partial(_weighed, stored, key))
        if summary:
            cache.put(files, {key: summary})
        return summary
    return None


def _weighed(stored: StoredSuite, key: str) -> EvidenceSummary | None:
    return judge_run(stored, key).evidence_summary()
