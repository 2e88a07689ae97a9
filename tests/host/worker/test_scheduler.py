import os
import shutil

import pytest

from digline.core.requests import Failure
from digline.host.worker import endings
from digline.store.requests.folders import SCRATCH
from digline.store.runs import saving
from digline.store.runs.details import DETAILS
from digline.store.runs.documents import TRIALS, run_keys
from tests.support.builders import eventually, processes_with

CALLING = "import urllib.request; urllib.request.urlopen(os.environ['MODEL'])"


def held(pipeline, *flags, calls=1):
    """A worker whose requests are stuck at the model."""
    pipeline.model.calls.clear()
    pipeline.model.let_go.clear()
    worker = pipeline.start_worker(*flags)
    eventually(lambda: len(pipeline.model.calls) >= calls)
    return worker


def states(pipeline):
    return [each["state"] for each in reversed(pipeline.requests())]


@pytest.mark.parametrize(("deploy", "at_once"), [(None, 2), ("true", 1)])
@pytest.mark.long
def test_requests_run_side_by_side_unless_they_deploy(pipeline, deploy, at_once):
    pipeline.use_function(CALLING, deploy=deploy)
    for n in range(3):
        pipeline.add(pipeline.pull_request({"n": str(n)}))
    held(pipeline, "--parallel", "2", calls=at_once)
    eventually(lambda: all(each["facts"] for each in pipeline.requests()))
    assert states(pipeline) == ["running"] * at_once + ["queued"] * (3 - at_once)
    pipeline.model.let_go.set()
    eventually(lambda: states(pipeline) == ["done"] * 3)


def test_two_commits_with_the_same_files_are_run_once_even_side_by_side(pipeline):
    for subject in ("One way", "Another"):
        pipeline.add(pipeline.pull_request({"n": ""}, subject))
    pipeline.work("--parallel", 2)
    assert len({each["run"] for each in pipeline.requests()}) == 1 and len(pipeline.model.calls) == 3


def test_the_branch_is_run_afresh_every_so_often(pipeline):
    for hours, runs in ((24, 1), (24, 1), (0.000001, 2)):
        pipeline.configure(every_hours=hours)
        pipeline.work()
        assert len(run_keys(pipeline.stored)) == runs and len(pipeline.model.calls) == 3 * runs


def test_a_head_that_was_overtaken_while_it_waited_is_a_trial(pipeline):
    pipeline.work()
    pipeline.verdict(pipeline.first, expect=75)
    (request,) = pipeline.requests()
    assert request["facts"]["is_head"]
    pipeline.commit({"later": ""})
    pipeline.owner("queue", "allow", request["id"])
    pipeline.work()
    assert pipeline.request(request["id"]).trial and run_keys(pipeline.stored) == []


def test_a_cancelled_request_stops_and_the_next_is_run(pipeline):
    first, second = (pipeline.add(pipeline.pull_request({"n": str(n)})) for n in range(2))
    held(pipeline)
    assert "running already" in pipeline.owner("queue", "decline", first, expect=64).err
    assert "Another worker" in pipeline.work(expect=64).err
    pipeline.owner("queue", "cancel", first)
    eventually(lambda: pipeline.request(second).state == "running")
    pipeline.model.let_go.set()
    eventually(lambda: states(pipeline) == ["cancelled", "done"])
    assert len(TRIALS.keys(pipeline.stored)) == 1


@pytest.mark.parametrize("sandbox_key", [None, pytest.param("none", marks=pytest.mark.long)])
def test_a_killed_workers_request_is_taken_up_at_most_twice(pipeline, sandbox_key):
    marker = f"600.{os.getpid()}"
    code = (
        f"open('copy', 'w').write(case.id); __import__('subprocess').Popen(['sleep', '{marker}']); {CALLING}"
    )
    request_id = pipeline.add(pipeline.use_function(code, sandbox=sandbox_key))
    for end in ("terminate", "kill", "kill", "kill"):
        worker = held(pipeline)
        assert processes_with(marker)
        getattr(worker, end)()
        assert worker.wait() == (0 if end == "terminate" else -9)
        eventually(lambda: not processes_with(marker))
    assert bool(list(SCRATCH.folder(pipeline.stored).rglob("copy"))) == (sandbox_key == "none")
    pipeline.work()
    assert pipeline.request(request_id).failure == Failure("run_failed", "worker")
    assert SCRATCH.keys(pipeline.stored) == []


@pytest.mark.parametrize(("module", "failing"), [(saving, "write_run"), (endings, "_conclude")])
def test_a_fault_around_storing_records_the_run_once(pipeline, monkeypatch, module, failing):
    real = getattr(module, failing)

    def once(*arguments, **named):
        monkeypatch.setattr(module, failing, real)
        raise OSError("No space left on device")

    monkeypatch.setattr(module, failing, once)
    request_id = pipeline.add(pipeline.first)
    assert "No space left" in pipeline.work(expect=64).err
    assert run_keys(pipeline.stored) == DETAILS.keys(pipeline.stored) == [pipeline.request(request_id).run]
    assert len(pipeline.model.calls) == 3


def test_the_worker_refuses_without_bubblewrap_and_unconfined_under_auto(pipeline, tmp_path, monkeypatch):
    pipeline.policy("--requests", "auto", "--house-sees", "counts")
    (programs := tmp_path / "bin").mkdir()
    for name in ("git", "tar"):
        (programs / name).symlink_to(shutil.which(name))
    monkeypatch.setenv("PATH", str(programs))
    assert "apt install bubblewrap" in pipeline.work(expect=64).err

    pipeline.configure(sandbox="none")
    assert "no sandbox" in pipeline.work(expect=64).err
    pipeline.policy("--requests", "ask")
    assert "without a sandbox" in pipeline.work().err
    assert "no sandbox" in pipeline.policy("--requests", "auto", "--house-sees", "counts", expect=64).err
    assert "without a sandbox" in pipeline.server.person("owner").get(f"{pipeline.suite}/requests").text
