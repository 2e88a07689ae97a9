"""Rewriting older documents in the present schema, and merging what earlier releases kept beside them."""

from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

from digline.core.document.codec import run_to_bytes, schema_version_of
from digline.core.document.schema import SCHEMA_VERSION
from digline.core.refusals import Unreadable
from digline.store.areas import drop_caches
from digline.store.base.files import read_file, write_file
from digline.store.base.layout import StoredSuite
from digline.store.base.locks import exclusive_lock, refuse_to_wait, suite_lock
from digline.store.baselines.baseline import BASELINES
from digline.store.runs import earlier_details
from digline.store.runs.details import migrate_details
from digline.store.runs.documents import RUNS, TRIALS, read_document


@dataclass(frozen=True, slots=True)
class Migration:
    upgraded: list[tuple[Path, int]]  # each with the schema that it had
    current: int
    refused: list[Unreadable]
    merged: int  # runs whose details were in several files


def migrate_documents(suite: StoredSuite, *, dry_run: bool) -> Migration:
    upgraded, current, refused = [], 0, []
    with nullcontext() if dry_run else suite_lock(suite):
        for path in (BASELINES.file(suite), *reversed(RUNS.files(suite)), *TRIALS.files(suite)):
            try:
                if (run := read_document(suite, path)) is None:
                    continue
            except Unreadable as refusal:
                refused.append(refusal)
                continue
            if (version := schema_version_of(read_file(path) or b"")) == SCHEMA_VERSION:
                current += 1
                continue
            upgraded.append((path, version))
            if not dry_run:
                write_file(path, run_to_bytes(run))
    if (merged := len(earlier_details.keys(suite))) and not dry_run:
        with exclusive_lock([suite], refuse_to_wait):
            migrate_details(suite)
            drop_caches(suite)
    return Migration(upgraded, current, refused, merged)
