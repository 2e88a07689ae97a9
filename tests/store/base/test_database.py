import sqlite3
import threading
from contextlib import closing

import pytest

from digline.core.refusals import Conflict
from digline.store.base.database import database
from digline.store.cache.disk import CACHE

MIGRATIONS = [["CREATE TABLE numbers (n)"]]


def test_a_file_that_another_holds_is_waited_for_and_then_busy(stored, monkeypatch):
    path = CACHE.file(stored, "numbers")

    def count():
        with database(path, MIGRATIONS) as db:
            return db.execute("SELECT count(*) FROM numbers").fetchone()[0]

    count()
    with closing(sqlite3.connect(path, isolation_level=None, check_same_thread=False)) as other:
        other.executescript("BEGIN EXCLUSIVE; INSERT INTO numbers VALUES (1)")
        with monkeypatch.context() as patch:
            patch.setattr("digline.store.base.database.LOCK_SECONDS", 0.05)
            with pytest.raises(Conflict, match="is busy"):
                count()
        (later := threading.Timer(0.1, other.commit)).start()
        assert count() == 1
        later.join()
