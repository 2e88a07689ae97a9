"""The migration of the files that 04c30ea kept beside each run."""

import sqlite3
import subprocess
import sys
import tarfile
from contextlib import closing
from dataclasses import replace

import pytest

from digline.store.base.layout import StoredSuite
from digline.store.erasure.guards import writing_run
from digline.store.name_table import NAME_TABLE
from digline.store.runs import earlier_details
from digline.store.runs.details import DETAILS, RunDetails
from tools.catalogues import ROOT

NAMED = ("--tenant", "acme", "--name", "support")


@pytest.fixture
def released(tmp_path):
    with tarfile.open(ROOT / "tests/releases/04c30ea.tar.gz") as archive:
        kept = [each for each in archive if "/repositories/" not in each.name]
        archive.extractall(tmp_path, kept, filter="data")
    return StoredSuite(tmp_path / "store", "acme", "support")


def as_written(suite):
    return {key: earlier_details.read(suite, key) for key in earlier_details.keys(suite)}


def as_read(suite, keys):
    return {key: RunDetails(suite, key).whole() for key in keys}


def killed_at_each_step(suite, *command):
    done = subprocess.run(
        [sys.executable, ROOT / "tests/support/killer.py", suite.root, *command, *NAMED],
        cwd=ROOT,
        capture_output=True,
        text=True,
        check=True,
    )
    steps = int(done.stdout.split()[-1])
    assert steps > 20
    return [replace(suite, root=suite.root / f"copy-{step}") for step in range(1, steps + 1)]


def test_a_run_is_migrated_when_it_is_first_read_but_not_while_another_is_made(released):
    before = as_written(released)
    assert any(
        case.passages and case.fields and case.digests for each in before.values() for case in each.cases
    )
    with writing_run(released):
        assert as_read(released, before) == before and DETAILS.keys(released) == []
    assert as_read(released, before) == before
    assert (earlier_details.keys(released), DETAILS.keys(released)) == ([], list(before))


@pytest.mark.slow
@pytest.mark.long
def test_a_migration_that_is_killed_at_any_point_loses_nothing(released, cli):
    before = as_written(released)
    for copy in killed_at_each_step(released, "migrate"):
        with writing_run(copy):  # so that reading finishes nothing
            assert as_read(copy, before) == before
        cli("migrate", *NAMED, "--store", copy.root)
        assert as_read(copy, before) == before and earlier_details.keys(copy) == []


@pytest.mark.long
def test_a_person_who_is_erased_during_a_killed_migration_stays_erased(released, cli):
    before = as_written(released)
    others = {key: [case for case in each.cases if case.id != "niccolò"] for key, each in before.items()}
    for copy in killed_at_each_step(released, "migrate")[::3]:
        cli("erase", "--matching", "Niccolò", "--yes", *NAMED, "--store", copy.root)
        assert {key: each.cases for key, each in as_read(copy, before).items()} == others
        files = (path for path in copy.root.glob(".digline/acme/*/support/*") if path.is_file())
        assert [
            path for path in files if b"iccol" in path.read_bytes() or b"ttavia" in path.read_bytes()
        ] == []


def test_migrate_says_what_it_merges_and_keeps_the_earlier_release_from_erasing(released, cli):
    command, count = ("migrate", *NAMED, "--store", released.root), len(earlier_details.keys(released))
    assert f"{count} runs would be merged" in cli(*command, "--dry-run").out
    assert f"{count} runs were merged" in cli(*command).out
    with closing(sqlite3.connect(NAME_TABLE.file(released))) as db:
        assert db.execute("PRAGMA user_version").fetchone()[0] > 2  # the newest that 04c30ea opens
