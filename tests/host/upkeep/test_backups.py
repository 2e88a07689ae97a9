import errno
import io
import json
import os
import re
import subprocess
import sys
import tarfile
import threading
from pathlib import Path

import pytest
from pyrage import x25519

from digline.store.cases.reviews import REVIEWS
from digline.store.runs.documents import RUNS
from digline.store.runs.journal_area import JOURNALS
from digline.store.upkeep import last_backup
from tests.support.builders import DIGLINE, eventually
from tests.support.pipeline import function_that
from tools.system_packages import program


@pytest.fixture
def key(tmp_path):
    """Gives the public one. The private one is in key.txt."""
    identity = x25519.Identity.generate()
    (tmp_path / "key.txt").write_text(f"# a comment\r\n{identity}\r\n")
    return str(identity.to_public())


@pytest.mark.slow
def test_a_backup_of_a_store_at_work_restores_to_a_sound_one(pipeline, cli, key, tmp_path):
    pipeline.use_function()
    pipeline.with_baseline()
    red = pipeline.pull_request(function_that('return Response("Go away")'))
    trial = json.loads(pipeline.verdict(red, "--json", expect=1).out)["run_key"]
    pipeline.start_worker()
    stop, backups = threading.Event(), []

    def keep_asking():
        while not stop.wait(0.05):
            pipeline.api.post(f"/api/v1{pipeline.suite}/threads", json={"text": os.urandom(4).hex()})
            pipeline.api.get(f"/api/v1{pipeline.suite}/baseline")

    slow = function_that('__import__("time").sleep(0.5)')
    held = function_that('while not __import__("os").path.exists("go"): __import__("time").sleep(0.05)')
    (tmp_path / "suite.py").write_text(held["suite.py"].replace('"support"', '"by-hand"'))
    run = [DIGLINE, "run", "--cases", pipeline.cases, "--store", pipeline.store]
    pipeline.ask(commit := pipeline.pull_request(slow), expect=75)
    (asking := threading.Thread(target=keep_asking)).start()
    with subprocess.Popen(run, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as running:
        try:
            eventually(lambda: JOURNALS.suite_names(pipeline.store, "acme"))
            while len(backups) < 3:
                backups.append(tmp_path / f"{len(backups)}.age")
                pipeline.owner("backup", "--out", backups[-1], "--recipient", key)
        finally:
            (tmp_path / "go").touch()
            stop.set()
            asking.join()
    assert running.returncode == 0
    pipeline.ask(commit, "--wait", 60, expect=0)

    def said(store):
        named = ("--name", "support", "--store", store)
        return cli("project", *named).out, cli("compare", "--run", trial, "--json", *named, expect=1).out

    for backup in backups:
        cli("restore", backup, "--store", store := backup.with_suffix(""), "--identity", "key.txt")
        assert not list(store.glob(".digline/*/cache"))
        cli("doctor", "--store", store)
        assert said(store) == said(pipeline.store)


@pytest.mark.slow
def test_age_and_tar_open_it_without_digline(cli, run, key, tmp_path):
    made = run()
    (tmp_path / "backups").mkdir()
    backup = Path(cli("backup", "--out", "backups", "--recipient", key).out.strip())
    assert backup.stat().st_mode & 0o077 == 0 and os.listdir("backups") == [backup.name]  # noqa: PTH208
    script = f"{program('age', 'age')} -d -i ../key.txt {backup.name} | tar -xz && sha256sum -c SHA256SUMS"
    subprocess.run(script, shell=True, cwd="backups", check=True, capture_output=True)
    assert made in cli("list", "--store", "backups").out


def test_a_person_who_was_erased_after_the_backup_is_absent_after_a_restore(
    cli, lived_in, run, key, tmp_path
):
    cli("token", "create", "--tenant", "acme", "--label", "the pipeline")
    cli("backup", "--out", "before.age", "--recipient", key)
    cli("erase", "--matching", "Ottavia Quaglia", "--reference", "R-1", "--yes")
    (tmp_path / "suite.py").write_text((tmp_path / "suite.py").read_text().replace('"zeno"', '"late"'))
    run()
    cli("erase", "--case", "late", "--yes")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SUITE", "newer")
        run()
        cli("erase", "--case", "anna", "--reference", "R-3", "--yes")
    (tmp_path / "receipts.json").write_text(cli("erase", "--receipts").out, "utf-16")

    restore = ("restore", "before.age", "--identity", "key.txt", "--store")
    assert "is back" in cli(*restore, "as-it-was").out
    said = cli(*restore, "new", "--erasures", "receipts.json").out
    assert "the pipeline" in said
    assert re.search(r"R-3\n.*\n  It could not be applied to newer", said)
    assert not any(
        b"ottavia-17" in path.read_bytes() for path in (tmp_path / "new").rglob("*") if path.is_file()
    )
    assert cli("project", "--store", "new").out == (tmp_path / "baseline.json").read_text()
    assert "2 cases were erased earlier" in cli("run", "--store", "new").err
    cli("activity", "--verify", "--store", "new")


def test_a_folder_that_is_a_link_to_another_disk_is_backed_up(cli, run, stored, tmp_path):
    made = run()
    RUNS.folder(stored).rename(tmp_path / "disk")
    RUNS.folder(stored).symlink_to(tmp_path / "disk")
    cli("backup", "--out", "backup", "--unencrypted")
    cli("restore", "backup", "--store", "new")
    assert made in cli("list", "--store", "new").out


@pytest.mark.parametrize("folder", ["", "runs", "runs/support", "details"])
def test_a_link_to_a_disk_that_is_not_mounted_is_not_an_empty_folder(cli, run, stored, tmp_path, folder):
    run()
    link = RUNS.top(stored).parent / folder
    link.rename(tmp_path / "disk")
    link.symlink_to(tmp_path / "not-mounted")
    assert "not there" in cli("backup", "--out", "b", "--unencrypted", expect=64).err
    if folder.startswith("runs"):
        assert "not there" in cli("list", expect=64).err
    link.unlink()
    (tmp_path / "disk").rename(link)


def test_an_encrypted_backup_whose_last_write_fails_is_not_made(cli, run, key, tmp_path, monkeypatch):
    class Full(io.FileIO):
        def write(self, data):
            if self.tell() + len(data) > 1000:  # the header fits
                raise OSError(errno.ENOSPC, "No space left on device")
            return super().write(data)

    run()
    real = Path.open
    monkeypatch.setattr(
        Path, "open", lambda path, *a, **k: Full(path, "w") if path.name == "partial" else real(path, *a, **k)
    )
    assert "No space left" in cli("backup", "--out", "b", "--recipient", key, expect=64).err
    assert not (tmp_path / "b").exists() and last_backup(tmp_path) is None


def with_member(data, name, kind=tarfile.REGTYPE):
    with (
        tarfile.open(fileobj=io.BytesIO(data)) as old,
        tarfile.open(fileobj=(out := io.BytesIO()), mode="w:gz") as new,
    ):
        for member in old:
            if name is not None or "/runs/support/2" not in member.name:
                new.addfile(member, old.extractfile(member))
        if name:
            (added := tarfile.TarInfo(name)).type, added.linkname = kind, "../.."
            new.addfile(added)
    return out.getvalue()


def flipped(data, at):
    return data[:at] + bytes([data[at] ^ 1]) + data[at:][1:]


def test_a_bad_archive_is_refused_and_leaves_nothing(cli, run, key, tmp_path):
    run()
    cli("backup", "--out", "clear", "--unencrypted")
    cli("backup", "--out", "sealed", "--recipient", key)
    (tmp_path / "other.txt").write_text(str(x25519.Identity.generate()))
    clear, sealed = (tmp_path / "clear").read_bytes(), (tmp_path / "sealed").read_bytes()
    foreign = (
        "../out",
        str(tmp_path / "out"),
        ".digline/../../out",
        ".digline/acme/runs/../../../../out",
        "suite.py",
    )
    bad = [
        *(
            (each, None, "cut short")
            for each in (b"", clear[:-4], clear[:500], flipped(clear, len(clear) // 2))
        ),
        *((each, "key.txt", "cut short") for each in (sealed[:-1], sealed[:300], flipped(sealed, -20))),
        (with_member(clear, None), None, "cut short"),
        (with_member(clear, ".digline/acme/runs/support/added.json"), None, "cut short"),
        *((with_member(clear, name), None, "no file of a store") for name in foreign),
        (with_member(clear, ".digline/acme/runs/link", tarfile.SYMTYPE), None, "no file of a store"),
        (sealed, "other.txt", "not the key"),
        (sealed, "suite.py", "no private key"),
        (sealed, None, "--identity"),
        (clear, "key.txt", "not encrypted"),
    ]
    (tmp_path / "bad").touch()
    before = set(tmp_path.rglob("*"))
    for data, identity, words in bad:
        (tmp_path / "bad").write_bytes(data)
        flags = ("--identity", identity) if identity else ()
        assert words in cli("restore", "bad", "--store", "new", *flags, expect=64).err
        assert set(tmp_path.rglob("*")) == before
    assert "has a store already" in cli("restore", "clear", "--store", ".", expect=64).err
    assert (
        "not a file of receipts"
        in cli("restore", "clear", "--store", "new", "--erasures", "suite.py", expect=64).err
    )


def test_a_backup_that_cannot_be_whole_is_not_made(cli, run, stored, key, monkeypatch, tmp_path):
    run()
    cli("backup", "--out", "b", expect=64)
    secret = (tmp_path / "key.txt").read_text().split()[-1]
    assert secret not in cli("backup", "--out", "b", "--recipient", secret, expect=64).err
    assert "exists already" in cli("backup", "--out", "suite.py", "--unencrypted", expect=64).err
    REVIEWS.write(stored, b"damaged" * 100)
    assert "reviews/support.sqlite" in cli("backup", "--out", "b", "--recipient", key, expect=64).err
    assert not list(tmp_path.glob("b")) + list(tmp_path.glob(".digline-*")) and last_backup(tmp_path) is None
    monkeypatch.setitem(sys.modules, "pyrage", None)
    assert ".[backup]" in cli("backup", "--out", "b", "--recipient", key, expect=64).err


def test_a_folder_that_was_never_made_is_named(cli):
    cli("init"), cli("run")
    assert (
        "There is no folder nightly." in cli("backup", "--out", "nightly/b", "--unencrypted", expect=64).err
    )
