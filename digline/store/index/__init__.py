"""Caches of what lists show, so that they do not parse run files. They hold no names."""

from digline.store.index.backfill import Damaged
from digline.store.index.cache import INDEX, Cache, stamp
from digline.store.index.failures import failing_since
from digline.store.index.scores import CaseInRun, CheckScore, MeasureScore, RunMeasures, case_scores, measures
from digline.store.index.summaries import RunSummary, Summaries

__all__ = [
    "INDEX",
    "Cache",
    "CaseInRun",
    "CheckScore",
    "Damaged",
    "MeasureScore",
    "RunMeasures",
    "RunSummary",
    "Summaries",
    "case_scores",
    "failing_since",
    "measures",
    "stamp",
]
