"""Caches of what lists show, so that they do not parse run files. They hold no names."""

from digline.store.index.backfill import Damaged
from digline.store.index.cache import INDEX, Cache, stamp
from digline.store.index.scores import CaseInRun, CheckScore, Measure, RunMeasures, case_scores, measures
from digline.store.index.summaries import RunSummary, promoted_keys, summarise

__all__ = [
    "INDEX",
    "Cache",
    "CaseInRun",
    "CheckScore",
    "Damaged",
    "Measure",
    "RunMeasures",
    "RunSummary",
    "case_scores",
    "measures",
    "promoted_keys",
    "stamp",
    "summarise",
]
