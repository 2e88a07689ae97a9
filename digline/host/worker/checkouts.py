"""Writing a commit out as a clone would have it: with its submodules, its large files and git's metadata.

It is a series of tar archives, which is unpacked only inside a sandbox.
"""

import shutil
import tarfile
import tempfile
from pathlib import Path
from typing import IO

from digline.core.phrases import say
from digline.core.refusals import Refusal
from digline.core.requests import Failed
from digline.host.worker.repository import Repository, TreeEntry

_TOP = "source"


def write_out(repository: Repository, commit: str, to: IO[bytes], scratch: Path, most: int) -> None:
    """`most` bounds the bytes."""
    try:
        files = _add_files(repository, repository.submodules, commit, _TOP, to, most)
        with tempfile.TemporaryDirectory(dir=scratch) as folder:
            _write_metadata(repository, commit, files, Path(folder))
            with tarfile.open(fileobj=to, mode="w|") as archive:
                archive.add(folder, f"{_TOP}/.git")
    except Refusal as refusal:
        raise Failed("setup_failed", "repository", str(refusal)) from None


def _add_files(
    repository: Repository, listed: list[Repository], commit: str, place: str, to: IO[bytes], most: int
) -> dict[str, TreeEntry]:
    ended = repository.run(("archive", "--format=tar", f"--prefix={place}/", commit), to, most - to.tell())
    if not ended.succeeded:
        raise Failed("setup_failed", "disk" if ended.limit == "disk" else "repository", ended.log)
    files = repository.files(commit)
    if _uses_lfs(repository, files):
        _add_large_files(repository, commit, files, place, to, most)
    for path, entry in files.items():
        if entry.kind == "commit":
            # Never from the address in .gitmodules, which the house could point at anything.
            if (source := next((each for each in listed if each.has(entry.id)), None)) is None:
                words = say(
                    "No repository in submodules has the commit {id} of {path}.", id=entry.id, path=path
                )
                raise Failed("setup_failed", "submodule", str(words))
            _add_files(source, listed, entry.id, f"{place}/{path}", to, most)
    return files


def _uses_lfs(repository: Repository, files: dict[str, TreeEntry]) -> bool:
    attributes = (each.id for path, each in files.items() if Path(path).name == ".gitattributes")
    return any("filter=lfs" in repository.ask("cat-file", "-p", id) for id in attributes)


def _add_large_files(
    repository: Repository, commit: str, files: dict[str, TreeEntry], place: str, to: IO[bytes], most: int
) -> None:
    """Each takes the place of its pointer."""
    if not shutil.which("git-lfs"):
        raise Failed("setup_failed", "lfs", str(say("Install git-lfs on the worker's machine.")))
    try:
        repository.fetch_large_files(commit)
        lines = repository.git("lfs", "ls-files", "--long", commit).splitlines()
        with tarfile.open(fileobj=to, mode="w|") as archive:
            for id, _, path in (line.split(" ", 2) for line in lines):
                stored, entry = repository.folder / "lfs/objects" / id[:2] / id[2:4] / id, files[path]
                member = tarfile.TarInfo(f"{place}/{path}")
                member.size, member.mode = stored.stat().st_size, int(entry.mode, 8) & 0o777
                if to.tell() + member.size > most:
                    raise Failed("setup_failed", "disk")
                with stored.open("rb") as content:
                    archive.addfile(member, content)
    except (Refusal, FileNotFoundError, KeyError) as error:
        raise Failed("setup_failed", "lfs", str(error)) from None


def _write_metadata(repository: Repository, commit: str, files: dict[str, TreeEntry], folder: Path) -> None:
    """Enough for `git describe` and `git log`: the commit whole, and its history without the older files."""
    for name in ("objects/pack", "refs"):
        (folder / name).mkdir(parents=True)
    (folder / "HEAD").write_text(f"{commit}\n")
    is_sha256 = len(commit) == 64
    settings = "[extensions]\nobjectformat = sha256\n" if is_sha256 else ""
    (folder / "config").write_text(f"[core]\nrepositoryformatversion = {is_sha256:d}\n{settings}")
    if (shallow := repository.folder / "shallow").exists():
        shutil.copy(shallow, folder)
    tags = repository.ask(
        "for-each-ref", "--merged", commit, "--format=%(objectname) %(refname)", "refs/tags"
    )
    (folder / "packed-refs").write_text(tags and f"{tags}\n", "utf-8", "surrogateescape")
    listing = ("rev-list", "--objects", "--no-object-names")
    objects = [repository.ask(*listing, how, commit) for how in ("--filter=tree:0", "--no-walk")]
    objects += [line.partition(" ")[0] for line in tags.splitlines()]
    repository.ask("pack-objects", "--quiet", f"{folder}/objects/pack/pack", given="\n".join([*objects, ""]))
    # The archive has filled in export-subst and large files, which would otherwise make it look edited.
    index = {"GIT_INDEX_FILE": str(folder / "index"), "GIT_WORK_TREE": str(repository.folder)}
    repository.ask("read-tree", commit, **index)
    names = "".join(f"{path}\0" for path in files)
    repository.ask("update-index", "--assume-unchanged", "-z", "--stdin", given=names, **index)
