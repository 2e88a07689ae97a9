"""The software house's side of the demo: a repository with a main branch and two pull requests."""

import os
import shutil
import subprocess
from pathlib import Path

# Each is a folder of the files that it adds.
BRANCHES = {
    "main": "Add the card assistant",
    "shorter-answers": "Shorten two answers",
    "travel": "Explain travel outside Europe",
}
_AUTHOR = ("-c", "user.name=The software house", "-c", "user.email=house@example.org")


def make_repository(bundled: Path, folder: Path) -> dict[str, str]:
    """Returns the commit at the head of each branch."""

    def git(*arguments: str) -> str:
        # Without the settings of whoever runs the demo, which may sign commits or name another repository.
        plain = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
        command = ["git", "-C", str(folder), *_AUTHOR, *arguments]
        return subprocess.run(command, env=plain, capture_output=True, text=True, check=True).stdout.strip()

    folder.mkdir()
    git("init")
    commits: dict[str, str] = {}
    for branch, subject in BRANCHES.items():
        git("checkout", "-b", branch, *(["main"] if commits else []))
        copy_files(bundled / branch, folder)
        git("add", ".")
        git("commit", "-m", subject)
        commits[branch] = git("rev-parse", "HEAD")
    git("checkout", "main")
    return commits


def copy_files(bundled: Path, folder: Path) -> None:
    ignore = shutil.ignore_patterns("__pycache__")
    shutil.copytree(bundled, folder, ignore=ignore, dirs_exist_ok=True, copy_function=shutil.copyfile)
