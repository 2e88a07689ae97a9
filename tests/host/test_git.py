import os
from contextlib import chdir

from digline.host import git


def test_gits_refusal_of_another_users_repository_is_passed_on(parties, monkeypatch):
    parties.approve_and_adopt()
    commit, run = parties.git("rev-parse", "HEAD"), parties.carry("latest")
    parties.git("init", at=parties.store)
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    for scope in ("GLOBAL", "SYSTEM"):  # either may trust every folder
        monkeypatch.setenv(f"GIT_CONFIG_{scope}", os.devnull)
    with chdir(parties.clone):
        told = parties.owner("run", "--cases", parties.cases, "--target", "app.py").err
        projected = parties.owner("project", "--out", parties.clone / "projected.json").err
    assert "whether it tracks baselines" in projected
    assert "safe.directory" in told and "no commit" in told
    assert "safe.directory" in parties.house("verify", expect=2).err
    assert "safe.directory" in parties.house("gate", run, "--commit", "HEAD", expect=64).err
    parties.house("gate", run, "--commit", commit)


def test_having_no_repository_or_no_git_is_no_objection(tmp_path, monkeypatch):
    assert git.read_error(tmp_path) is None
    monkeypatch.setenv("PATH", "")
    assert git.read_error(tmp_path) is None
