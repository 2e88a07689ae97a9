import sqlite3
from contextlib import closing

import pytest

from digline.core import run_to_json
from digline.core.refusals import Unreadable
from digline.host.privacy.projections import project_baseline
from digline.store.name_table import minting
from digline.store.name_table.table import NAME_TABLE
from tests.support.builders import approve, stored_run
from tests.support.marked import marked_run


@pytest.mark.parametrize(
    "lose", [lambda p: p.unlink(), lambda p: p.write_bytes(b""), lambda p: p.write_bytes(b"x" * 999)]
)
def test_a_lost_name_table_is_never_replaced_in_silence(stored, lose):
    approve(stored, stored_run(stored, marked_run()))
    first = run_to_json(project_baseline(stored))
    table = NAME_TABLE.file(stored)
    backup = table.read_bytes()
    lose(table)
    for _ in range(2):
        with pytest.raises(Unreadable, match="backup"):
            project_baseline(stored)
    table.write_bytes(backup)
    assert run_to_json(project_baseline(stored)) == first


def test_a_database_from_a_newer_release_is_refused(stored):
    with minting(stored):
        pass
    with closing(sqlite3.connect(NAME_TABLE.file(stored))) as db:
        db.execute("PRAGMA user_version = 99")
    with pytest.raises(Unreadable, match="newer digline"), minting(stored):
        pass
