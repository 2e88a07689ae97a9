"""The first step of each stage: lay out the checkout and its environment, then go on there.

It is run by its path, and has the standard library alone. Standard input is a series of tar archives: what a
set-up left, if there was one, and the commit's files in `source`, unless that set-up was of this commit.
"""

import importlib.util
import json
import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path
from typing import Any, NoReturn

ONLY_FOR_THIS_COMMIT = 3  # the exit code of a set-up that no other commit can use
_CACHES = (".cache/pip", ".cache/uv", ".cache/pypoetry/artifacts", ".cache/pypoetry/cache", ".npm/_cacache")


def main(folder: Path, libraries: list[str], plan: dict[str, Any]) -> NoReturn:
    for name in ("home", "tmp"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    subprocess.run(["tar", "-x", "-o", "--ignore-zeros", "-f", "-"], cwd=folder, check=True)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    if (folder / "source").exists():
        _check_out(folder / "source", folder / "checkout")
    if not (folder / "venv").exists():
        _make_environment(folder / "venv", libraries, with_pip="setup" in plan)
    os.chdir(folder / "checkout")
    if "setup" in plan:
        _set_up(folder, plan["setup"])
    _serve(folder, libraries, plan["file"], plan["channel"])


def _check_out(source: Path, checkout: Path) -> None:
    """Over another commit's checkout, keep only what its set-up added."""
    if not checkout.exists():
        source.rename(checkout)
        return
    listed = subprocess.run(
        ["git", "ls-files", "-z"], cwd=checkout, stdout=subprocess.PIPE, check=True
    ).stdout
    files = [checkout / os.fsdecode(name) for name in listed.split(b"\0")[:-1]]
    for path in {checkout / ".git", *files, *(file.parent / "__pycache__" for file in files)}:
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)
    subprocess.run(["cp", "-a", "--link", f"{source}/.", checkout], check=True)


def _make_environment(home: Path, libraries: list[str], *, with_pip: bool) -> None:
    """An empty one but for pip, which is the worker's own if it has one, since installing it is slow."""
    pip = next((path for each in libraries if (path := Path(each, "pip")).is_dir()), None)
    venv.create(
        home, symlinks=True, with_pip=with_pip and not pip and bool(importlib.util.find_spec("ensurepip"))
    )
    if pip:
        (lent := home / "lent").mkdir()
        (lent / "pip").symlink_to(pip)
        packages = Path(sysconfig.get_path("purelib", "venv", {"base": str(home)}))
        (packages / "worker-pip.pth").write_text(str(lent), encoding="utf-8")
    for name in ("pip", "pip3") if pip else ():
        (script := home / "bin" / name).write_text(f'#!/bin/sh\nexec "{home}/bin/python" -P -m pip "$@"\n')
        script.chmod(0o755)


def _set_up(folder: Path, command: str) -> NoReturn:
    """Standard output carries what it made, so the command's own goes to the log.

    It is made writable, since nothing could be unpacked into a read-only folder, such as Go's cache.
    """
    if code := subprocess.run(["sh", "-c", command], stdout=2, check=False).returncode:
        sys.exit(f"setup ended with exit code {code}")
    left_out = [f"--exclude=./home/{cache}" for cache in _CACHES]
    subprocess.run(
        ["tar", "-c", "--mode=u+w", "-f", "-", *left_out, "./checkout", "./venv", "./home"],
        cwd=folder,
        check=True,
    )
    sys.exit(ONLY_FOR_THIS_COMMIT if _has_a_copy_of_the_checkout(folder) else 0)


def _has_a_copy_of_the_checkout(folder: Path) -> bool:
    """As after `pip install .`, with which a later commit would be tested with this one's code."""
    sources = (json.loads(path.read_bytes()) for path in folder.glob("**/*.dist-info/direct_url.json"))
    return any("dir_info" in each and not each["dir_info"].get("editable") for each in sources)


def _serve(folder: Path, libraries: list[str], file: str, channel: int) -> NoReturn:
    """A suite in Python runs in the application's environment. One in TOML takes only plugins from it."""
    near = (folder / "checkout" / each / ".venv" for each in Path(file).parents)  # as uv and Poetry make one
    home = next((each for each in near if (each / "bin" / "python").exists()), folder / "venv")
    os.environ.update(VIRTUAL_ENV=str(home), PATH=f"{home}/bin:{os.environ['PATH']}")
    first = folder / "tmp" / "digline"  # which comes before any that the application has installed
    first.mkdir()
    (first / "digline").symlink_to(Path(__file__).parents[3])
    python, plugins = str(home / "bin" / "python"), []
    if file.lower().endswith(".toml"):
        python, plugins = sys.executable, list(map(str, home.glob("lib/python*/site-packages")))
    settings = json.dumps([channel, str(first), libraries, plugins])
    os.execv(python, [python, str(Path(__file__).with_name("boot.py")), settings])


if __name__ == "__main__":
    where, packages, what = json.loads(sys.argv[1])
    main(Path(where), packages, what)
