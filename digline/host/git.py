"""The little that digline asks of git. Where there is no git, there is no answer."""

import subprocess
from pathlib import Path

# The store's own files say nothing about the code that was measured.
_BUT_THE_STORE = (":/", ":(top,exclude,glob)**/.digline/**")


def commit_of(root: Path) -> str | None:
    if not (commit := _git(root, "rev-parse", "--verify", "HEAD")):
        return None
    changes = _git(root, "status", "--porcelain", "--", *_BUT_THE_STORE)
    return commit if changes == "" else f"{commit}-dirty"


def uncommitted_edits(root: Path) -> str | None:
    """To tracked files, as git lists them: with the digest of each file's content."""
    return _git(root, "diff", "HEAD", "--full-index", "--no-ext-diff", "--", *_BUT_THE_STORE)


def is_tracked(folder: Path) -> bool:
    return bool(_git(folder, "ls-files", "--", "."))


def _git(folder: Path, *arguments: str) -> str | None:
    command = ["git", "--no-optional-locks", "-C", str(folder), *arguments]
    try:
        done = subprocess.run(command, capture_output=True, check=True, stdin=subprocess.DEVNULL)
    except (OSError, subprocess.CalledProcessError):
        return None
    return done.stdout.decode(errors="replace").strip()
