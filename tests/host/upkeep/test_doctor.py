"""Each finding is caused, and then mended as `doctor` says."""

import errno
import json
import os
import resource
import shlex
import shutil
import sqlite3
import subprocess
import tarfile
from contextlib import closing
from functools import partial
from pathlib import Path

import pytest
from pyrage import x25519

from digline.clock import timestamp
from digline.core.notices import Notice
from digline.store.activity_log import ACTIVITY
from digline.store.baselines.baseline import BASELINES
from digline.store.name_table.table import NAME_TABLE, NAME_TABLE_ID
from digline.store.people.accounts import ACCOUNTS
from digline.store.people.outbox import Outbox, Recipient
from digline.store.requests.worker_state import Served, serve_only, worker_lock
from digline.store.runs.details import DETAILS
from digline.store.runs.documents import RUNS, read_run
from digline.store.upkeep import LAST_BACKUP, note_backup
from tests.support.builders import DIGLINE, eventually
from tests.support.lived_in import SUITE
from tests.support.site import visitor
from tools.catalogues import ROOT
from tools.system_packages import program

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")


@pytest.fixture
def findings(cli, run):
    cli("promote", "--run", run(), "--replacing", "none")
    cli("backup", "--out", "backup.tar.gz", "--unencrypted")

    def call(*checks):
        found = json.loads(cli("doctor", "--json", expect=int(bool(checks))).out)["findings"]
        assert {each["check"] for each in found} == set(checks), found
        return found

    call()
    return call


def restore_file(path, root):
    with tarfile.open("backup.tar.gz") as backup:
        path.write_bytes(backup.extractfile(path.relative_to(root).as_posix()).read())


@pytest.mark.parametrize("fault", ["open", "closed", pytest.param("another's", marks=needs_root)])
def test_permissions_and_owners(findings, stored, fault):
    path = NAME_TABLE_ID.file(stored)
    os.chown(path, 4242, 4242) if fault == "another's" else path.chmod(0o644 if fault == "open" else 0o400)
    [found] = findings("permissions")
    subprocess.run(found["fix"], shell=True, check=True)
    findings()


def test_free_space(findings, monkeypatch, tmp_path):
    usage = shutil.disk_usage(tmp_path)._replace(free=2**20)
    monkeypatch.setattr("shutil.disk_usage", lambda path: usage)
    assert "1 MB are free" in findings("space")[0]["finding"]


@pytest.mark.parametrize(
    ("area", "also"),
    [(RUNS, ()), (DETAILS, ()), (NAME_TABLE, ["name_tables"]), (ACTIVITY, ["activity"])],
    ids=["run", "details", "name table", "log"],
)
def test_a_damaged_file(findings, stored, area, also):
    [path] = area.files(stored)
    path.write_bytes(path.read_bytes()[:150])
    found = findings("files", *also)[0]
    assert path.name in found["finding"] and "from a backup" in found["fix"]
    restore_file(path, stored.root)
    findings()


def test_a_newer_file(findings, stored):
    [path] = DETAILS.files(stored)
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA user_version = 9")
    assert findings("files")[0]["fix"] == "Upgrade digline."


@pytest.mark.strays
def test_a_file_that_digline_did_not_write(findings, stored):
    (stray := RUNS.folder(stored) / "notes.txt").touch(0o600)
    assert "Move it out" in findings("files")[0]["fix"]
    stray.unlink()
    findings()


@pytest.mark.parametrize(("area", "check"), [(NAME_TABLE, "name_tables"), (BASELINES, "files")])
def test_a_lost_name_table_or_baseline(findings, stored, area, check):
    (path := area.file(stored)).rename("aside")
    assert "from a backup" in findings(check)[0]["fix"]
    Path("aside").rename(path)
    findings()


def test_an_altered_log(findings, stored):
    with closing(sqlite3.connect(ACTIVITY.file(stored))) as db:
        db.executescript("DROP TRIGGER no_edit; UPDATE entries SET actor = 'x' WHERE number = 2")
    assert "entry 2" in findings("activity")[0]["finding"]
    restore_file(ACTIVITY.file(stored), stored.root)
    findings()


@pytest.mark.parametrize("when", [None, "2020-01-01T00:00:00+00:00"])
def test_no_backup_or_an_old_one(findings, cli, tmp_path, when):
    note_backup(tmp_path, when) if when else LAST_BACKUP.at(tmp_path).unlink()
    command = findings("backup")[0]["fix"].replace("FOLDER", ".")
    cli(*shlex.split(command.replace("AGE_KEY", str(x25519.Identity.generate().to_public())))[1:])
    findings()


def test_the_worker_and_its_sandbox(findings, stored, monkeypatch, sandbox):
    serve_only(stored.root, {stored: Served(1, "main", confined=False)})
    assert ["No worker" in each["finding"] for each in findings("worker")] == [True, False]
    serve_only(stored.root, {stored: Served(1, "main", confined=True)})
    with worker_lock(stored.root):
        findings()
        monkeypatch.setenv("PATH", "")
        assert "bubblewrap" in findings("worker")[0]["fix"]


