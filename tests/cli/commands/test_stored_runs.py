import json
import os
import subprocess

import pytest

from digline.core import run_from_json
from digline.store.baselines.baseline import BASELINES
from digline.store.baselines.register import REGISTER
from digline.store.runs.documents import RUNS
from tests.support.builders import DIGLINE, run_of, snapshot
from tests.support.old_documents import document_at


@pytest.mark.parametrize("version", range(4, 21))
def test_migrate_rewrites_what_already_opens_and_loses_nothing(cli, stored, version):
    old = json.dumps(document_at(version))
    for path in (RUNS.file(stored, run_of().key), BASELINES.file(stored)):
        path.parent.mkdir(parents=True)
        path.write_text(old)
    before = snapshot(stored.root)
    assert cli("compare").out.startswith("Not worse")
    assert f"from schema {version}" in cli("migrate", "--dry-run").out
    assert snapshot(stored.root) == before
    assert "2 documents were rewritten" in cli("migrate").out
    for path in before:
        assert json.loads(path.read_text())["schema_version"] == 21
        assert run_from_json(path.read_text()) == run_from_json(old)
    assert "0 documents" in cli("migrate").out


def test_a_damaged_file_is_named_and_left_as_it_is_until_it_is_deleted(cli, measure, approved, stored):
    key = measure()
    RUNS.file(stored, key).write_text("{")
    listed = cli("list")
    assert f"! {key}  Damaged" in listed.out and approved in listed.out and key in listed.err
    assert key in cli("migrate", expect=64).err and key in cli("log").err
    assert key in cli("compare", expect=64).err
    assert key in cli("promote", "--run", "latest", "--replacing", approved, expect=64).err
    assert RUNS.file(stored, key).read_text() == "{"
    cli("delete", "--run", key)
    assert cli("compare").out.startswith("Not worse")


def test_a_deleted_run_is_gone_from_every_file_with_its_replays(cli, measure, approved, tmp_path):
    key = measure("unforgettable yes yes")
    replay = cli("rejudge").out.strip()
    cli("list")
    assert cli("delete", "--run", key).out == f"Deleted {key}.\nDeleted {replay}.\n"
    for path in (tmp_path / ".digline").rglob("*"):
        content = path.read_bytes() if path.is_file() else b""
        assert key not in path.name and b"unforgettable" not in content
        assert key.encode() not in content or path.name == "activity.sqlite"
    assert "Promote another run first" in cli("delete", "--run", approved, expect=64).err


def test_the_register_keeps_counts_and_keys_and_survives_a_torn_line(cli, measure, approved, stored):
    key = measure("no yes yes")
    cli("register", "--run", key, "--disposition", "rejected")
    register = REGISTER.file(stored)
    register.write_text(register.read_text() + '{"cut sh')
    cli("register", "--run", key, "--disposition", "unsure")
    log = json.loads(cli("log", "--json").out)
    assert [(d["disposition"], d["exit_code"], d["outcome"]["regressed"]) for d in log["register"]] == [
        ("rejected", 1, 1),
        ("unsure", 1, 1),
    ]
    assert log["register_torn"] and log["reference"]["key"] == approved and "anna" not in register.read_text()


def test_the_log_tells_when_another_model_began_to_answer(cli, measure, approved, monkeypatch):
    for model in ("m", "m-2", "m-2"):
        monkeypatch.setenv("MODEL", model)
        measure()
    log = json.loads(cli("log", "--json").out)
    spans = [
        (span["answered"], span["absence"], span["runs"]) for span in log["spans"] if span["side"] == "target"
    ]
    assert spans == [("m-1", None, 1), (None, "echoed", 1), ("m-2", None, 2)]
    assert [(roll["before"], roll["after"], roll["silent_between"]) for roll in log["rolls"]] == [
        ("m-1", "m-2", 1)
    ]
    assert "m-2 began to answer in place of m-1" in cli("log").out
    assert json.loads(cli("log", "--json", "--until", log["last"][:10]).out)["runs"] == 4
    assert json.loads(cli("log", "--json", "--since", log["last"]).out)["runs"] == 1


@pytest.mark.slow
def test_the_log_prints_the_days_that_it_selects_by(cli, approved):
    moment = json.loads(cli("log", "--json").out)["last"]
    command = [DIGLINE, "log", "--since", moment[:10], "--until", moment[:10]]
    far_east = os.environ | {"TZ": "EAST-14"}
    printed = subprocess.run(command, env=far_east, capture_output=True, text=True, check=True).stdout
    assert f"{moment[:10]} {moment[11:19]} UTC" in printed
