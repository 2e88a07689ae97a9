"""The first step of each stage: lay out the checkout and its virtual environment, then go on there.

It is run by its path, and has the standard library alone. Standard input is a size on a line, that many
bytes for the next program, and then a tar archive.
"""

import importlib.util
import json
import os
import subprocess
import sys
import sysconfig
import tempfile
import venv
from pathlib import Path


def main(folder: Path, libraries: list[str], setup: str | None) -> None:
    for name in ("home", "tmp"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryFile(dir=folder / "tmp") as passed_on:
        _pass_on(passed_on.fileno())
        subprocess.run(["tar", "-x", "-o", "-f", "-"], cwd=folder, check=True)
        (folder / "checkout").mkdir(exist_ok=True)
        if not (folder / "venv").exists():
            _make_environment(folder / "venv", libraries, with_pip=setup is not None)
        os.chdir(folder / "checkout")
        if setup is not None:
            _set_up(folder, setup)
        passed_on.seek(0)
        os.dup2(passed_on.fileno(), 0)
    python = str(folder / "venv" / "bin" / "python")
    os.execv(python, [python, "-P", "-m", "digline.host.worker.inside.measure"])


def _pass_on(to: int) -> None:
    """Unbuffered, since what follows is for tar."""
    with open(0, "rb", buffering=0, closefd=False) as given, open(to, "wb", closefd=False) as kept:
        left = int(given.readline())
        while left and (data := given.read(min(left, 2**20))):
            left -= kept.write(data)


def _make_environment(home: Path, libraries: list[str], *, with_pip: bool) -> None:
    """This digline comes before all that is installed there, and the worker's other packages after."""
    has_pip = any(Path(each, "pip").is_dir() for each in libraries)
    venv.create(
        home, symlinks=True, with_pip=with_pip and not has_pip and bool(importlib.util.find_spec("ensurepip"))
    )
    (first := home / "first").mkdir()
    (first / "digline").symlink_to(Path(__file__).parents[3])
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": str(home)}))
    lines = [f"import sys; sys.path.insert(0, {str(first)!a})", *libraries]
    (packages / "digline-worker.pth").write_text("\n".join(lines), encoding="utf-8")
    for command, module in (("pip", "pip"), ("pip3", "pip"), ("digline", "digline")):
        (script := home / "bin" / command).write_text(
            f'#!/bin/sh\nexec "$VIRTUAL_ENV/bin/python" -P -m {module} "$@"\n'
        )
        script.chmod(0o755)


def _set_up(folder: Path, command: str) -> None:
    """Standard output carries what it made, so the command's own goes to the log."""
    if code := subprocess.run(
        ["sh", "-c", command], stdin=subprocess.DEVNULL, stdout=2, check=False
    ).returncode:
        sys.exit(f"setup ended with exit code {code}")
    os.chdir(folder)
    os.execvp(
        "tar", ["tar", "-c", "-f", "-", "--exclude=./home/.cache/pip", "./checkout", "./venv", "./home"]
    )


if __name__ == "__main__":
    where, packages, command = json.loads(sys.argv[1])
    main(Path(where), packages, command)
