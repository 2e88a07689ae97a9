"""Caches of what lists show, so that they do not parse run files. They hold no names."""

from digline.store.index.cache import Cache, drop_index, stamp
from digline.store.index.filling import Damaged
from digline.store.index.scores import CaseInRun, CheckScore, Measure, RunMeasures, case_scores, measures
from digline.store.index.summaries import RunSummary, promoted_keys, summarise

__all__ = [
    "Cache",
    "CaseInRun",
    "CheckScore",
    "Damaged",
    "Measure",
    "RunMeasures",
    "RunSummary",
    "case_scores",
    "drop_index",
    "measures",
    "promoted_keys",
    "stamp",
    "summarise",
]
