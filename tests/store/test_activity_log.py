import json
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from digline.core.events import Event, Promoted, Read, SignedOut
from digline.store.activity_log import ACTIVITY, ActivityLog
from tests.support.builders import day


@pytest.fixture
def log(tmp_path):
    log = ActivityLog(tmp_path, "acme")
    for n in range(1, 5):
        log.record(
            Promoted(suite="support", run=f"run-{n}", replacing=None, reason=f"reason {n}"),
            by="owner",
            at=day(n),
        )
    return log


def tamper(root, statements):
    with closing(sqlite3.connect(ACTIVITY.at(root, "acme"))) as db:
        db.executescript(statements)


@pytest.mark.parametrize(
    ("edit", "broken_at"),
    [
        *(
            (f"UPDATE entries SET {c} = 'x' WHERE number = 2", 2)
            for c in ("at", "actor", "action", "suite", "run", "details", "text_digest", "hash")
        ),
        ("UPDATE entries SET actor = x'00' WHERE number = 3", 3),
        ("DELETE FROM entries WHERE number = 1", 1),
        ("DELETE FROM entries WHERE number = 3", 3),
        ("UPDATE texts SET text = 'another' WHERE number = 4", 4),
        ("DELETE FROM texts WHERE number = 2", 2),
    ],
)
def test_any_edit_is_found(cli, log, tmp_path, edit, broken_at):
    assert "4 entries" in cli("activity", "--verify").out
    tamper(tmp_path, f"DROP TRIGGER no_edit; DROP TRIGGER no_removal; {edit}")
    assert f"altered at entry {broken_at}" in cli("activity", "--verify", expect=1).out


def test_a_log_cut_short_or_removed_is_found_by_a_hash_noted_earlier(cli, log, tmp_path):
    noted = json.loads(cli("activity", "--verify", "--json").out)["head"]
    log.record(SignedOut(), by="owner", at=day(5))
    cli("activity", "--verify", "--expecting", noted)
    with pytest.raises(sqlite3.IntegrityError, match="append-only"):
        tamper(tmp_path, "DELETE FROM entries WHERE number > 3")
    tamper(tmp_path, "DROP TRIGGER no_removal; DELETE FROM entries WHERE number > 3")
    assert "cut short" in cli("activity", "--verify", "--expecting", noted, expect=1).out
    ACTIVITY.at(tmp_path, "acme").unlink()
    cli("activity", "--verify", "--expecting", noted, expect=1)
    assert "nothing to verify" in cli("activity", "--verify", expect=64).err


def test_writers_at_once_make_one_chain(log):
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda n: log.record(Read(), by=f"half a pair \ud83d {n}", at=day(6)), range(24)))
    assert (log.check_chain().entries, log.check_chain().broken_at) == (28, None)


def test_a_damaged_log_lets_nothing_be_done_unrecorded(cli, tmp_path):
    cli("init")
    key = cli("run").out.strip()
    cli("project", "--run", key)
    next(tmp_path.glob(".digline/*/activity/*.sqlite")).write_text("damaged")
    for command in (["promote", "--replacing", "none"], ["project"], ["delete"]):
        done = cli(*command, "--run", key, expect=64)
        assert "activity.sqlite is damaged" in done.err and done.out == ""
    assert "no baseline" in cli("compare", expect=64).err


def test_an_event_of_a_later_release_is_kept_and_named(cli, log):
    class Archived(Event, frozen=True, kw_only=True):
        action = "archived"
        box: int

    log.record(Archived(box=7), by="owner", at=day(5))
    assert "does not know: archived" in cli("activity").out
    newest = json.loads(cli("activity", "--json").out)["entries"][-1]
    assert (newest["action"], newest["details"]) == ("archived", {"box": 7})
