"""The little that digline asks of git. Where there is no git, there is no answer."""

import subprocess
from pathlib import Path


def commit_of(root: Path) -> str | None:
    if not (commit := _git(root, "rev-parse", "--verify", "HEAD")):
        return None
    # The store's own files say nothing about the code that was measured.
    changes = _git(root, "status", "--porcelain", "--", ":/", ":(top,exclude,glob)**/.digline/**")
    return commit if changes == "" else f"{commit}-dirty"


def is_tracked(folder: Path) -> bool:
    return bool(_git(folder, "ls-files", "--", "."))


def _git(folder: Path, *arguments: str) -> str | None:
    command = ["git", "--no-optional-locks", "-C", str(folder), *arguments]
    try:
        done = subprocess.run(command, capture_output=True, check=True, stdin=subprocess.DEVNULL)
    except (OSError, subprocess.CalledProcessError):
        return None
    return done.stdout.decode(errors="replace").strip()
