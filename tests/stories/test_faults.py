"""Kills, races and bad disks, in brief. `make soak` repeats the first two many times."""

import random
import resource
import shutil
import subprocess
from dataclasses import replace

import pytest

from benchmarks.soak.kills import COMMANDS, Trial, lived_in
from benchmarks.soak.races import race_often
from benchmarks.soak.services import WAYS, kill_services
from digline.cli.entry import invoke
from digline.host.runs.run_list import list_runs
from digline.store.base.layout import StoredSuite
from tests.support.builders import snapshot
from tests.support.disks import full_beyond, read_only

CASES = 12


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return lived_in(tmp_path_factory.mktemp("faults"), CASES)


@pytest.fixture
def project(original, cli, tmp_path, monkeypatch):
    monkeypatch.setenv("BENCH_CASES", str(CASES))
    monkeypatch.setenv("BENCH_RECORD", "1")
    return replace(original, folder=shutil.copytree(original.folder, tmp_path, dirs_exist_ok=True))


def arguments_of(command, project):
    *_, baseline, newest = project.keys
    flags = {
        "promote": ["--run", newest, "--replacing", baseline],
        "erase": ["--case", "case-000001", "--yes"],
        "prune": ["--keep-days", "2", "--answers-days", "0"],
        "delete": ["--run", newest],
        "register": ["--run", newest, "--disposition", "rejected"],
    }
    return [command, *flags.get(command, [])]


def documents(project):
    return {
        path: data
        for path, data in snapshot(project.folder).items()
        if path.parent.parent.name == "runs" or path.parent.name == "baselines"
    }


@pytest.mark.parametrize("command", COMMANDS)
def test_a_kill_leaves_a_store_that_opens_and_work_that_can_be_finished(original, command):
    whole = ("old", "new", "between") if command in ("prune", "migrate") else ("old", "new")
    assert Trial(original, command).kill(random.Random(command)) in whole


def test_the_command_and_the_form_never_both_promote(original):
    assert race_often(original.folder.parent, 2, CASES, random.Random(1)).total() == 2


@pytest.mark.parametrize("room", [0, 300, 9000])
@pytest.mark.parametrize("command", ["run", "promote", "erase", "prune", "migrate"])
def test_a_full_disk_is_a_refusal_that_loses_nothing(project, cli, command, room):
    before, arguments = documents(project), arguments_of(command, project)
    with full_beyond(room):
        refused = cli(*arguments, expect=64)
    assert "free space" in refused.err and "damaged" not in refused.err
    assert documents(project) == before
    assert not list(project.folder.rglob(".writing-*"))
    assert invoke(arguments) == 0 or command == "erase"  # an erasure that had begun is finished first
    assert documents(project) != before


def test_on_a_full_disk_a_file_that_was_asked_for_is_whole_or_as_it_was(project, cli):
    out = project.folder / "out" / "report.html"
    out.parent.mkdir()
    out.write_text("the last one")
    out.chmod(0o640)
    with full_beyond(2000):
        cli("report", "--locale", "en", "--out", out, expect=64)
    assert [path.read_text() for path in out.parent.iterdir()] == ["the last one"]
    cli("report", "--locale", "en", "--out", out, expect=1)
    assert "</html>" in out.read_text() and out.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize("command", ["run", "promote", "erase", "prune", "migrate", "delete", "register"])
def test_a_read_only_store_refuses_every_change(project, cli, command):
    before = snapshot(project.folder)
    with read_only(project.folder / ".digline"):
        refused = cli(*arguments_of(command, project), expect=64)
    assert "cannot be written" in refused.err
    assert snapshot(project.folder) == before


@pytest.mark.parametrize("disk", [lambda store: full_beyond(0), read_only], ids=["full", "read-only"])
def test_the_gate_and_the_list_need_no_writing(project, cli, disk):
    with disk(project.folder / ".digline"):
        assert "2 of 12 cases" in cli("compare", expect=1).out
        assert "2 of 12 cases" in cli("report", "--locale", "en", expect=1).out
        assert len(cli("list").out.splitlines()) == 6


@pytest.mark.parametrize("cut", [0, 0.5, 0.9999])
@pytest.mark.parametrize(
    "command", ["compare", "explain", "project", "report --locale en", "promote --replacing KEY"]
)
def test_latest_never_steps_over_a_damaged_run(project, cli, command, cut):
    *_, baseline, newest = project.keys  # the baseline's own run would pass
    whole = project.run_file(newest).read_bytes()
    project.run_file(newest).write_bytes(whole[: int(len(whole) * cut)])
    assert newest in cli(*command.replace("KEY", baseline).split(), "--run", "latest", expect=64).err


def test_damage_inside_an_answer_stops_latest_too(project, cli):
    newest = project.run_file(project.keys[-1])
    newest.write_bytes(newest.read_bytes().replace(b". Card Services", b". Card \xff", 1))
    cli("compare", expect=64)


def test_a_document_over_the_limit_is_refused_unread(project):
    with project.run_file(project.keys[-1]).open("r+b") as file:
        file.truncate(2**30 + 1)

    def cap_memory():
        resource.setrlimit(resource.RLIMIT_DATA, (2**29, 2**29))

    process = project.start("compare", stderr=subprocess.PIPE, text=True, preexec_fn=cap_memory)
    said = process.communicate()[1]
    assert process.returncode == 64 and "DIGLINE_MAX_DOCUMENT_MB" in said
    listed = list_runs(StoredSuite(project.folder, "bench", "bench"))
    assert [run.damaged for run in listed.runs] == [True] + [False] * 5


def test_the_limit_on_a_document_can_be_raised(project, cli, monkeypatch):
    with project.run_file(project.keys[-1]).open("a") as file:
        file.write(" " * 2**20)
    for limit, code in (("1", 64), ("2", 1), ("lots", 64)):
        monkeypatch.setenv("DIGLINE_MAX_DOCUMENT_MB", limit)
        cli("compare", expect=code)


@pytest.mark.long
def test_the_server_and_the_worker_are_killed_once_in_each_way(tmp_path, sandbox):
    found = kill_services(tmp_path, len(WAYS), random.Random(1))
    assert [states.total() for states in found.values()] == [1] * len(WAYS)
