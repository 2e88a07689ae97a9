import os
import sqlite3
from contextlib import closing

import pytest

from digline.core import run_to_json
from digline.core.document.run import CaseResult
from digline.core.refusals import Refusal, Unreadable
from digline.host.privacy.projections import project_baseline
from digline.host.requests.given_cases import present_digest
from digline.store.erasure.guards import consistent_read
from digline.store.name_table import minting
from digline.store.name_table.table import NAME_TABLE, stored_names
from digline.store.receipts.intent import ERASURE_INTENT
from digline.store.requests.worker_state import Served, serve_only
from digline.store.runs.documents import write_run
from tests.support.builders import approve, run_of, stored_run, verdict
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


def test_a_name_that_was_read_before_an_erasure_gets_no_token_after_it(stored):
    ERASURE_INTENT.folder(stored).mkdir(parents=True)

    def mint_across_an_erasure():
        with consistent_read(stored), minting(stored) as mint:
            os.utime(ERASURE_INTENT.folder(stored), (1, 1))
            mint("group", "Ottavia's family")

    with pytest.raises(Refusal, match="being erased"):
        mint_across_an_erasure()
    assert stored_names(stored) == set()


def test_lifting_a_block_changes_the_cases_that_a_request_would_get(stored, cli, tmp_path):
    (file := tmp_path / "given.csv").write_text("id,question\nrow-7,Why?\nrow-8,How?\n")
    write_run(stored, run_of(CaseResult("row-7", [verdict()])))
    cli("erase", "--case", "row-7", "--yes")
    serve_only(stored.root, {stored: Served(1, "main", True, str(file), None, (), None)})
    blocked = present_digest(stored)
    cli("erase", "--lift", "row-7")
    assert "" != blocked != present_digest(stored) != ""
