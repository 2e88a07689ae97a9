"""Runs that have not finished."""

from digline.store.journal.area import JOURNALS, PEER_JOURNALS, discard, unfinished_keys
from digline.store.journal.entries import Header, Journal, Progress, begin, holding, progress_of, read_journal

__all__ = [
    "JOURNALS",
    "PEER_JOURNALS",
    "Header",
    "Journal",
    "Progress",
    "begin",
    "discard",
    "holding",
    "progress_of",
    "read_journal",
    "unfinished_keys",
]
