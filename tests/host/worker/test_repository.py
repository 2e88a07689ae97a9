import io
import tarfile

import pytest

from digline.clock import timestamp
from digline.host.worker.checkouts import write_out
from digline.host.worker.config import read_config
from digline.host.worker.repository import Repository
from digline.store.requests.folders import MIRRORS
from tools.forge import Forge

pytestmark = pytest.mark.slow


@pytest.fixture
def forge(tmp_path):
    return Forge(tmp_path)


def fetched(forge, stored):
    repository = Repository(stored, read_config(forge.config).jobs[0], lambda: False)
    repository.fetch(timestamp())
    return repository


def test_a_pull_request_is_all_that_the_branch_lacks(forge, stored):
    earlier = forge.pull_request({"a b.txt": "", "è/x": ""})
    commit = forge.pull_request({"rude.txt": "Zeno"}, "Però <b>", on=earlier)
    head = forge.commit({"meanwhile": ""})
    repository = fetched(forge, stored)
    facts = repository.facts(commit, repository.head())
    assert (facts.subject, facts.author, facts.is_head) == ("Però <b>", "Dev", False)
    assert facts.files == ("a b.txt", "rude.txt", "è/x") and repository.ancestors(commit) == [
        commit,
        earlier,
        forge.first,
    ]
    assert (repository.facts(head, head).files, repository.facts(forge.first, head).changed) == (
        ("meanwhile",),
        3,
    )
    assert repository.facts("f" * 40, head) is None and repository.facts(facts.tree, head) is None


def test_no_hook_filter_or_attribute_has_a_say(forge, stored, tmp_path, monkeypatch):
    commit = forge.commit({".gitattributes": "* filter=tell\nhidden export-ignore", "hidden": "Still here"})
    (hooks := tmp_path / "hooks").mkdir()
    (hook := hooks / "reference-transaction").write_text(f"#!/bin/sh\ntouch {tmp_path}/ran")
    hook.chmod(0o755)
    (settings := tmp_path / "gitconfig").write_text(
        f'[core]\nhooksPath = {hooks}\n[filter "tell"]\nsmudge = {hook}\n'
    )
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(settings))
    write_out(fetched(forge, stored), commit, archive := io.BytesIO(), tmp_path, 2**20)
    with tarfile.open(fileobj=io.BytesIO(archive.getvalue())) as unpacked:
        assert unpacked.extractfile("source/hidden").read() == b"Still here"
    assert not (tmp_path / "ran").exists()


def test_a_commit_of_the_repository_that_was_configured_before_is_unknown(forge, stored, tmp_path):
    commit = forge.commit({"only here": ""})
    fetched(forge, stored)
    repository = fetched(Forge(tmp_path / "another"), stored)
    assert repository.facts(commit, repository.head()) is None and len(MIRRORS.keys(stored)) == 1


def test_the_lock_of_a_git_that_was_killed_stops_nothing(forge, stored):
    fetched(forge, stored)
    (MIRRORS.files(stored)[0] / "refs/fetched/heads/main.lock").touch()
    head = forge.commit({"later": ""})
    assert fetched(forge, stored).head() == head
