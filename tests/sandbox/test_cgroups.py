"""Against folders laid out as the kernel's are, since a test is given no cgroup of its own."""

import os

import pytest

from digline.sandbox.cgroups import divide, limited_cgroup, own_cgroup
from digline.sandbox.limits import Limits


@pytest.fixture
def service(tmp_path):
    (folder := tmp_path / "worker.service").mkdir()
    (folder / "cgroup.controllers").write_text("cpu memory pids\n")
    (folder / "cgroup.procs").write_text(f"{os.getpid()}\n")
    (tmp_path / "listing").write_text("0::/worker.service\n")
    return folder


def test_a_cgroup_is_used_only_with_its_controllers_and_nobody_else_in_it(tmp_path, service):
    assert own_cgroup(tmp_path, tmp_path / "listing") == service
    (service / "cgroup.procs").write_text(f"1\n{os.getpid()}\n")
    assert divide(service) is None and not (service / "worker").exists()
    (service / "cgroup.controllers").write_text("cpu\n")
    assert own_cgroup(tmp_path, tmp_path / "listing") is None


def test_each_sandbox_gets_its_limits_and_says_which_it_met(service):
    with limited_cgroup(divide(service), Limits(memory=100, disk=10, processes=7)) as cgroup:
        files = ("memory.max", "memory.swap.max", "pids.max")
        assert [(cgroup.folder / name).read_text() for name in files] == ["110", "0", "7"]
        for killed, refused, limit in ((0, 0, None), (0, 2, "processes"), (1, 0, "memory")):
            (cgroup.folder / "memory.events").write_text(f"max 3\noom_kill {killed}\n")
            (cgroup.folder / "pids.events").write_text(f"max {refused}\n")
            assert cgroup.exceeded() == limit
    assert (service / "worker/cgroup.procs").read_text() == str(os.getpid())
