"""Rewriting older documents, and deleting a run."""

from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

import msgspec

from digline.core.document.codec import run_to_bytes, schema_version_of
from digline.core.document.schema import SCHEMA_VERSION
from digline.core.phrases import say
from digline.core.refusals import Refusal, Unreadable
from digline.store import journal
from digline.store.activity import ActivityLog, Event
from digline.store.baselines import read_baseline
from digline.store.case_notes import notes_file
from digline.store.files import locked, read_file, remove_file, write_file
from digline.store.index import drop_index
from digline.store.layout import StoredSuite
from digline.store.runs import read_document, run_keys


@dataclass(frozen=True, slots=True)
class Migration:
    upgraded: list[tuple[Path, int]]  # each with the schema that it had
    current: int
    refused: list[Unreadable]


class _Origin(msgspec.Struct):
    rejudged_from: str | None = None


def migrate(suite: StoredSuite, *, dry_run: bool) -> Migration:
    upgraded, current, refused = [], 0, []
    with nullcontext() if dry_run else locked(suite.lock):
        for path in (suite.baseline, *map(suite.run, run_keys(suite))):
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
    return Migration(upgraded, current, refused)


def delete_run(suite: StoredSuite, key: str, *, at: str, by: str) -> list[str]:
    """Remove a run, and the runs that judged its answers again: they hold a copy. Returns their keys."""
    with locked(suite.lock), journal.holding(suite, key):
        if (baseline := read_baseline(suite)) and baseline.key == key:
            raise Refusal(
                say("The run {key} is the baseline's, and holds the approved answers.", key=key),
                say("Promote another run first."),
            )
        origins = {other: _origin(suite, other) for other in run_keys(suite)}
        doomed = [key]
        for source in doomed:
            doomed += [other for other, origin in origins.items() if origin == source and other not in doomed]
        event = Event(at, by, "deleted", suite.name, key, {"copies": doomed[1:]})
        with ActivityLog(suite.root, suite.tenant).entering(event):
            for each in reversed(doomed):  # copies first, so that a second attempt still finds them
                remove_run(suite, each)
            drop_index(suite)
    return doomed


def remove_run(suite: StoredSuite, key: str) -> None:
    """The document goes last, so that a second attempt still finds what is left."""
    journal.discard(suite, key)
    for path in (notes_file(suite, key), suite.of_run("replaced", key), suite.run(key)):
        remove_file(path)


def _origin(suite: StoredSuite, key: str) -> str | None:
    try:
        return msgspec.json.decode(read_file(suite.run(key)) or b"", type=_Origin).rejudged_from
    except ValueError:
        return None
