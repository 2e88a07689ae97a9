"""The little that digline asks of git. Where there is no git, there is no answer."""

import os
import re
import subprocess
from pathlib import Path

from digline.core.phrases import say
from digline.core.refusals import Refusal

DIRTY = "-dirty"
# The store's own files say nothing about the code that was measured.
_BUT_THE_STORE = (":/", ":(top,exclude,glob)**/.digline/**")


def read_error(root: Path) -> Refusal | None:
    """Why git will not read the repository that is here, such as one that another user owns."""
    done = _run(root, "rev-parse", "--git-dir", LC_ALL="C")
    if done is None or done.returncode == 0 or "not a git repository (or any" in done.stderr:
        return None
    return Refusal(say("Git refuses to read this repository."), cause=" ".join(done.stderr.split()))


def commit_of(root: Path) -> str | None:
    if not (commit := _git(root, "rev-parse", "--verify", "HEAD")):
        return None
    changes = _git(root, "status", "--porcelain", "--", *_BUT_THE_STORE)
    return commit if changes == "" else commit + DIRTY


def uncommitted_edits(root: Path) -> str | None:
    """The diff of the tracked files against HEAD, with the digest of each file's content."""
    return _git(root, "diff", "HEAD", "--full-index", "--no-ext-diff", "--", *_BUT_THE_STORE)


def is_tracked(folder: Path) -> bool:
    return bool(_git(folder, "ls-files", "--", "."))


def is_ignored(path: Path) -> bool:
    return bool(_git(path.parent, "check-ignore", "--", path.name))


def resolve_commit(root: Path, name: str) -> str | None:
    """A named commit's hash, or None. Git's read_error is raised, except for a hash, which needs none."""
    if not name or name.startswith("-") or not name.isprintable():
        return None
    found = _git(root, "rev-parse", "--verify", "--quiet", f"{name}^{{commit}}")
    if not (found or re.fullmatch("[0-9a-fA-F]+", name)) and (refusal := read_error(root)):
        raise refusal
    return found


def default_branch(root: Path) -> str | None:
    """The default branch: the remote's before a local one, on which anybody can commit."""
    if declared := _git(root, "symbolic-ref", "--quiet", "--short", "refs/remotes/origin/HEAD"):
        return declared
    usual = ("origin/main", "origin/master", "main", "master")
    return next((branch for branch in usual if resolve_commit(root, branch)), None)


def is_ancestor(root: Path, commit: str, of: str) -> bool:
    return _git(root, "merge-base", "--is-ancestor", commit, of) is not None


def is_shallow(root: Path) -> bool:
    return _git(root, "rev-parse", "--is-shallow-repository") == "true"


def export(root: Path, commit: str, to: Path) -> Path:
    """Write a commit's files there, changing nothing in the repository. Returns its top folder."""
    top, index = Path(_git(root, "rev-parse", "--show-toplevel") or root).resolve(), f"{to}.index"
    for step in (("read-tree", commit), ("checkout-index", "--all", f"--prefix={to.as_posix()}/")):
        if _git(top, *step, GIT_INDEX_FILE=index) is None:
            raise Refusal(say("Git could not write out the commit {commit}.", commit=commit))
    return top


def _git(folder: Path, *arguments: str, **environment: str) -> str | None:
    done = _run(folder, *arguments, **environment)
    return done.stdout.strip() if done and done.returncode == 0 else None


def _run(folder: Path, *arguments: str, **environment: str) -> subprocess.CompletedProcess[str] | None:
    command = ["git", "--no-optional-locks", "-C", str(folder), *arguments]
    try:
        return subprocess.run(
            command,
            capture_output=True,
            input="",
            env=os.environ | environment,
            encoding="utf-8",
            errors="replace",
        )
    except OSError:
        return None
