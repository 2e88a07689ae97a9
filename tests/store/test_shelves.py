"""With every run taken for large, so that each is read by another process and shown from a file."""

import contextlib
import re
import secrets
import sqlite3
from pathlib import Path

import pytest

from digline.host.access import memory_cache
from digline.store import aside, shelves
from digline.store.areas import drop_caches
from digline.store.runs import RUNS
from digline.store.shelves import SHELVES
from tests.support.marked import MARKER, marked
from tests.support.site import case_token

pytestmark = pytest.mark.slow


@pytest.fixture
def large(monkeypatch):
    def from_now_on():
        monkeypatch.setattr(aside, "LARGE", 1)
        memory_cache._kept.clear()

    return from_now_on


def read(person, site, *paths):
    """Each address is new, so no page is merely remembered."""
    replies = [person.get(f"{site.suite}{path}", params={"n": secrets.token_hex(8)}) for path in paths]
    assert [reply.status_code for reply in replies] == [200] * len(paths)
    return [re.sub(r"n=[0-9a-f]{16}", "", reply.text) for reply in replies]


@pytest.mark.parametrize("who", ["owner", "house"])
def test_a_large_run_has_the_pages_of_a_small_one_and_the_house_no_name(site, large, who):
    person, paths = site.person(who), ("", f"/runs/{site.worse}", f"/cases/{case_token(site)}")
    small = read(person, site, *paths)
    assert SHELVES.files(site.stored) == []

    large()
    drop_caches(site.stored)
    assert read(person, site, *paths) == small
    held = b"".join(file.read_bytes() for file in SHELVES.files(site.stored))
    assert held and (MARKER.encode() in held) == (who == "owner")


def edited(file):
    with contextlib.closing(sqlite3.connect(file)) as db, db:
        db.execute("UPDATE shelf SET value = replace(value, 'fail', 'pass')")


@pytest.mark.parametrize("harm", [Path.unlink, lambda file: file.write_bytes(b"rubbish" * 999), edited])
def test_a_shelf_that_is_deleted_or_damaged_under_an_open_report_is_made_again(site, large, harm):
    owner, case = site.person("owner"), f"/cases/{case_token(site)}"
    expected = read(owner, site, case)
    large()
    read(owner, site, f"/runs/{site.worse}")
    [file] = SHELVES.files(site.stored)
    harm(file)
    assert read(owner, site, case) == expected


def test_an_erasure_reaches_the_shelves(site, large, cli):
    large()
    owner, case = site.person("owner"), f"/cases/{case_token(site)}"
    assert marked("case") in read(owner, site, case)[0] and len(SHELVES.files(site.stored)) == 4

    cli("erase", "--case", marked("case"), "--yes")
    assert SHELVES.files(site.stored) == []
    assert marked("case") not in read(owner, site, case)[0]


def test_a_shelf_that_is_being_made_when_the_caches_are_emptied_leaves_nothing(stored, monkeypatch):
    monkeypatch.setattr(shelves, "is_large", lambda files: True)
    found = ["Ottavia", "erased"]

    def make():
        name = found.pop(0)
        drop_caches(stored)
        yield "case", f'"{name}"'.encode()

    assert shelves.shelf_of(stored, "", [], make).get("case", str) == "erased"
    assert SHELVES.files(stored) == []


def test_the_oldest_shelves_make_room_and_a_full_disk_gets_none(stored, monkeypatch):
    monkeypatch.setattr(shelves, "is_large", lambda files: True)
    monkeypatch.setattr(shelves, "_ROOM", 1)
    made = [shelves.shelf_of(stored, n, [], lambda n=n: [("n", b"%d" % n)]) for n in range(6)]
    assert len(SHELVES.files(stored)) == 4
    assert [shelf.get("n", int) for shelf in made] == list(range(6))

    drop_caches(stored)
    monkeypatch.setattr(shelves, "_SPARE_ROOM", 2**62)
    assert shelves.shelf_of(stored, "", [], lambda: [("n", b"7")]).get("n", int) == 7
    assert SHELVES.files(stored) == []


def test_a_large_run_that_is_damaged_is_named(site, large):
    large()
    RUNS.file(site.stored, site.worse).write_text("{")
    reply = site.person("owner").get(f"{site.suite}/runs/{site.worse}")
    assert reply.status_code != 200 and "is damaged" in reply.text