def test_notifications_that_fail(findings, tmp_path):
    outbox = Outbox(tmp_path)
    outbox.take("acme", 1, Notice("test", "acme", "support"), [Recipient("mail", "anna")], timestamp())
    outbox.failed(delivery := outbox.next_due("mail", timestamp()), "waiting", timestamp())
    findings("notifications")
    outbox.sent(delivery, timestamp())
    findings()


@pytest.mark.parametrize("command", ["delete", "prune"])
def test_an_erasure_that_a_full_disk_stopped_is_found_and_locks_out_no_removal(
    findings, cli, run, stored, command
):
    (stored.root / "suite.py").write_text(SUITE.replace('"Zeno Neri"', '"z" * 60_000'))
    large = run()
    (stored.root / "suite.py").write_text(SUITE)

    def on_a_full_disk(*arguments):
        limited = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (100_000, 100_000))
        return subprocess.run([DIGLINE, *arguments], preexec_fn=limited, capture_output=True, text=True)

    assert on_a_full_disk("erase", "--case", "ottavia-17", "--yes").returncode == 64
    assert "is not finished" in on_a_full_disk("doctor").stdout
    flags = ("--run", large) if command == "delete" else ("--keep-days", "0")
    assert on_a_full_disk(command, *flags).returncode == 0
    assert not any(
        b"ottavia" in path.read_bytes() for path in stored.root.glob(".digline/**/*") if path.is_file()
    )
    findings()


@needs_root
def test_what_root_makes_in_anothers_store_is_that_users(cli, run, tmp_path):
    (top := tmp_path / ".digline").mkdir(0o700)
    os.chown(top, 4242, 4343)
    cli("promote", "--run", run(), "--replacing", "none")
    for command in ("list", "project", "token create --tenant acme", "erase --case anna --yes"):
        cli(*command.split())
    cli("backup", "--out", "backup", "--unencrypted")
    (new := tmp_path / "new").mkdir()
    os.chown(new, 4242, 4343)
    cli("restore", "backup", "--store", new)
    owners = {(path.stat().st_uid, path.stat().st_gid) for path in (*top.rglob("*"), *new.rglob("*"))}
    assert owners == {(4242, 4343)}


def test_a_full_disk_is_a_507_with_no_path_and_the_server_is_not_ready(site, monkeypatch):
    stranger, house = site.stranger(), visitor(site, "pipeline's token")
    assert stranger.get("/readyz").status_code == 200

    def full(*arguments, **options):
        raise OSError(errno.ENOSPC, "No space left on device")

    (ACTIVITY.top(site.stored) / ".gitignore").unlink()
    with monkeypatch.context() as patch:
        patch.setattr("tempfile.mkstemp", full)
        reply = house.get(f"/api/v1{site.suite}/baseline")
        assert (reply.status_code, reply.json()["error"]) == (507, "The server's disk is full.")
        eventually(lambda: stranger.get("/readyz").text == "the disk is full")
        assert (stranger.get("/readyz").status_code, stranger.get("/healthz").text) == (503, "ok")
    ACCOUNTS.at(site.root).write_text("damaged" * 100)
    eventually(lambda: stranger.get("/readyz").text == "the store cannot be read")


def test_health_waits_for_no_page(site, monkeypatch):
    async def never(*arguments):
        raise AssertionError("it took a thread, and would wait when pages have them all")

    monkeypatch.setattr("digline.server.dispatch.run_in_threadpool", never)
    assert site.stranger().get("/healthz").text == "ok"


def test_a_run_over_the_limit_loses_its_longest_answers_and_says_so(cli, stored, monkeypatch, tmp_path):
    (tmp_path / "suite.py").write_text("""
from digline.core import Contains
from digline.run import Case, Response, Suite
target = lambda case: Response("x" * int(case.id))
cases = [Case(str(n)) for n in (10, 70_000, *range(60_000, 60_020))]
suite = Suite("acme", "test", "support", [Contains("x")], cases, record_responses=True)
""")
    monkeypatch.setenv("DIGLINE_MAX_DOCUMENT_MB", "1")
    done = cli("run")
    run = read_run(stored, done.out.strip())
    assert "4 answers were too long to record" in done.err and run.results[0].responses[0].output == "x" * 10
    assert all(case.passes for case in run.results)


@pytest.mark.slow
def test_the_units_pass_systemd_analyze(tmp_path):
    for unit in (ROOT / "examples" / "systemd").glob("digline-*"):
        text = unit.read_text().replace("/opt/digline/bin/digline", str(DIGLINE))
        (tmp_path / unit.name).write_text(text)
    units = sorted(tmp_path.iterdir())
    done = subprocess.run(
        [program("systemd-analyze", "systemd"), "verify", *units], capture_output=True, text=True
    )
    assert (len(units), done.returncode) == (6, 0) and "digline" not in done.stdout + done.stderr, done.stderr
