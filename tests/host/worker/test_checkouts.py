"""Repositories as houses really have them, each from its commit to a run."""

import shutil
import subprocess

import pytest

from digline.core.requests import Failure
from digline.store.requests.folders import SCRATCH
from tools.forge import Forge
from tools.system_packages import program


def printed(pipeline, code, **keys):
    pipeline.set_cases("Anna")
    request = pipeline.run(pipeline.use_function(code, **keys))
    assert request.state == "done", pipeline.log(request)
    return pipeline.log(request)


def test_a_version_comes_from_git_or_from_export_subst(pipeline):
    pipeline.commit({".gitattributes": "VERSION export-subst\n", "VERSION": "$Format:%H %(describe)$\n"})
    pipeline.git("tag", "--annotate", "v1.2", "--message", "A release")
    log = printed(pipeline, "os.system('git describe --dirty; cat VERSION; git status --short')")
    head, described = pipeline.git("rev-parse", "HEAD"), pipeline.git("describe")
    assert log.split() == [described, head, described] and described.startswith("v1.2-1-")


def test_a_submodule_comes_only_from_a_repository_that_the_owner_lists(pipeline, tmp_path):
    library = Forge(tmp_path / "library")
    library.commit({"greeting.txt": "From the library"})
    pipeline.git("-c", "protocol.file.allow=always", "submodule", "add", library.repository, "vendor")
    commit = pipeline.use_function("print(open('vendor/greeting.txt').read())")
    assert pipeline.run(commit).failure == Failure("setup_failed", "submodule")
    pipeline.configure(submodules=[str(library.repository)])
    assert "From the library" in pipeline.log(pipeline.run(commit))


def test_a_large_file_takes_the_place_of_its_pointer_or_the_cause_is_named(pipeline):
    program("git-lfs", "git-lfs")
    pipeline.git("lfs", "install", "--local")
    pipeline.git("lfs", "track", "*.bin")
    pipeline.commit({"big model.bin": "The weights"})
    assert "The weights" in printed(pipeline, "print(open('big model.bin').read())")
    commit = pipeline.commit({"big model.bin": "Never uploaded"})
    shutil.rmtree(pipeline.repository / ".git/lfs/objects")
    assert pipeline.run(commit).failure == Failure("setup_failed", "lfs")


@pytest.mark.parametrize("kind", ["shallow", "sha256"])
def test_a_shallow_source_and_one_with_sha_256_run(pipeline, tmp_path, kind):
    pipeline.use_function("os.system('git log --format=%H')")
    source, original = tmp_path / "source", pipeline.repository
    if kind == "shallow":
        pipeline.git("clone", "--depth=1", original.as_uri(), source)
    else:
        shutil.copytree(original, source, ignore=shutil.ignore_patterns(".git"))
        subprocess.run(["git", "init", "-q", "--object-format=sha256", "-b", "main", source], check=True)
    pipeline.repository = source
    pipeline.configure(repository=str(source))
    request = pipeline.run(commit := pipeline.commit({}))
    assert request.state == "done" and commit in pipeline.log(request)


@pytest.mark.parametrize("sandbox_key", [None, "none"])
def test_folders_that_the_set_up_made_read_only_are_cleaned_up(pipeline, sandbox_key):
    setup = "mkdir -p ~/go/mod && echo Kept > ~/go/mod/file && chmod -R a-w ~/go"
    assert "Kept" in printed(pipeline, "os.system('cat ~/go/mod/file')", setup=setup, sandbox=sandbox_key)
    assert SCRATCH.keys(pipeline.stored) == []
