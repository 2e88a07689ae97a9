from pathlib import Path

from digline.core import CaseResult
from digline.core.scores import Scored
from digline.run.totals import NO_CALLS
from digline.store.base.locks import is_running, run_lock_file, writer_lock
from digline.store.runs import journal
from digline.store.runs.journal_area import JOURNALS
from tests.support.builders import day

HEADER = journal.Header(2, day(1), "a" * 16, "", "", None, {}, total=3)


def test_progress_is_read_while_the_journal_is_written(stored):
    assert journal.progress_of(stored, HEADER.key) is None
    begun = journal.begin(stored, HEADER)
    assert journal.progress_of(stored, HEADER.key) == (0, 3)
    for name in "ab":
        begun.scores.add(scored := Scored(CaseResult(name), NO_CALLS))
        begun.add_case(scored)
    with JOURNALS.file(stored, HEADER.key).open("ab") as file:
        file.write(b'{"case": {"cut sh')
    assert journal.progress_of(stored, HEADER.key) == (2, 3)
    resumed = journal.read_journal(stored, HEADER.key)
    resumed.scores.keep_only(["a"])
    resumed.add_resumption(day(2), total=3)
    assert journal.progress_of(stored, HEADER.key) == (1, 3)


def test_a_lock_file_is_removed_only_once_it_is_let_go(stored, monkeypatch):
    lock, unlink = run_lock_file(stored, HEADER.key), Path.unlink

    def as_on_windows(path, **options):
        # The writer's file stands for one that another process has open.
        if (path == lock and is_running(stored, HEADER.key)) or path.match("*.writers/*.lock"):
            raise PermissionError("The file is in use")
        unlink(path, **options)

    monkeypatch.setattr(Path, "unlink", as_on_windows)
    with writer_lock(stored), journal.holding(stored, HEADER.key):
        assert lock.exists()
    assert not lock.exists()
