"""Sessions, throttling, and changing who has access, from a terminal and from the owner's page."""

import io
import re
import sqlite3
import time
from contextlib import closing

import pytest

from digline.host.accounts.people import accounts_of
from digline.host.accounts.throttle import Throttle, Throttled
from digline.store.people.accounts import ACCOUNTS, _hashed
from tests.support.marked import MARKER
from tests.support.site import PASSWORD, quick_hash

PEOPLE = "/tenants/acme/people"


def change(person, what, **fields):
    return person.submit(PEOPLE, change=what, **fields)


def signs_in(site, name, password):
    return site.stranger().submit("/login", username=name, password=password).status_code == 303


def test_guessing_is_throttled_alike_for_any_name_and_ends_with_time(site, monkeypatch):
    stranger = site.stranger()
    for name in ("owner", "nobody"):
        tries = [stranger.submit("/login", username=name, password="a guess").status_code for _ in range(6)]
        assert tries == [401] * 5 + [429]
    assert "15 minutes" in stranger.submit("/login", username="OWNER", password=PASSWORD).text
    assert signs_in(site, "reader", PASSWORD)
    later = time.time() + 16 * 60
    monkeypatch.setattr(time, "time", lambda: later)
    assert signs_in(site, "owner", PASSWORD)


@pytest.mark.parametrize(
    ("attempt", "most"), [(lambda n: ("anna", str(n)), 20), (lambda n: (str(n), "::1"), 100)]
)
def test_guesses_from_many_addresses_or_at_many_names_are_throttled_too(attempt, most):
    throttle = Throttle()
    for n in range(most):
        throttle.admit(*attempt(-1))  # those who know their password do not count
        throttle.forgive(*attempt(-1))
        throttle.admit(*attempt(n))
    with pytest.raises(Throttled):
        throttle.admit(*attempt(most))


@pytest.mark.parametrize(
    "command", [["logout"], ["remove"], ["remove", "--tenant", "acme"], ["passwd", "--password-stdin"]]
)
def test_a_command_ends_the_sessions_at_once(cli, site, monkeypatch, command):
    reader, owner = site.person("reader"), site.person("owner")
    assert "reader  acme:reader  1 open session" in cli("user", "list").out
    monkeypatch.setattr("sys.stdin", io.StringIO("another password\n"))
    cli("user", *command, "Reader")
    assert (reader.get(site.suite).status_code, owner.get(site.suite).status_code) == (303, 200)
    assert signs_in(site, "reader", PASSWORD) == (command == ["logout"])
    assert "no account nobody" in cli("user", *command, "nobody", expect=64).err


def test_a_role_is_held_in_each_tenant_apart_and_changes_under_an_open_session(cli, site):
    neighbour = site.person("neighbour")
    cli("user", "add", "neighbour", "--role", "reader", "--tenant", "acme")
    assert (
        MARKER in neighbour.get(f"{site.suite}/runs/latest").text and neighbour.get(PEOPLE).status_code == 403
    )
    cli("user", "role", "neighbour", "--role", "house", "--tenant", "acme")
    assert MARKER not in neighbour.get(f"{site.suite}/runs/latest").text
    cli("user", "remove", "neighbour", "--tenant", "acme")
    assert [neighbour.get(path).status_code for path in (site.suite, "/tenants/elsewhere/people")] == [
        404,
        200,
    ]


def test_the_owner_manages_people_and_each_change_is_logged(cli, site):
    owner = site.person("owner")
    assert "too short" in change(owner, "add", name="anna", password="short", role="reader").text
    assert "consent code." in change(owner, "add", name="Neighbour", password=PASSWORD, role="reader").text
    assert change(owner, "add", name="anna", password=PASSWORD, role="king").status_code == 400
    assert change(owner, "add", name="anna", password=PASSWORD, role="reader").status_code == 303
    anna = site.person("anna")
    anna.submit("/password", present=PASSWORD, new="her own password", again="her own password")
    change(owner, "role", name="anna", role="owner")
    assert anna.get(PEOPLE).status_code == 200
    change(owner, "end_sessions", name="anna")
    assert anna.get(PEOPLE).status_code == 303
    change(owner, "password", name="anna", password="another password")
    assert signs_in(site, "anna", "another password")
    change(owner, "remove", name="anna")
    assert not signs_in(site, "anna", "another password")
    log = cli("activity", "--tenant", "acme").out
    for act in (
        "Gave anna the role: Data owner",
        "Signed anna out",
        "password of anna",
        "Removed the access",
    ):
        assert re.search(f"owner  .*{act}", log)


def test_an_owner_reaches_neither_another_tenants_people_nor_their_own_access(site):
    owner = site.person("owner")
    site.accounts.set_role("reader", "elsewhere", "owner")
    before = site.accounts.all()
    assert "neighbour" not in owner.get(PEOPLE).text and "elsewhere" not in owner.get(PEOPLE).text
    for name in ("neighbour", "OWNER"):
        for what in ("role", "password", "end_sessions", "remove"):
            assert change(owner, what, name=name, role="house", password="taken over").status_code in (
                400,
                409,
            )
    assert change(owner, "password", name="reader", password="taken over").status_code == 403
    assert site.accounts.all() == before and signs_in(site, "reader", PASSWORD)


def test_anyone_changes_their_own_password_by_giving_the_present_one(site):
    here, elsewhere = site.person("house"), site.person("house")
    assert (
        here.submit("/password", present="wrong", new="a new password", again="a new password").status_code
        == 403
    )
    assert "differ" in here.submit("/password", present=PASSWORD, new="a new password", again="another").text
    here.submit("/password", present=PASSWORD, new="a new password", again="a new password")
    assert (here.get("/").status_code, elsewhere.get("/").status_code) == (200, 303)
    assert signs_in(site, "house", "a new password")


def test_the_first_accounts_file_opens_with_its_people_and_sessions(tmp_path):
    ACCOUNTS.at(tmp_path).parent.mkdir(parents=True)
    with closing(sqlite3.connect(ACCOUNTS.at(tmp_path))) as db:
        db.executescript(f"""
            CREATE TABLE accounts (name TEXT PRIMARY KEY COLLATE NOCASE, password_hash TEXT, locale TEXT);
            CREATE TABLE roles (
                account TEXT NOT NULL COLLATE NOCASE REFERENCES accounts ON DELETE CASCADE,
                tenant TEXT NOT NULL, role TEXT NOT NULL, PRIMARY KEY (account, tenant));
            CREATE TABLE sessions (
                secret_hash TEXT PRIMARY KEY,
                account TEXT NOT NULL COLLATE NOCASE REFERENCES accounts ON DELETE CASCADE,
                expires_at REAL NOT NULL);
            INSERT INTO accounts VALUES ('anna', '{quick_hash()}', 'it');
            INSERT INTO roles VALUES ('anna', 'acme', 'owner');
            INSERT INTO sessions VALUES ('{_hashed("secret")}', 'anna', 1e12);
            PRAGMA user_version = 1""")
    anna = accounts_of(tmp_path).in_session("secret")
    assert (anna.name, anna.locale, anna.roles, anna.has_password) == ("anna", "it", {"acme": "owner"}, True)
    assert accounts_of(tmp_path).password_hash("anna") == quick_hash()
