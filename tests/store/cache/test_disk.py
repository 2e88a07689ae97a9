import contextlib
import re
import secrets
import shutil
import sqlite3
from dataclasses import replace
from pathlib import Path

import pytest

from digline.store.areas import drop_caches
from digline.store.cache import disk, memory, subprocesses
from digline.store.cache.disk import CACHE, EARLIER_CACHES, CacheEntry
from digline.store.runs.documents import RUNS
from tests.support.builders import eventually
from tests.support.marked import MARKER, marked
from tests.support.site import case_token

pytestmark = pytest.mark.slow


@pytest.fixture
def large(monkeypatch):
    """Every run is then taken for large, and read by another process."""

    def from_now_on():
        monkeypatch.setattr(subprocesses, "LARGE", 1)
        memory._kept.clear()

    return from_now_on


def read(person, site, *paths):
    """Each address is new, so no page is merely remembered."""
    replies = [person.get(f"{site.suite}{path}", params={"n": secrets.token_hex(8)}) for path in paths]
    assert [reply.status_code for reply in replies] == [200] * len(paths)
    return [re.sub(r"n=[0-9a-f]{16}", "", reply.text) for reply in replies]


@pytest.mark.parametrize("who", ["owner", "house"])
@pytest.mark.long
def test_a_large_run_has_the_pages_of_a_small_one_and_the_house_no_name(site, large, who):
    person, paths = site.person(who), ("", f"/runs/{site.worse}", f"/cases/{case_token(site)}")
    small = read(person, site, *paths)

    large()
    drop_caches(site.stored)
    eventually(lambda: read(person, site, *paths) == small)  # a list does not wait for a slow index
    assert read(person, site, *paths) == small
    held = b"".join(file.read_bytes() for file in CACHE.files(site.stored))
    assert held and (MARKER.encode() in held) == (who == "owner")


def edited(file):
    with contextlib.closing(sqlite3.connect(file)) as db, db:
        db.execute("UPDATE parts SET value = replace(value, 'fail', 'pass')")


@pytest.mark.parametrize("harm", [Path.unlink, lambda file: file.write_bytes(b"rubbish" * 999), edited])
@pytest.mark.long
def test_an_entry_that_is_deleted_or_damaged_under_an_open_report_is_made_again(site, large, harm):
    owner, case = site.person("owner"), f"/cases/{case_token(site)}"
    expected = read(owner, site, case)
    large()
    read(owner, site, f"/runs/{site.worse}")
    for file in CACHE.files(site.stored):
        harm(file)
    assert read(owner, site, case) == expected


def test_an_erasure_reaches_the_cache(site, cli):
    owner, case = site.person("owner"), f"/cases/{case_token(site)}"
    assert marked("case") in read(owner, site, case)[0]
    assert any(marked("case").encode() in file.read_bytes() for file in CACHE.files(site.stored))

    cli("erase", "--case", marked("case"), "--yes")
    assert CACHE.files(site.stored) == []
    assert marked("case") not in read(owner, site, case)[0]


def entry(stored, subject, make):
    return CacheEntry(stored, subject, RUNS.file(stored, "source"), make).open()


def test_an_entry_that_is_being_made_when_the_cache_is_emptied_leaves_nothing(stored):
    found = ["Ottavia", "erased"]

    def make():
        name = found.pop(0)
        drop_caches(stored)
        yield "case", name

    assert entry(stored, "", make).get("case", str) == "erased"
    assert CACHE.files(stored) == []


def test_an_entry_follows_every_file_that_it_read_and_never_those_of_another_copy(stored, tmp_path_factory):
    def text(suite):
        return entry(suite, "", lambda: [("text", RUNS.file(suite, "other").read_text())]).get("text", str)

    RUNS.write(stored, b"old", "other")
    assert text(stored) == "old"
    copy = replace(stored, root=shutil.copytree(stored.root, tmp_path_factory.mktemp("copy") / "store"))
    RUNS.write(copy, b"copied", "other")
    assert (text(copy), text(stored)) == ("copied", "old")
    RUNS.write(stored, b"new", "other")
    assert text(stored) == "new"


def test_the_oldest_entries_make_room_and_a_full_disk_gets_none(stored, monkeypatch):
    monkeypatch.setattr(disk, "_ROOM", 1)
    made = [entry(stored, n, lambda n=n: [("n", n), ("bulk", "x" * 2**21)]) for n in range(6)]
    assert len(CACHE.files(stored)) == 4
    assert [each.get("n", int) for each in made] == list(range(6))
    drop_caches(stored)
    monkeypatch.setattr(disk, "is_large", lambda file: True)
    monkeypatch.setattr(disk, "_SPARE_ROOM", 2**62)
    assert entry(stored, "", lambda: [("n", 7)]).get("n", int) == 7
    assert CACHE.files(stored) == []


def test_emptying_takes_the_caches_of_earlier_releases_too_and_of_that_suite_alone(stored):
    other = replace(stored, name="billing")
    for suite in (stored, other):
        for area in (CACHE, *EARLIER_CACHES):
            area.write(suite, b"Ottavia", "any")
    drop_caches(stored)
    assert {"billing" in str(path) for path in stored.root.rglob("*.sqlite")} == {True}


def test_a_large_run_that_is_damaged_is_named(site, large):
    large()
    RUNS.file(site.stored, site.worse).write_text("{")
    reply = site.person("owner").get(f"{site.suite}/runs/{site.worse}")
    assert reply.status_code != 200 and "is damaged" in reply.text
